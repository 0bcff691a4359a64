"""Time a whole `toxkg build` process against the plain implementation, in one run.

    python benchmarks/build.py TOOLS ONTOLOGY [--posts N] [--seed N]

TOOLS is a folder with make_corpus.py and baseline.py. Needs the `benchmarks` extra.
"""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(*command: object) -> tuple[float, float]:
    """A process's seconds from start to exit, and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("ontology", type=Path)
    parser.add_argument("--posts", type=int, default=33_354)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000))
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.csv")
        generate = [args.tools / "make_corpus.py", args.posts, corpus, "--seed", args.seed]
        timed(sys.executable, *generate)
        baseline = [sys.executable, args.tools / "baseline.py", corpus, args.ontology]
        yardstick = json.loads(subprocess.check_output(baseline))["total"]
        print(f"{args.posts:,} posts, seed {args.seed}. Baseline: {yardstick:.1f} s")
        for method in ("default", "paper"):
            options = ["--ontology", args.ontology, "--method", method, "-o", Path(folder, method)]
            seconds, memory = timed(sys.executable, "-m", "kg", "build", corpus, *options)
            print(
                f"{method}: {seconds:.1f} s, {memory:.1f} GB, {yardstick / seconds:.1f}x baseline"
            )


if __name__ == "__main__":
    main()
