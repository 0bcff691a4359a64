"""Words that a corpus's labels tie to a group, and that no ontology covers."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from kg.audit.labels import Labels

FEWEST_POSTS = 3
LOWEST_SHARE = 0.3  # Of a word's posts that are in the group, at the low end of its interval.
LOWEST_LIFT = 2  # That share, over the share of all posts.
MOST_WORDS = 200  # For each group.
Z = 1.96


def marker_words(
    matrix: Any, words: pl.Series, labels: Labels, groups: Sequence[str], covered: Collection[str]
) -> pl.DataFrame:
    """Each `row` that holds such a `word`, with the `group` that the word marks."""
    uncovered = ~words.is_in(list(covered)).to_numpy()
    tables = [pl.DataFrame(schema={"row": pl.Int64, "word": pl.String, "group": pl.String})]
    for column, group in enumerate(groups):
        asked, given = labels.asked[:, column], labels.given[:, column]
        if not given.any():
            continue
        holders, members = asked.astype(float) @ matrix, (asked & given).astype(float) @ matrix
        floor = _wilson_floor(members, np.maximum(holders, 1))
        bar = max(LOWEST_SHARE, min(LOWEST_LIFT * given.sum() / asked.sum(), 0.9))
        chosen = np.flatnonzero(uncovered & (members >= FEWEST_POSTS) & (floor >= bar))
        chosen = chosen[np.argsort(-floor[chosen], kind="stable")[:MOST_WORDS]]
        rows, places = matrix[:, chosen].nonzero()
        found = pl.DataFrame({"row": rows.astype(np.int64), "word": words.gather(chosen[places])})
        tables.append(found.with_columns(group=pl.lit(group)))
    return pl.concat(tables)


def _wilson_floor(hits: Any, trials: Any) -> Any:
    spread = Z * np.sqrt(hits * (trials - hits) / trials + Z**2 / 4)
    return (hits + Z**2 / 2 - spread) / (trials + Z**2)
