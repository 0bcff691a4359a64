"""The functions that the estimates need and SPARQL lacks."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode

from kg.graph import queries
from kg.graph.queries import Term
from kg.graph.vocabulary import PREFIXES
from kg.graph.writer import Writer

NAMESPACE = "urn:toxkg:function:"


class ExtendedWriter(Writer):
    """Another writer's store, with `fn:sqrt`, `fn:betaQuantile` and `fn:auc` in its queries."""

    def __init__(self, writer: Writer) -> None:
        vars(self).update(vars(writer))

    def _run(self, name: str, values: dict[str, Iterable[Term]]) -> object:
        functions: dict[str, Callable[..., Any]] = {
            "sqrt": _sqrt,
            "betaQuantile": _beta_quantile,
            "auc": _auc,
        }
        return self.store.query(
            queries.bind(queries.load(f"build/{name}").sparql, values),
            prefixes=PREFIXES | {"fn": NAMESPACE},
            custom_functions={NamedNode(NAMESPACE + key): each for key, each in functions.items()},
        )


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
