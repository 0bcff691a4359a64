"""The stage that stores Equation 1, and what paper-scores and paper-summary need to be quick."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from kg.audit.batches import map_batches
from kg.audit.equation import passes
from kg.audit.lookalikes import stand_ins
from kg.audit.score_shortlist import shortlist, with_scores
from kg.graph.triples import describe, iri
from kg.graph.writer import Writer


def store_scores(writer: Writer, posts: pl.DataFrame, links: pl.DataFrame, base: str) -> None:
    """Score every post over its concepts, and every set of categories that a post reaches."""
    if not (scored := writer.lookup("scored-groups")):
        return
    groups = [row["group"] for row in writer.lookup("ranked-groups")]
    sampled = writer.iris("sampled").select(iri(pl.col("post"))).to_series()
    posts = posts.select(
        "id",
        "annotated",
        "post",
        *(f"in {group}" for group in groups),
        sampled=pl.col("post").is_in(sampled.implode()),
    )
    posts, categories = _with_category_sets(writer, posts, links, scored, base)
    alike = posts.filter("annotated").drop("id")
    writer.load(categories, stand_ins(alike, "tk:postsWithTheseCategories"))

    properties = {f"score {row['group']}": row["score"] for row in scored}
    batches = []

    def score(batch: pl.DataFrame, scratch: Writer) -> tuple[pl.DataFrame, bytes]:
        triples = b"".join(scratch.construct("scores", **values) for values in passes(scored))
        return with_scores(batch, triples, properties), triples

    def scores() -> Iterator[bytes]:
        for batch, triples in map_batches(score, posts, links, writer.construct("implied")):
            batches.append(batch)
            yield triples

    writer.load_all(scores())
    writer.load(shortlist(pl.concat(batches).filter("annotated"), groups))


def _with_category_sets(
    writer: Writer,
    posts: pl.DataFrame,
    links: pl.DataFrame,
    scored: Sequence[Mapping[str, str]],
    base: str,
) -> tuple[pl.DataFrame, bytes]:
    """Posts reach few sets of categories, so each set is scored once, as if it were a post."""
    implied = writer.select("categories").frame()
    reached = (
        links.select("row", "concept")
        .join(implied, "concept")
        .group_by("row")
        .agg(pl.col("category").unique().sort())
    )
    sets = reached.select("category").unique().sort("category").with_row_index("number")
    sets = sets.select("category", set=iri(base, "categories/", pl.col("number")))
    numbered = reached.join(sets, "category").select("row", "set")
    posts = (
        posts.with_row_index("row").join(numbered, "row", "left", maintain_order="left").drop("row")
    )

    members, category = sets.explode("category"), iri(pl.col("category"))
    scratch = Writer()
    scratch.load(
        writer.construct("category-weights"),
        describe(members, pl.col("set"), {"tk:mentions": category}),
    )
    triples = [
        describe(posts, pl.col("post"), {"tk:categorySet": pl.col("set")}),
        describe(members, pl.col("set"), {"tk:category": category}),
        *(scratch.construct("scores", **values) for values in passes(scored, "category_score")),
    ]
    return posts, b"".join(triples)
