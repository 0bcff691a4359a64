"""The stage that stores each concept's frequency in each group."""

import polars as pl

from kg.audit.batches import map_batches
from kg.graph.triples import describe, iri, typed
from kg.graph.writer import Writer


def store_frequencies(writer: Writer, posts: pl.DataFrame, links: pl.DataFrame) -> None:
    """Count batch by batch, and divide once."""
    members = writer.iris("counted").with_columns(post=iri(pl.col("post")))
    if members.is_empty():
        return
    groups = members.group_by("post").agg("group")
    posts = posts.select("post").join(groups, on="post", how="left", maintain_order="left")
    counts = map_batches(_count, posts, links, writer.construct("implied"))
    totals = pl.concat(counts).group_by("group", "concept").sum().with_row_index("number")
    properties = {
        "tk:group": iri(pl.col("group")),
        "tk:concept": iri(pl.col("concept")),
        "tk:posts": typed("posts", "integer"),
    }
    scratch = Writer()
    scratch.load(
        describe(totals, iri("urn:count:", pl.col("number")), properties),
        writer.construct("denominators"),
    )
    writer.load(scratch.construct("frequencies"))


def _count(posts: pl.DataFrame, scratch: Writer) -> pl.DataFrame:
    counted = {"tk:inGroup": iri(pl.col("group"))}
    scratch.load(describe(posts.explode("group"), pl.col("post"), counted))
    return scratch.iris("counts").cast({"posts": pl.Int64})
