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


def labels_of(writer: Writer, posts: pl.DataFrame, groups: list[str]) -> Labels:
    """The groups that the build's SPARQL gave each post."""
    asked = [posts["asked"].list.contains(group).fill_null(False) for group in groups]
    return Labels(np.column_stack(asked), np.column_stack(membership(writer, posts, groups)))


def membership(writer: Writer, posts: pl.DataFrame, groups: list[str]) -> list[pl.Series]:
    """For each group, whether each of the posts is in it."""
    members = writer.iris("members").with_columns(post=iri(pl.col("post")))
    return [
        posts["post"].is_in(members.filter(group=expand(f"group:{group}"))["post"].implode())
        for group in groups
    ]
