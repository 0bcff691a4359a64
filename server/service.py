"""What one application shares between its requests."""

import threading
import weakref
from pathlib import Path

from flask import current_app

from kg.api import Graph
from kg.graph.folder import current_build
from kg.server.pool import Pool
from kg.server.settings import Settings


class Service:
    """The graph, kept at its latest build, and the workers that query it."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.settings = settings
        self._graph = Graph(path)
        self._switching = threading.Lock()
        self.pool = Pool(path, settings)
        self.close = weakref.finalize(self, self.pool.close)

    def graph(self) -> Graph:
        """The latest build. A request keeps the one that it got, so it sees one graph."""
        with self._switching:
            if self._graph.reader.build != current_build(self._graph.path):
                self._graph = Graph(self._graph.path)
            return self._graph


def service() -> Service:
    """The current application's service."""
    found: Service = current_app.extensions["toxkg"]
    return found
