"""The stage that stores Equation 1, and what paper-scores and paper-summary need to be quick."""

from collections.abc import Mapping, Sequence

import polars as pl

from kg.audit.equation import passes
from kg.audit.lookalikes import stand_ins
from kg.audit.score_shortlist import shortlist, with_scores
from kg.corpus.rdf import CorpusTriples
from kg.graph.provenance import node
from kg.graph.triples import describe, iri
from kg.graph.writer import Writer


def store_scores(writer: Writer, corpora: Sequence[CorpusTriples], links: pl.DataFrame) -> None:
    """Score every post over its concepts, and every set of categories that a post reaches."""
    if not (scored := writer.lookup("scored-groups")):
        return
    groups = [row["group"] for row in writer.lookup("ranked-groups")]
    posts = pl.concat(
        each.corpus.posts.select("id", "annotated", post=each.post()) for each in corpora
    )
    posts = posts.with_columns(
        _among(writer.select("sampled").frame()).alias("sampled"),
        *(
            _among(writer.select("members", group=[node(f"group:{g}")]).frame()).alias(f"in {g}")
            for g in groups
        ),
    )
    posts, categories = _with_category_sets(writer, posts, links, scored, corpora[0].base)
    alike = posts.filter("annotated").drop("id")
    writer.load(categories, stand_ins(alike, "tk:postsWithTheseCategories"))

    properties = {f"score {row['group']}": row["score"] for row in scored}
    for values in passes(scored):
        scores = writer.construct("scores", **values)
        posts = with_scores(posts, scores, properties)
        writer.load(scores)
    writer.load(shortlist(posts.filter("annotated"), groups))


def _among(members: pl.DataFrame) -> pl.Expr:
    return pl.col("post").is_in(members.select(iri(pl.col("post"))).to_series().implode())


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
    posts = posts.with_row_index("row").join(numbered, "row", "left").drop("row")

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
