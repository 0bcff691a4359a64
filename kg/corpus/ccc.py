"""The layout of Civil Comments in Context: lists of votes, without and with the parent."""

import polars as pl

from kg.corpus import cells
from kg.corpus.model import JUDGEMENTS, Corpus, ReadOptions
from kg.corpus.posts import read_posts
from kg.corpus.sheet import Sheet

CONDITIONS = {"tox_codes_oc": "alone", "tox_codes_ic": "in_context", "tox_codes_parent": "parent"}
WORKERS = "workers_ic"
NOT_TOXIC, UNSURE, TOXIC = 0.0, 0.5, 1.0


def recognises(sheet: Sheet) -> bool:
    """Either list of votes on the post marks the layout."""
    return not {"tox_codes_oc", "tox_codes_ic"}.isdisjoint(sheet.cells.columns)


def read(sheet: Sheet, options: ReadOptions) -> Corpus:
    """Count each list of votes, and keep the in-context ones singly where workers are named."""
    posts = read_posts(sheet, options)
    ballots = {
        condition: _ballots(sheet, column)
        for column, condition in CONDITIONS.items()
        if column in sheet.cells.columns
    }
    votes = pl.concat(
        posts.select(
            "id",
            condition=pl.lit(condition),
            votes=lists.list.len(),
            toxic=lists.list.count_matches(TOXIC),
            unsure=lists.list.count_matches(UNSURE),
        ).filter(pl.col("votes") > 0)
        for condition, lists in ballots.items()
    )
    if "alone" in ballots:
        alone = ballots["alone"]
        share = alone.list.count_matches(TOXIC) / alone.list.len()
        posts = posts.with_columns(toxicity=share.fill_nan(None))
    judgements = JUDGEMENTS.to_frame()
    if "in_context" in ballots and WORKERS in sheet.cells.columns:
        judgements = _judgements(sheet, posts, ballots["in_context"])
    return Corpus(layout="CCC", posts=posts, votes=votes, judgements=judgements)


def _ballots(sheet: Sheet, column: str) -> pl.Series:
    ballots = cells.lists(sheet, column).cast(pl.List(pl.Float64), strict=False)
    valid = pl.element().is_in([NOT_TOXIC, UNSURE, TOXIC]).fill_null(False)
    sheet.refuse(
        column,
        ~ballots.list.eval(valid).list.all(),
        "is not a list of votes. Each vote is 0, 1, or 0.5 for unsure, as in [0, 1, 0.5].",
    )
    return ballots


def _judgements(sheet: Sheet, posts: pl.DataFrame, ballots: pl.Series) -> pl.DataFrame:
    workers = cells.lists(sheet, WORKERS)
    named = workers.list.len() > 0
    mismatched = named & (workers.list.len() != ballots.list.len().fill_null(0))
    sheet.refuse(WORKERS, mismatched, "must name one worker for each vote in tox_codes_ic.")
    table = posts.select("id", annotator=workers, vote=ballots, in_context=True)
    return table.filter(named).explode("annotator", "vote")
