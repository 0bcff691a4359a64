"""Jigsaw's Unintended Bias layout: one column of annotators' shares for each identity."""

import polars as pl

from kg.corpus import cells
from kg.corpus.model import SUBTYPES, TARGETS, VOTES, Corpus, ReadOptions
from kg.corpus.posts import read_posts
from kg.corpus.sheet import Sheet
from kg.corpus.targets import known_targets
from kg.graph.vocabulary import IDENTITY_GROUPS


def recognises(sheet: Sheet) -> bool:
    """Any identity or subtype will do, or a numeric `target`: people keep only some columns."""
    if _identities(sheet) or not SUBTYPES.keys().isdisjoint(sheet.cells.columns):
        return True
    return "target" in sheet.cells.columns and sheet.values("target").str.contains(r"^[\d.]").all()


def read(sheet: Sheet, options: ReadOptions) -> Corpus:
    """Read `train.csv`, `all_data.csv`, or a selection of their columns."""
    posts = read_posts(sheet, options)
    posts = posts.with_columns(
        cells.shares(sheet, name) for name in SUBTYPES if name in sheet.cells.columns
    )
    votes = VOTES.to_frame()
    if toxicity := sheet.find(None, ("toxicity", "target")):
        posts = posts.with_columns(toxicity=cells.shares(sheet, toxicity))
        if raters := sheet.find(None, ("toxicity_annotator_count",)):
            votes = _votes(posts, cells.counts(sheet, raters))

    group_of = _identities(sheet)
    if not group_of:
        return Corpus(layout="Jigsaw", posts=posts, votes=votes)
    shares = pl.DataFrame([posts["id"], *(cells.shares(sheet, name) for name in group_of)])
    asked = tuple(group for group in IDENTITY_GROUPS if group in group_of.values())
    posts = posts.with_columns(_coverage(shares, group_of, asked))
    if annotators := sheet.find(None, ("identity_annotator_count",)):
        count = cells.counts(sheet, annotators)
        # Zeros beside a count of nobody are gaps that some tool filled in.
        gave_nothing = shares.select(pl.max_horizontal(list(group_of)) == 0).to_series()
        filled_in = ((count == 0) & gave_nothing).fill_null(False)
        posts = posts.with_columns(
            target_annotators=count.replace(0, None), annotated=posts["annotated"] & ~filled_in
        )
    targets = [
        shares.filter(pl.col(name) > 0).select("id", target=pl.lit(name), share=name)
        for name in group_of
    ]
    return Corpus(
        layout="Jigsaw",
        posts=posts,
        votes=votes,
        targets=pl.concat([TARGETS.to_frame(), *targets]),
        asked_groups=asked,
    )


def _identities(sheet: Sheet) -> dict[str, str]:
    """The group of each identity column."""
    return {
        target.notation: target.group
        for target in known_targets().values()
        if target.is_jigsaw_identity and target.notation in sheet.cells.columns
    }


def _votes(posts: pl.DataFrame, raters: pl.Series) -> pl.DataFrame:
    return (
        posts.select("id", "toxicity", condition=pl.lit("alone"), votes=raters, unsure=0)
        .with_columns(toxic=(pl.col("toxicity") * pl.col("votes")).round())
        .filter(pl.col("votes") > 0, pl.col("toxic").is_not_null())
    )


def _coverage(
    shares: pl.DataFrame, group_of: dict[str, str], asked: tuple[str, ...]
) -> pl.DataFrame:
    """Whether each post was annotated, and the groups whose cells it leaves all empty."""
    empty = {
        group: pl.all_horizontal(pl.col(c).is_null() for c in group_of if group_of[c] == group)
        for group in asked
    }
    annotated = ~pl.all_horizontal(*empty.values())
    skipped = [pl.when(annotated & empty[group]).then(pl.lit(group)) for group in asked]
    return shares.select(annotated=annotated, not_asked=pl.concat_list(skipped).list.drop_nulls())
