"""A model together with its five-fold cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from kg.sensitivity import quality
from kg.sensitivity.examples import parts
from kg.sensitivity.fitting import Fit, Split, fit
from kg.sensitivity.model import HeldOut, Model
from kg.sensitivity.outcomes import Outcomes
from kg.sensitivity.regressor import Run

FOLDS = 5


def train(posts: pl.DataFrame, kind: str, card: dict[str, Any], run: Run) -> Model:
    """Fit a model, and measure it on posts that played no part in fitting or calibrating."""
    fits = fit_each(kind, splits(posts, run.seed), f"Training {kind}", run)
    return assembled(posts, fits, card, run.seed)


def splits(posts: pl.DataFrame, seed: int) -> list[Split]:
    """Each fold as the test in turn, and last every post with no test."""
    folds = parts(posts, FOLDS, seed)
    return [Split(posts.filter(folds != n), posts.filter(folds == n)) for n in range(FOLDS + 1)]


def fit_each(kind: str, each_split: Sequence[Split], title: str, run: Run) -> list[Fit]:
    """A fit for each split."""
    fits = []
    with run.progress.stage(title, len(each_split)) as advance:
        for split in each_split:
            fits.append(fit(kind, split, run))
            advance(1)
    return fits


def assembled(posts: pl.DataFrame, fits: Sequence[Fit], card: dict[str, Any], seed: int) -> Model:
    """The model that the fits to `splits` make, with their quality on its card."""
    folds = parts(posts, FOLDS, seed)
    in_place = np.argsort(np.argsort(folds, kind="stable"))
    scores = np.concatenate([each.tested for each in fits])[in_place].astype(np.float32)
    prints, first = np.unique(posts["fingerprint"].to_numpy(), return_index=True)
    held_out = HeldOut(prints, folds[first].astype(np.int8), scores[first])
    card = card | {"posts": len(posts), "seed": seed}
    model = Model(card, fits[-1].regressor, [each.outcomes for each in fits], held_out)
    by_votes = pl.concat(map(_by_votes_alone, splits(posts, seed)))[in_place]
    card["cross_validation"] = {
        "text only": quality.report(posts, model.predict(posts["text"])),
        "with votes": quality.report(posts, model.predict(posts["text"], posts)),
        "votes alone": quality.report(posts, by_votes),
    }
    return model


def _by_votes_alone(split: Split) -> pl.DataFrame:
    """What the share and count of votes predict with no text: the yardstick for "with votes"."""
    outcomes = Outcomes.fit(np.zeros((len(split.training), 1)), split.training)
    return outcomes.predict(np.zeros((len(split.test), 1)), split.test)
