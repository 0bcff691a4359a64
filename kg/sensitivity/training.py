"""Fitting the `fast` model: ridge regression of |δ| on n-grams."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit

from kg.corpus import Corpus
from kg.errors import ToxkgError
from kg.progress import Progress
from kg.sensitivity.measure import measured, paired
from kg.sensitivity.model import Model, fingerprints
from kg.sensitivity.ngrams import post_words, word_ngrams

FOLDS = 5
FEWEST_POSTS = 20
RAREST_NGRAM = 3  # In posts.
PENALTIES = (0.5, 1, 2, 4, 8)

Vector = NDArray[np.float64]


def train(corpus: Corpus, name: str, *, seed: int, progress: Progress) -> Model:
    """Fit a model, and measure it on posts that played no part in fitting or tuning."""
    seed %= 2**32  # The range that scikit-learn takes.
    counts = paired(corpus.votes)
    posts = corpus.posts.join(counts, on="id", maintain_order="left")
    prints = fingerprints(posts["text"])
    if prints.n_unique() < FEWEST_POSTS:
        raise ToxkgError(
            f"{name} has {prints.n_unique()} different posts with sure votes both without and with "
            f"the parent, and training needs {FEWEST_POSTS}. Give a corpus with the columns "
            "tox_codes_oc and tox_codes_ic, such as ccc."
        )
    posts = measured(posts)
    shifts = posts["delta"].abs().to_numpy()
    features, ngrams = _features(posts["text"])

    held_out = np.zeros(len(posts))
    # Grouped by text, so that no copy of a post is on the other side of a split.
    folds = GroupKFold(FOLDS, shuffle=True, random_state=seed).split(shifts, groups=prints)
    with progress.stage("Training", FOLDS + 1) as advance:
        for fitted_on, tested_on in folds:
            weights, intercept = _fit(features[fitted_on], shifts[fitted_on], seed)
            held_out[tested_on] = (features[tested_on] @ weights + intercept).clip(0, 1)
            advance(1)
        weights, intercept = _fit(features, shifts, seed)
        advance(1)

    card = {
        "kind": "fast",
        "trained_on": name,
        "posts": len(posts),
        "seed": seed,
        "cross_validation": _quality(shifts, posts["sensitive"].to_numpy(), held_out),
    }
    return Model(
        card,
        intercept,
        pl.DataFrame({"ngram": ngrams, "weight": weights}).filter(pl.col("weight") != 0),
        pl.DataFrame({"fingerprint": prints, "prediction": held_out}).unique(
            "fingerprint", maintain_order=True
        ),
    )


def _features(texts: pl.Series) -> tuple[Any, pl.Series]:
    def position(column: str) -> pl.Expr:
        return pl.col(column).rank("dense") - 1

    words = post_words(texts)
    pieces = word_ngrams(words["word"])
    row, word, value = words.select("row", position("word"), "value").get_columns()
    in_word, ngram = pieces.select(position("word"), position("ngram")).get_columns()
    ngrams = pieces["ngram"].unique().sort()
    size = words["word"].n_unique()
    by_post = sparse.csr_array((value, (row, word)), shape=(len(texts), size))
    by_word = sparse.csr_array((np.ones(len(pieces)), (in_word, ngram)), shape=(size, len(ngrams)))
    return by_post @ by_word, ngrams


def _fit(features: Any, shifts: Vector, seed: int) -> tuple[Vector, float]:
    """Weights on the raw features, with the inverse document frequencies folded in."""
    holders = (features > 0).sum(axis=0)
    kept = np.flatnonzero(holders >= RAREST_NGRAM)
    weights = np.zeros(features.shape[1])
    if not len(kept):
        return weights, float(shifts.mean())
    scale = np.log(len(shifts) / holders[kept]) + 1
    scale /= np.sqrt((features[:, kept].power(2) @ scale**2).mean())
    search = GridSearchCV(
        Ridge(),
        {"alpha": PENALTIES},
        scoring="neg_mean_squared_error",
        cv=ShuffleSplit(1, test_size=0.2, random_state=seed),
    )
    ridge = search.fit(features[:, kept] @ sparse.diags_array(scale), shifts).best_estimator_
    weights[kept] = ridge.coef_ * scale
    return weights, float(ridge.intercept_)


def _quality(shifts: Vector, sensitive: NDArray[np.bool_], predicted: Vector) -> dict[str, float]:
    """The four measures of Xenos et al.'s Table 2. The last two need posts of both kinds."""
    quality = {
        "mse": metrics.mean_squared_error(shifts, predicted),
        "mae": metrics.mean_absolute_error(shifts, predicted),
    }
    if 0 < sensitive.sum() < len(sensitive):
        quality["aupr"] = metrics.average_precision_score(sensitive, predicted)
        quality["auc"] = metrics.roc_auc_score(sensitive, predicted)
    return {name: round(float(value), 4) for name, value in quality.items()}
