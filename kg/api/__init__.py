"""The Python interface: build a graph, open one, and ask it questions."""

from kg.api.building import build_graph
from kg.api.detector import evaluate_detector
from kg.api.graph import Graph, open_graph
from kg.api.inspecting import inspect_corpus
from kg.api.selection import select_posts, selection_gain
from kg.api.sensitivity import (
    distill_sensitivity,
    evaluate_sensitivity,
    load_model,
    predict_sensitivity,
    train_sensitivity,
)

__all__ = [
    "Graph",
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
