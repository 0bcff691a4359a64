"""Putting later posts and annotations into a corpus."""

from dataclasses import replace

import polars as pl

from kg.corpus.model import Corpus
from kg.errors import ToxkgError


def merge(old: Corpus, new: Corpus, source: str) -> Corpus:
    """`old` with the posts of `new`. Where both speak of a post, `new` has the last word."""
    known = new.posts.join(old.posts.select("id", was="text"), on="id", how="left")
    if len(clashes := known.filter(pl.col("text") != pl.col("was"))):
        raise ToxkgError(
            f"{source}: the id {clashes['id'][0]!r} already belongs to another text. "
            "Change the id, or give the file a corpus of its own with --corpus."
        )
    if len(strays := known.filter(pl.col("text").is_null(), pl.col("was").is_null())):
        raise ToxkgError(
            f"{source}: no post has the id {strays['id'][0]!r}. Add the posts' texts first."
        )
    labelled = new.posts.filter("annotated")
    return replace(
        old,
        posts=old.posts.update(new.posts, on="id", how="full"),
        votes=old.votes.update(new.votes, on=["id", "condition"], how="full"),
        targets=pl.concat([old.targets.join(labelled, on="id", how="anti"), new.targets]),
        judgements=pl.concat([old.judgements, new.judgements]).unique(
            ["id", "annotator", "in_context"], keep="last", maintain_order=True
        ),
        asked_groups=tuple(dict.fromkeys([*old.asked_groups, *new.asked_groups])),
        own_groups=old.own_groups | new.own_groups,
        notes=list(dict.fromkeys([*old.notes, *new.notes])),
    )
