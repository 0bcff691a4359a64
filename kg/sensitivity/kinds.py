"""The kinds of model, by name. Importing this loads none of them."""

from importlib import import_module
from typing import TYPE_CHECKING

from kg.errors import ToxkgError, listing
from kg.sensitivity import neural

if TYPE_CHECKING:
    from kg.sensitivity.regressor import Regressor

CLASSES = {
    "fast": "ngrams.Ngrams",
    "accurate": "neural.accurate.Accurate",
    "mean": "baselines.Mean",
    "random": "baselines.Random",
    "linear": "tfidf.Linear",
    "svr": "tfidf.SupportVectors",
    "forest": "tfidf.Forest",
    "bertr": "neural.bertr.Bertr",
}
KINDS = tuple(CLASSES)
TABLE_2 = ("mean", "random", "linear", "svr", "forest", "bertr")


def is_neural(kind: str) -> bool:
    """Whether a kind has an encoder, and so needs the `neural` extra."""
    return CLASSES[kind].startswith("neural.")


def class_of(kind: str) -> "type[Regressor]":
    """The regressor of that kind."""
    if kind not in CLASSES:
        raise ToxkgError(f"{kind!r} is no kind of model. Choose: {listing(KINDS)}.")
    if is_neural(kind):
        neural.require(f"Unlike {listing(k for k in KINDS if not is_neural(k))}, the kind {kind}")
    module, _, name = CLASSES[kind].rpartition(".")
    found: type[Regressor] = getattr(import_module(f"kg.sensitivity.{module}"), name)
    return found
