"""What the ontologies say about each link, regardless of any label."""

import polars as pl
from pyoxigraph import NamedNode

from kg.graph.vocabulary import PREFIXES
from kg.graph.writer import Writer
from kg.linking.matcher import Matcher

INSIDE_A_PHRASE = 0.8  # How much of its strength a term keeps inside another ontology's name.


def known_evidence(
    writer: Writer, links: pl.DataFrame, matcher: Matcher, base: str
) -> pl.DataFrame:
    """The links that point to a `group`, each with the `strength` of its concept and name.

    Our terms and the user's have the last word on a name that they share with another ontology.
    The longest match hides them inside that ontology's phrases, so those are searched again.
    """
    trusted = (PREFIXES["term"], f"{base}term/")
    is_ours = pl.any_horizontal(pl.col("concept").str.starts_with(each) for each in trusted)
    names = links.select("concept", "name").unique(maintain_order=True)
    theirs = names.filter(~is_ours)
    inside = matcher.only(trusted).link(theirs["name"])
    inside = theirs[inside["row"]].with_columns(term=inside["concept"], found=inside["name"])

    concepts = map(NamedNode, {*names["concept"], *inside["term"]})
    stated = writer.select("knowledge", concept=concepts).frame().cast({"strength": pl.Float64})

    def spelling(column: str) -> pl.Expr:
        return pl.col(column).str.to_lowercase().str.replace_all(r"\W", "").str.strip_suffix("s")

    shared = inside.filter(spelling("name") == spelling("found"))
    borrowed = inside.join(stated, left_on="term", right_on="concept").select(
        "concept", "name", "group", pl.col("strength") * INSIDE_A_PHRASE
    )
    strengths = (
        pl.concat([names.join(stated, on="concept"), borrowed])
        .join(shared, on=["concept", "name"], how="anti")
        .group_by("concept", "name", "group")
        .agg(pl.col("strength").max())
    )
    evidence = links.join(strengths, on=["concept", "name"])
    return evidence.with_columns(pl.col("strength") * pl.col("weight"))
