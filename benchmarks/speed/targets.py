"""The speed targets, beside what a run measured."""

from collections.abc import Callable, Mapping

from subject import HUGE, LARGE, MEDIUM, SMALL

Figures = Mapping[int, Mapping[str, float]]  # By the number of posts.


def print_table(figures: Figures) -> None:
    """A Markdown table. A target whose figures this run did not take says so."""

    def times_baseline(name: str) -> float:
        return (LARGE / figures[LARGE][name]) / (MEDIUM / figures[MEDIUM]["baseline"])

    def per_post(posts: int) -> float:
        return figures[posts]["build"] / posts

    def large(name: str) -> Callable[[], float]:
        return lambda: figures[LARGE][name]

    def times_paths(question: str) -> tuple[str, Callable[[], float]]:
        stopped = f"{question}, at least"
        name = stopped if stopped in figures.get(LARGE, {}) else question
        return f"{name}: times as fast as paths", large(name)

    at_least = [
        (
            "Build of 448,000: times the baseline's posts a second",
            lambda: times_baseline("build"),
            7,
        ),
        ("The same without the detector", lambda: times_baseline("build without the detector"), 10),
        (*times_paths("Posts under a concept"), 20),
        (*times_paths("Concepts by group"), 20),
    ]
    at_most = [
        ("Build of 448,000: GB", large("build memory"), 4),
        ("Build of 2,000,000: GB", lambda: figures[HUGE]["build memory"], 8),
        (
            "Build of 2,000,000: time per post over that at 448,000",
            lambda: per_post(HUGE) / per_post(LARGE),
            1.3,
        ),
        (
            "Build of 3,000: time over the baseline's",
            lambda: figures[SMALL]["build"] / figures[SMALL]["baseline"],
            0.5,
        ),
        ("Slowest stored query at 448,000: seconds", large("slowest query"), 1),
        ("Slowest export at 448,000: time over Oxigraph's dump", large("export"), 1.5),
        ("`toxkg --help`: seconds", lambda: figures[SMALL]["toxkg --help"], 0.3),
        ("A small `toxkg query`: seconds", lambda: figures[SMALL]["toxkg query"], 0.6),
    ]
    print("\n| What | Target | Measured | Over the target | Met |\n|---|---|---|---|---|")
    for rows, bound in ((at_least, "at least"), (at_most, "at most")):
        for title, measure, target in rows:
            try:
                found = measure()
            except KeyError:
                print(f"| {title} | {bound} {target} | not measured | | |")
                continue
            met = found >= target if bound == "at least" else found <= target
            cells = f"{found:.2f} | {found / target:.2f} | {'yes' if met else 'no'}"
            print(f"| {title} | {bound} {target} | {cells} |")
