"""Public corpora with target labels, each frozen into a half for tuning and a half for testing.

A post's half follows from a hash of its text. Nothing that ships is tuned on a test half.
"""

import csv
import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from kg.corpus.targets import group_of


@dataclass(frozen=True)
class Post:
    """A text and the groups that its annotators gave it."""

    text: str
    groups: frozenset[str]


def half_of(text: str) -> str:
    return "test" if hashlib.sha256(text.encode()).digest()[0] % 2 else "tune"


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _toxicbias(data: Path) -> dict[str, set[str | None]]:
    """Its categories, where lgbtq stands for sexual orientation."""
    posts = defaultdict(set)
    for row in _rows(data / "toxicbias" / "toxicbias_train.csv"):
        posts[row["comment_text"]] |= set(map(group_of, row["category"].split(",")))
    return posts


def _hatexplain(data: Path) -> dict[str, set[str | None]]:
    """The posts with each annotator's targets, by majority."""
    posts = {}
    for entry in json.loads((data / "hatexplain" / "dataset.json").read_bytes()).values():
        given = Counter(name for each in entry["annotators"] for name in set(each["target"]))
        agreed = [name for name, count in given.items() if 2 * count >= len(entry["annotators"])]
        posts[" ".join(entry["post_tokens"])] = set(map(group_of, agreed))
    return posts


def _hatexplain_pooled(data: Path) -> dict[str, set[str | None]]:
    """More posts, on which annotators disagreed, with any target that one of them gave."""
    rows = _rows(data / "hatexplain" / "pooled-targets.csv")
    return {row["text"]: set(map(group_of, row["target_groups"].split(","))) for row in rows}


def _sbic(data: Path) -> dict[str, set[str | None]]:
    """The groups of the minorities that at least half of a post's workers named."""
    workers, given = defaultdict(set), defaultdict(lambda: defaultdict(set))
    for row in _rows(data / "sbic" / "sbic-dev-annotations.csv"):
        workers[row["post"]].add(row["WorkerId"])
        category = {"race": "race", "disabled": "disability"}.get(row["targetCategory"])
        names = [name.removesuffix(" folks") for name in row["targetMinority"].split(",")]
        for group in {category} if category else set(map(group_of, names)):
            given[row["post"]][group].add(row["WorkerId"])
    return {
        text: {group for group, who in given[text].items() if 2 * len(who) >= len(everyone)}
        for text, everyone in workers.items()
    }


READERS = {
    "ToxicBias": _toxicbias,
    "HateXplain": _hatexplain,
    "HateXplain, pooled": _hatexplain_pooled,
    "SBIC": _sbic,
}


def load(name: str, data: Path, half: str) -> list[Post]:
    """One half of a corpus."""
    return [
        Post(text, frozenset(group for group in groups if group not in (None, "none")))
        for text, groups in READERS[name](data).items()
        if half_of(text) == half and text.strip()
    ]
