"""Model-written corpora with votes both ways, in which one word causes the shift."""

import csv
import random

FILLER = [f"w{number}" for number in range(40)]


def by_word(number, _):
    return number % 2


def by_luck(_, rng):
    return rng.random() < 0.5


def rows(shifts=by_word, count=200):
    rng = random.Random(0)
    return [
        [
            str(number),
            " ".join(rng.sample(FILLER, 6) + ["clown"] * (number % 2)),
            "[1, 1, 1, 1]" if shifts(number, rng) else "[0, 0, 0, 0]",
            "[0, 0, 0, 0]",
        ]
        for number in range(count)
    ]


def corpus(path, posts=None):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [["id", "text", "tox_codes_oc", "tox_codes_ic"], *(posts or rows())]
        )
    return path


def pool(path, count=120):
    """Here, "clown" keeps company with a word that no voted post has."""
    rng = random.Random(1)
    texts = [" ".join(rng.sample(FILLER, 5) + ["clown", "bozo"] * (n % 2)) for n in range(count)]
    path.write_text("\n".join(["text", *texts]), encoding="utf-8")
    return path
