"""The Python interface: build a graph, open one, and ask it questions."""

from kg.api.building import build_graph
from kg.api.graph import Graph, open_graph
from kg.api.inspecting import inspect_corpus
from kg.api.sensitivity import predict_sensitivity, train_sensitivity

__all__ = [
    "Graph",
    "build_graph",
    "inspect_corpus",
    "open_graph",
    "predict_sensitivity",
    "train_sensitivity",
]
