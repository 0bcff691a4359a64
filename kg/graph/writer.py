"""Filling a store: loading triples, and deriving more from them in SPARQL."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import polars as pl
from pyoxigraph import QueryResultsFormat, QuerySolutions, QueryTriples, RdfFormat, Store

from kg.graph import queries
from kg.graph.functions import FUNCTIONS, NAMESPACE
from kg.graph.queries import Term
from kg.graph.results import Table
from kg.graph.vocabulary import PREFIXES

FEWEST_BULK_BYTES = 1_000_000
LOAD_BYTES = 100_000_000


class Writer:
    """A store under construction, on disk or in memory. Threads may share it."""

    def __init__(self, folder: Path | None = None) -> None:
        self.store = Store(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.store.flush()
        del self.store  # The only way to close it.

    def load(self, *ntriples: bytes) -> None:
        """Add N-Triples that are known to be valid.

        Each bulk load makes the store merge its files again, so a few triples go in the usual way.
        """
        if data := b"".join(ntriples):
            load = self.store.load if len(data) < FEWEST_BULK_BYTES else self.store.bulk_load
            load(data, RdfFormat.N_TRIPLES, lenient=True)

    def load_all(self, batches: Iterable[bytes]) -> None:
        """Add N-Triples as they are made, in loads that are large but do not fill the memory."""
        waiting: list[bytes] = []
        for batch in batches:
            waiting.append(batch)
            if sum(map(len, waiting)) >= LOAD_BYTES:
                data, waiting = b"".join(waiting), []
                self.load(data)
        self.load(*waiting)

    def construct(self, name: str, **values: Iterable[Term]) -> bytes:
        """The N-Triples of one of the build's CONSTRUCT queries."""
        triples = self._run(f"build/{name}", values)
        assert isinstance(triples, QueryTriples)
        return triples.serialize(format=RdfFormat.N_TRIPLES) or b""

    def derive(self, name: str, **values: Iterable[Term]) -> None:
        """Run such a query and add its triples: five times as fast as INSERT ... WHERE."""
        self.load(self.construct(name, **values))

    def select(self, name: str, **values: Iterable[Term]) -> Table:
        """Run one of the build's SELECT queries."""
        solutions = self._run(f"build/{name}", values)
        assert isinstance(solutions, QuerySolutions)
        return Table.of(solutions)

    def iris(self, name: str) -> pl.DataFrame:
        """`select` for many rows of IRIs or numbers, which come as text without passing Python."""
        solutions = self._run(f"build/{name}", {})
        assert isinstance(solutions, QuerySolutions)
        table = solutions.serialize(format=QueryResultsFormat.CSV) or b""
        return pl.read_csv(table, infer_schema=False)

    def lookup(self, name: str) -> list[dict[str, Any]]:
        """The rows of one of the queries that readers use too."""
        solutions = self._run(f"internal/{name}", {})
        assert isinstance(solutions, QuerySolutions)
        return Table.of(solutions).records()

    def _run(self, name: str, values: dict[str, Iterable[Term]]) -> object:
        sparql = queries.bind(queries.load(name).sparql, values)
        return self.store.query(
            sparql, prefixes=PREFIXES | {"fn": NAMESPACE}, custom_functions=FUNCTIONS
        )
