"""toxkg: a knowledge graph that audits toxicity datasets."""

from importlib import import_module
from typing import TYPE_CHECKING

from kg.errors import ToxkgError

if TYPE_CHECKING:
    from kg.api import (
        Graph,
        build_graph,
        distill_sensitivity,
        evaluate_detector,
        evaluate_sensitivity,
        inspect_corpus,
        load_model,
        open_graph,
        predict_sensitivity,
        select_posts,
        selection_gain,
        train_sensitivity,
    )

__version__ = "0.1.0"
__all__ = [
    "Graph",
    "ToxkgError",
    "build_graph",
    "distill_sensitivity",
    "evaluate_detector",
    "evaluate_sensitivity",
    "inspect_corpus",
    "load_model",
    "open_graph",
    "predict_sensitivity",
    "select_posts",
    "selection_gain",
    "train_sensitivity",
]


def __getattr__(name: str) -> object:
    # On first use, so that the command line starts without Polars.
    if name in __all__:
        return getattr(import_module("kg.api"), name)
    raise AttributeError(f"module 'kg' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
