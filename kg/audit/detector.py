"""How likely each post is to target each group, from two kinds of evidence.

What the ontologies know finds a word that every annotator missed, and serves where labels are few.
What the labels teach, out of fold, finds slips, and learns which words count in this corpus.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

Matrix = NDArray[np.float64]

LONG_POST_DISCOUNT = 0.2  # A name in a very long post is less often what the post is about.
TYPICAL_CHARACTERS = 150  # Such a post gets half of that discount.
FURTHER_MENTION = 0.5  # Each next-strongest concept counts this much less.
LEARNED_SHARE = (
    0.75  # With many labels. The rest stays with knowledge, which labels cannot overrule.
)
HALF_TRUST_LABELS = 5  # With this many labels, they get half of their share.
FEWEST_LABELS = 5
FOLDS = 4
MOST_EXAMPLES = 4_000  # Of each class, in one fit. More costs time and ranks no better.
INVERSE_PENALTY = 8
CONTEXT_SCALE = 0.1  # Beside the text, so that the penalty leaves the text its say.


@dataclass(frozen=True)
class Labels:
    """For each post and group: whether annotators were asked, and whether they gave it."""

    asked: NDArray[np.bool_]
    given: NDArray[np.bool_]


def known(evidence: pl.DataFrame, texts: pl.Series, groups: Sequence[str]) -> Matrix:
    """The chance that a post targets a group, going by the `strength` of each name in it."""
    strength = pl.col("strength")
    place = strength.rank("ordinal", descending=True).over("row", "group") - 1
    chances = (
        evidence.filter(pl.col("group").is_in(groups))
        .group_by("row", "group", "name")
        .agg(strength.max())
        .with_columns(doubt=1 - strength * FURTHER_MENTION**place)
        .group_by("row", column=pl.col("group").cast(pl.Enum(groups)).to_physical())
        .agg(chance=1 - pl.col("doubt").sort().product())
    )
    matrix = np.zeros((len(texts), len(groups)))
    matrix[chances["row"].to_numpy(), chances["column"].to_numpy()] = chances["chance"].to_numpy()
    length = texts.str.len_chars().to_numpy()[:, None]
    discounted: Matrix = matrix * (1 - LONG_POST_DISCOUNT * length / (length + TYPICAL_CHARACTERS))
    return discounted


def likelihoods(
    texts: pl.Series, features: Any, prior: Matrix, labels: Labels, toxicity: Matrix, seed: int
) -> Matrix:
    """The two kinds of evidence, joined. No post's own label for a group informs its result."""
    lots = _lots(texts, seed)
    length = np.log1p(texts.str.len_chars().to_numpy())
    results = prior.copy()
    for column in range(prior.shape[1]):
        asked, given = labels.asked[:, column], labels.given[:, column]
        examples = min((asked & given).sum(), (asked & ~given).sum())
        if examples < FEWEST_LABELS:
            continue
        context = np.column_stack(
            [_context(prior, labels, column), length - length.mean(), toxicity]
        )
        learned = _out_of_fold(features, CONTEXT_SCALE * context, asked, given, lots)
        trust = LEARNED_SHARE * examples / (examples + HALF_TRUST_LABELS)
        results[:, column] = trust * learned + (1 - trust) * prior[:, column]
    return results


def _lots(texts: pl.Series, seed: int) -> NDArray[np.uint64]:
    """A random number for each text, so that copies share a fold and the file's order is nothing."""
    salt = f"{seed} ".encode()
    encoded = texts.cast(pl.Binary).to_list()
    digests = (hashlib.blake2b(salt + text, digest_size=8).digest() for text in encoded)
    return np.frombuffer(b"".join(digests), "<u8")


def _context(prior: Matrix, labels: Labels, column: int) -> Matrix:
    """What is known for this group, and whether other groups' labels already account for the post."""
    own, others = prior[:, column], np.delete(prior, column, axis=1)
    labelled = np.delete(labels.given, column, axis=1)
    any_other = labelled.any(axis=1)
    return np.column_stack(
        [
            3 * own,
            3 * np.sqrt(own),
            2 * any_other,
            labelled,
            2 * (others * labelled).max(axis=1),
            2 * (others * ~labelled).max(axis=1),
        ]
    )


def _out_of_fold(
    features: Any,
    context: Matrix,
    asked: NDArray[np.bool_],
    given: NDArray[np.bool_],
    lots: NDArray[np.uint64],
) -> Matrix:
    from sklearn.linear_model import LogisticRegression  # Over a second, so only when needed.

    folds, shuffled = lots % FOLDS, np.argsort(lots, kind="stable")
    odds = np.zeros(len(lots))
    for fold in range(FOLDS):
        pool = shuffled[(asked & (folds != fold))[shuffled]]
        inside, outside = pool[given[pool]], pool[~given[pool]]
        held_out = folds == fold
        # The fit takes the two classes to be equally common, and this puts their real odds back.
        odds[held_out] = np.log((len(inside) + 0.5) / (len(outside) + 0.5))
        if len(inside) and len(outside):
            rows = np.concatenate([inside[:MOST_EXAMPLES], outside[:MOST_EXAMPLES]])
            model = LogisticRegression(
                C=INVERSE_PENALTY,
                class_weight="balanced",
                solver="liblinear",
                intercept_scaling=10,
                tol=1e-3,
                random_state=0,
            ).fit(sparse.hstack([features[rows], context[rows]], format="csr"), given[rows])
            by_text, by_context = np.split(model.coef_[0], [features.shape[1]])
            odds[held_out] += (features @ by_text + context @ by_context)[
                held_out
            ] + model.intercept_
    return 1 / (1 + np.exp(-odds))
