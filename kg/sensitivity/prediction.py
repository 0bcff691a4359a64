"""Predicting for a corpus's posts."""

from collections.abc import Callable
from functools import partial

import polars as pl

from kg.corpus import Corpus
from kg.sensitivity.checkpoints import Arrays, resumable
from kg.sensitivity.examples import digest
from kg.sensitivity.kinds import is_neural
from kg.sensitivity.measure import votes_alone
from kg.sensitivity.model import Model

BATCH_POSTS = 50_000
NEURAL_BATCH_POSTS = 2000


def predictors(posts: pl.DataFrame, corpus: Corpus, text_only: bool) -> pl.DataFrame:
    """All that a model may know of posts: the `text`, and `raters` and `share` without context."""
    votes = votes_alone(corpus.votes.clear() if text_only else corpus.votes)
    return posts.select("id", "text").join(votes, on="id", how="left", maintain_order="left")


def predict(model: Model, posts: pl.DataFrame, advance: Callable[[int], None]) -> pl.DataFrame:
    """`Model.predict` on `predictors`. A neural model's work survives an interruption."""
    batches = []
    if not is_neural(model.card["kind"]):
        for batch in posts.iter_slices(BATCH_POSTS):
            batches.append(model.predict(batch["text"], batch))
            advance(len(batch))
        return pl.concat(batches)

    def compute(batch: pl.DataFrame) -> Arrays:
        return {each.name: each.to_numpy() for each in model.predict(batch["text"], batch)}

    with resumable(model.card, model.outcomes, digest(posts)) as checkpoints:
        for number, batch in enumerate(posts.iter_slices(NEURAL_BATCH_POSTS)):
            batches.append(pl.DataFrame(checkpoints.step(str(number), partial(compute, batch))))
            advance(len(batch))
    return pl.concat(batches)
