"""The functions that the build's own queries may call beyond SPARQL's, under the prefix `fn`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode

NAMESPACE = "urn:toxkg:function:"


def _sqrt(number: Literal) -> Literal:
    return Literal(math.sqrt(float(number.value)))


def _beta_quantile(share: Literal, alpha: Literal, beta: Literal) -> Literal:
    from scipy.special import betaincinv

    return Literal(float(betaincinv(float(alpha.value), float(beta.value), float(share.value))))


def _auc(negatives: Literal, positives: Literal) -> Literal | None:
    """The chance that a positive outscores a negative, with ties as half; unbound without both.

    Each argument is scores joined by spaces, as a custom aggregate would call Python for each.
    """
    low, high = (np.sort(np.array(each.value.split(), float)) for each in (negatives, positives))
    if not (low.size and high.size):
        return None
    twice_won = low.searchsorted(high, "left").sum() + low.searchsorted(high, "right").sum()
    return Literal(float(twice_won / (2 * low.size * high.size)))


FUNCTIONS: dict[NamedNode, Callable[..., Any]] = {
    NamedNode(f"{NAMESPACE}sqrt"): _sqrt,
    NamedNode(f"{NAMESPACE}betaQuantile"): _beta_quantile,
    NamedNode(f"{NAMESPACE}auc"): _auc,
}
