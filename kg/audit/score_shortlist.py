"""The posts that can be among the first rows of paper-scores, whichever groups are of interest.

This is only an index. The query still works out the figures and their order.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np
import polars as pl

from kg.graph.provenance import node, statements
from kg.graph.reader import SHORTLIST_ROWS
from kg.graph.triples import describe, term
from kg.graph.vocabulary import IDENTITY_GROUPS, expand

MOST_GROUPS = (
    7  # Each one doubles the choices. A choice with any further group is worked out whole.
)
ROUNDING = 1e-12  # A store may add up in another order.


def with_scores(
    posts: pl.DataFrame, ntriples: bytes, properties: Mapping[str, str]
) -> pl.DataFrame:
    """Add a column for each of the named properties, from the triples of the scoring query."""
    scores = pl.read_csv(
        ntriples,
        separator=" ",
        quote_char=None,
        has_header=False,
        schema=dict.fromkeys(["post", "property", "value", "end"], pl.String),
        raise_if_empty=False,
    ).with_columns(value=pl.col("value").str.split_exact('"', 1).struct[1].cast(pl.Float64))
    for name, iri in properties.items():
        own = scores.filter(property=f"<{iri}>").unique("post")
        column = posts.select("post").join(own, "post", "left", maintain_order="left")["value"]
        posts = posts.with_columns(column.fill_null(0).alias(name))
    return posts


def shortlist(posts: pl.DataFrame, groups: list[str]) -> bytes:
    """From annotated posts, with the columns `in GROUP` and, unless all are 0, `score GROUP`."""
    groups = sorted(groups, key=lambda group: group not in IDENTITY_GROUPS)[:MOST_GROUPS]
    members = [posts[f"in {group}"].to_numpy() for group in groups]
    zeros = pl.zeros(len(posts), eager=True)
    scores = [posts.get_column(f"score {group}", default=zeros).to_numpy() for group in groups]
    # A member of a chosen group is never listed.
    terms = [np.where(member, -np.inf, s) for member, s in zip(members, scores, strict=True)]
    is_listed = np.zeros(len(posts), bool)
    for choice in product([False, True], repeat=len(groups)):
        sums = sum((t for t, chosen in zip(terms, choice, strict=True) if chosen), zeros.to_numpy())
        positive = sums[sums > 0]
        if len(positive):
            last = max(len(positive) - SHORTLIST_ROWS, 0)
            is_listed |= sums >= np.partition(positive, last)[last] - ROUNDING
    # Thousands of posts may tie, and the query takes those by id.
    twins = [name for name in posts.columns if name.startswith(("in ", "score "))]
    listed = posts.filter(is_listed).sort("id", "post").group_by(twins).head(SHORTLIST_ROWS)
    return statements(
        expand("tk:paperScores"), {"tk:covers": [node(f"group:{group}") for group in groups]}
    ) + describe(listed, pl.col("post"), {"tk:shortlistedFor": term("tk:paperScores")})
