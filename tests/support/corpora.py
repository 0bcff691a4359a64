"""Comparing corpora without building them."""

import polars as pl

from kg.corpus.model import TABLES


def contents(corpus):
    """Everything that reaches the graph, in a fixed order."""
    lists = pl.selectors.by_dtype(pl.List(pl.String))
    tables = {name: getattr(corpus, name).with_columns(lists.list.sort()) for name in TABLES}
    tables["posts"] = tables["posts"].with_columns(
        pl.col("not_asked").fill_null([]), pl.col("annotated").fill_null(False)
    )
    rows = {name: sorted(table.rows(), key=repr) for name, table in tables.items()}
    return rows | {"asked": corpus.asked_groups, "mean": corpus.labels_mean}


def groups(corpus):
    """The groups of each annotated post, by its id."""
    found = {key: set() for key in corpus.posts.filter("annotated")["id"]}
    for key, target, share in corpus.targets.rows():
        if share >= 0.5 and corpus.group_of(target) not in (None, "none"):
            found[key].add(corpus.group_of(target))
    return found
