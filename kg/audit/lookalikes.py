"""Letting one post stand for all that are alike in some way, with their number.

A query then measures a few thousand posts and weighs each by that number, however large the corpus.
"""

import polars as pl

from kg.corpus.rdf import CorpusTriples
from kg.graph.triples import describe, typed


def stand_ins(posts: pl.DataFrame, count: str) -> bytes:
    """The property `count` on one `post` of each set that agrees in every other column."""
    sets = posts.group_by(pl.exclude("post")).agg(pl.col("post").min(), pl.len())
    return describe(sets, pl.col("post"), {count: typed("len", "integer")})


def of_corpus(source: CorpusTriples) -> bytes:
    """Stand-ins for posts of one length, with parents of one length, and with the same votes."""
    posts = source.corpus.posts.select(
        "id",
        "parent_id",
        post=source.post(),
        length=pl.col("text").str.len_chars(),
        quoted=pl.col("parent_text").str.len_chars(),
    )
    # One reply's copy of a parent's text serves the others, and the parent's own row serves all.
    copied = pl.when(pl.col("parent_id").is_not_null()).then(
        pl.col("quoted").max().over("parent_id")
    )
    parents = posts.join(posts.select(parent_id="id", own="length"), "parent_id", "left").select(
        "post", length=pl.coalesce("own", copied, "quoted")
    )
    alone, in_context = (
        source.corpus.votes.filter(condition=each).drop("condition")
        for each in ("alone", "in_context")
    )
    votes = in_context.join(alone, "id", "left").with_columns(post=source.post()).drop("id")
    return (
        stand_ins(posts.select("post", "length"), "tk:postsOfThisLength")
        + stand_ins(parents.drop_nulls(), "tk:postsOfThisParentLength")
        + stand_ins(votes, "tk:postsWithTheseVotes")
    )
