"""Ways to hide labels, and the TF-IDF ranker that toxkg is set beside."""

import re

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

Labels = NDArray[np.bool_]

HIDDEN_SHARE = 0.2
TERM_POSTS = 3  # The fewest labelled posts that a term must be in.
TERM_PURITY = 0.6  # The share of a term's posts that must have the label.
MOST_TERMS = 6


def at_random(texts: list[str], labelled: Labels, rng: np.random.Generator) -> Labels:
    """A fifth of the labelled posts: annotators' slips."""
    rows = np.flatnonzero(labelled)
    hidden = np.zeros_like(labelled)
    hidden[rng.choice(rows, round(HIDDEN_SHARE * len(rows)), replace=False)] = True
    return hidden


def by_term(texts: list[str], labelled: Labels, rng: np.random.Generator) -> Labels:
    """Every labelled post that holds one of a few terms: words that no annotator knew.

    The terms are drawn from the words that the labels themselves tie to the groups, so that the
    choice owes nothing to toxkg's vocabulary. Drawing stops at a fifth of the labelled posts.
    """
    holders: dict[str, list[int]] = {}
    for row, text in enumerate(texts):
        for word in sorted({word.removesuffix("s") for word in re.findall(r"\w+", text.lower())}):
            holders.setdefault(word, []).append(row)
    most = 2 * HIDDEN_SHARE * labelled.sum()
    terms = [
        rows
        for rows in holders.values()
        if TERM_POSTS <= labelled[rows].sum() <= most and labelled[rows].mean() >= TERM_PURITY
    ]
    frequency = np.array([len(rows) ** 2 for rows in terms], dtype=float)
    hidden = np.zeros_like(labelled)
    for term in rng.choice(
        len(terms), min(MOST_TERMS, len(terms)), False, frequency / frequency.sum()
    ):
        hidden[terms[term]] = labelled[terms[term]]
        if hidden.sum() >= HIDDEN_SHARE * labelled.sum():
            break
    return hidden


def tf_idf(texts: list[str], labelled: Labels, seed: int) -> NDArray[np.float64]:
    """Out-of-fold logistic regression on word TF-IDF."""
    features = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(texts)
    scores = np.zeros(len(texts))
    for train, test in KFold(5, shuffle=True, random_state=seed).split(features):
        model = LogisticRegression(C=3, class_weight="balanced", solver="liblinear")
        scores[test] = model.fit(features[train], labelled[train]).predict_proba(features[test])[
            :, 1
        ]
    return scores
