"""The labels that the detector learns from."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kg.graph.provenance import node
from kg.graph.triples import iri
from kg.graph.writer import Writer


@dataclass(frozen=True)
class Labels:
    """For each post and group: whether annotators were asked, and whether they gave it."""

    asked: NDArray[np.bool_]
    given: NDArray[np.bool_]


def labels_of(writer: Writer, posts: pl.DataFrame, groups: list[str]) -> Labels:
    """The groups that the build's SPARQL gave each post."""
    asked, given = [], []
    for group in groups:
        members = writer.select("members", group=[node(f"group:{group}")]).frame()
        given.append(posts["post"].is_in(members.select(iri(pl.col("post"))).to_series().implode()))
        asked.append(posts["asked"].list.contains(group).fill_null(False))
    return Labels(np.column_stack(asked), np.column_stack(given))
