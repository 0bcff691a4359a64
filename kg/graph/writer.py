"""Filling a store: loading triples, and deriving more from them in SPARQL."""

import math
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pyoxigraph import Literal, NamedNode, QuerySolutions, QueryTriples, RdfFormat, Store

from kg.graph import queries
from kg.graph.queries import Term
from kg.graph.results import Table
from kg.graph.vocabulary import PREFIXES

# SPARQL has no square root.
FUNCTIONS: dict[NamedNode, Any] = {
    NamedNode("urn:toxkg:sqrt"): lambda number: Literal(math.sqrt(float(number.value)))
}


class Writer:
    """A store under construction, on disk or in memory. Threads may share it."""

    def __init__(self, folder: Path | None = None) -> None:
        self.store = Store(folder)
        self._scratch = folder and folder.parent

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.store.flush()
        del self.store  # The only way to close it.

    def load(self, *ntriples: bytes) -> None:
        """Add N-Triples that are known to be valid."""
        self.store.bulk_load(b"".join(ntriples), RdfFormat.N_TRIPLES, lenient=True)

    def derive(self, name: str, **values: Iterable[Term]) -> None:
        """Run one of the build's CONSTRUCT queries and add its triples."""
        triples = self._run(f"build/{name}", values)
        assert isinstance(triples, QueryTriples)
        # Through a file and the bulk loader: five times as fast as INSERT ... WHERE.
        with tempfile.TemporaryFile(dir=self._scratch) as file:
            triples.serialize(file, RdfFormat.N_TRIPLES)
            file.seek(0)
            self.store.bulk_load(file, RdfFormat.N_TRIPLES, lenient=True)

    def select(self, name: str, **values: Iterable[Term]) -> Table:
        """Run one of the build's SELECT queries."""
        solutions = self._run(f"build/{name}", values)
        assert isinstance(solutions, QuerySolutions)
        return Table.of(solutions)

    def lookup(self, name: str) -> list[dict[str, Any]]:
        """The rows of one of the queries that readers use too."""
        solutions = self._run(f"internal/{name}", {})
        assert isinstance(solutions, QuerySolutions)
        return Table.of(solutions).records()

    def _run(self, name: str, values: dict[str, Iterable[Term]]) -> object:
        sparql = queries.bind(queries.load(name).sparql, values)
        return self.store.query(sparql, prefixes=PREFIXES, custom_functions=FUNCTIONS)
