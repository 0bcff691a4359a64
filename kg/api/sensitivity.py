"""Training and running sensitivity models from Python."""

from typing import Any

import polars as pl

from kg.api.arguments import Source, read_options
from kg.holdings import CorpusSource, Holding, Intake
from kg.progress import Progress
from kg.sensitivity.model import SHIPPED, Model


def train_sensitivity(
    corpus: CorpusSource, *, seed: int = 0, progress: Progress | None = None, **reading: Any
) -> Model:
    """Fit the `fast` model to a corpus that has votes both without and with the parent."""
    from kg.sensitivity.training import train  # scikit-learn takes over a second to import.

    read = _read(corpus, progress, reading)
    return train(read.corpus, read.name, seed=seed, progress=progress or Progress())


def predict_sensitivity(
    corpus: CorpusSource,
    *,
    model: Model | Source | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> pl.DataFrame:
    """Each post's `id`, predicted `sensitivity`, and whether that is `cross_validated`."""
    model = model if isinstance(model, Model) else Model.load(model or SHIPPED)
    posts = _read(corpus, progress, reading).corpus.posts
    return posts.select("id").hstack(model.predict(posts["text"]))


def _read(corpus: CorpusSource, progress: Progress | None, reading: dict[str, Any]) -> Holding:
    return Intake(read_options(reading), None, {}, progress or Progress()).read_all([corpus])[0]
