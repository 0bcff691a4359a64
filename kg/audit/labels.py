"""The labels that the detector learns from."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kg.graph.triples import iri
from kg.graph.vocabulary import expand
from kg.graph.writer import Writer


@dataclass(frozen=True)
class Labels:
    """For each post and group: whether annotators were asked, and whether they gave it."""

    asked: NDArray[np.bool_]
    given: NDArray[np.bool_]


def with_membership(writer: Writer, posts: pl.DataFrame) -> pl.DataFrame:
    """Add the column `in GROUP` for each group, from what the build's SPARQL gave each post."""
    members = writer.iris("members").with_columns(post=iri(pl.col("post")))

    def is_in(group: str) -> pl.Expr:
        own = members.filter(group=expand(f"group:{group}"))["post"]
        return pl.col("post").is_in(own.implode()).alias(f"in {group}")

    return posts.with_columns(is_in(row["group"]) for row in writer.lookup("ranked-groups"))


def labels_of(posts: pl.DataFrame, groups: list[str]) -> Labels:
    """The labels of posts that have their membership."""
    asked = [posts["asked"].list.contains(group).fill_null(False) for group in groups]
    return Labels(np.column_stack(asked), np.column_stack([posts[f"in {g}"] for g in groups]))
