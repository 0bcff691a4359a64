"""A stratified random sample of the pairs that could be missed labels."""

import heapq
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pyoxigraph import NamedNode

from kg.audit.review import handouts
from kg.audit.review.amending import Outcome, amending
from kg.corpus.targets import plain_name
from kg.errors import ToxkgError, listing
from kg.graph import folder, journal
from kg.graph.provenance import Origin
from kg.graph.reader import Reader
from kg.graph.results import Table

CENSUS = 0  # The stratum of pairs that were reviewed before the draw, and are counted exactly.
# Where each stratum ends, as a share of a group's ranking, and its share of the group's draws.
# Misses crowd the top, but the tail is so long that it needs half the draws to be bounded at all.
STRATA = {1: (0.03, 0.2), 2: (0.2, 0.3), 3: (1.0, 0.5)}


def draw_sample(
    graph: Path, path: Path, *, size: int, seed: int, groups: str | Sequence[str] | None
) -> Outcome:
    """Draw a sample, write it out for review, and record it in the graph."""
    handouts.check_suffix(path)
    with amending(graph) as (reader, outcome):
        chosen = _groups(reader, groups)
        pairs = stratify(pl.concat(_candidates(reader, each) for each in chosen))
        drawn = draw(pairs, size, seed)
        if drawn.is_empty():
            raise ToxkgError(
                f"{graph} has nothing to sample. This needs unreviewed posts that were annotated "
                "for a group and are not in it."
            )
        posts = Table.of(
            reader.run_internal("review-texts", post=map(NamedNode, set(drawn["post"])))
        )
        # No scores, which would sway the reviewer.
        shown = drawn.join(posts.frame(), on="post", maintain_order="left")
        shown = shown.select("id", "group", "text", "labels_mean", "corpus")
        handouts.write(reader, shown, "sample", path)

        recorded = pl.concat([pairs.filter(stratum=CENSUS), drawn])
        strata = pairs.group_by("group", "stratum").len().sort("group", "stratum")
        entry = journal.Entry(
            by=journal.user(),
            file=path.name,
            sha256=Origin.of(path).sha256,
            details={
                "seed": seed,
                "labelled": {
                    g["name"]: g["members"] for g in chosen if g["name"] in strata["group"]
                },
                "strata": [*map(list, strata.rows())],
            },
            rows=[*map(list, recorded.select("corpus", "id", "group", "stratum").rows())],
        )
        last = journal.read(graph / folder.SAMPLES)[-1:]
        if not any((old.details, old.rows) == (entry.details, entry.rows) for old in last):
            journal.append(graph / folder.SAMPLES, entry)
        outcome.added = len(drawn)
    return outcome


def stratify(pairs: pl.DataFrame) -> pl.DataFrame:
    """Give each pair its `stratum`, by its rank among the unreviewed pairs of its group."""
    pairs = pairs.sort("group", -pl.col("score"), "corpus", "id")
    above = (pl.int_range(pl.len()) / pl.len()).over("group", "reviewed")
    ranked = 1 + pl.sum_horizontal(above >= end for end, _ in STRATA.values())
    return pairs.with_columns(stratum=pl.when("reviewed").then(CENSUS).otherwise(ranked))


def draw(pairs: pl.DataFrame, size: int, seed: int) -> pl.DataFrame:
    """`size` pairs, shuffled, so that the first rows of the sample are a random sample too."""
    strata = pairs.filter(pl.col("stratum") != CENSUS).partition_by("group", "stratum")
    if size < len(strata):
        raise ToxkgError(
            f"A sample of {size} cannot reach all {len(strata)} strata. "
            "Raise the size, or name fewer groups."
        )
    if not strata:
        return pairs.clear()
    random = np.random.default_rng(seed)
    sizes = _allocate(size, [(len(each), STRATA[each["stratum"][0]][1]) for each in strata])
    drawn = pl.concat(
        each[random.choice(len(each), count, replace=False)]
        for each, count in zip(strata, sizes, strict=True)
    )
    return drawn[random.permutation(len(drawn))]


def _allocate(size: int, strata: list[tuple[int, float]]) -> list[int]:
    """Deal draws one at a time to the stratum furthest below its share, until it runs out."""
    turns = (
        (count / share, at)
        for at, (population, share) in enumerate(strata)
        for count in range(min(population, size))
    )
    dealt = [at for _, at in heapq.nsmallest(size, turns)]
    return [dealt.count(at) for at in range(len(strata))]


def _groups(reader: Reader, wanted: str | Sequence[str] | None) -> list[dict[str, Any]]:
    known = {plain_name(row["name"]): row for row in reader.select("review-groups")}
    given = re.split("[,;]", wanted) if isinstance(wanted, str) else wanted or []
    names = {plain_name(name) for name in given if name.strip()}
    if unknown := sorted(names - set(known)):
        raise ToxkgError(f"{unknown[0]!r} is not a group. Choose from: {listing(known)}.")
    return [row for name, row in known.items() if name in names or not names]


def _candidates(reader: Reader, group: dict[str, Any]) -> pl.DataFrame:
    found = Table.of(reader.run_internal("review-candidates", group=[NamedNode(group["group"])]))
    types = {"score": pl.Float64(), "reviewed": pl.Boolean()}
    schema = {name: types.get(name, pl.String()) for name in found.columns}
    return pl.DataFrame(found.rows, schema, orient="row").with_columns(group=pl.lit(group["name"]))
