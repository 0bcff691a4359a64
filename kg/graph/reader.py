"""A finished graph, opened for queries."""

import weakref
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from pyoxigraph import NamedNode, QuerySolutions, QueryTriples, Store

from kg.errors import ToxkgError
from kg.graph import folder, guard, queries
from kg.graph.queries import Argument, StoredQuery, Term
from kg.graph.results import Results, Table, columns_of
from kg.graph.vocabulary import IDENTITY_GROUPS, PREFIXES

SHORTLIST_ROWS = 1_000  # The LIMIT in queries/build/shortlist-*.rq.


class Reader:
    """One build of a graph. It stays the same, and on disk, even if the graph is rebuilt."""

    def __init__(self, graph: Path) -> None:
        self.build, hold = folder.hold_current_build(graph)
        self.close = weakref.finalize(self, hold.close)
        try:
            self.store = Store.read_only(str(self.build / folder.STORE))
        except (OSError, RuntimeError) as error:
            raise ToxkgError(f"{graph} is damaged ({error}). Build it again.") from error
        self.base: str = self.select("base")[0]["base"]
        ranked = [row["group"] for row in self.select("ranked-groups")]
        self.groups = list(dict.fromkeys([*IDENTITY_GROUPS, *ranked]))

    def run(self, sparql: str, dataset: tuple[list[str], list[str]] | None = None) -> Results:
        """Run a user's own SPARQL, with our prefixes declared.

        `dataset` is the IRIs of the default and the named graphs, in place of the query's own.
        """
        guard.check(sparql, self.base)
        try:
            default, named = (
                ([*map(NamedNode, iris)] for iris in dataset) if dataset else [None] * 2
            )
        except ValueError as error:
            raise guard.QueryError(f"A graph's name is not an IRI: {error}.") from error
        return self.store.query(
            sparql,
            base_iri=self.base,
            prefixes=PREFIXES,
            default_graph=default,  # type: ignore[arg-type]
            named_graphs=named,  # type: ignore[arg-type]
        )

    def run_stored(
        self, query: StoredQuery, arguments: Mapping[str, Argument], *, first: int | None = None
    ) -> Results:
        """Run a stored query. With `first`, rows after that many may be left out."""
        if first is not None and first < 1:
            raise ToxkgError(f"The limit is {first}. Give 1 or more.")
        sparql = query.bind(arguments, self.groups)
        if query.shortlist and first is not None and first <= SHORTLIST_ROWS:
            variables, rows = self._shortlist(query, arguments, first)
            if len(rows) == first:
                sparql = queries.restrict(sparql, variables, rows)
        return self.store.query(sparql)

    def head(self, name: str, **arguments: Argument) -> Table:
        """The rows of a queue that are on its shortlist, however few that is."""
        query = queries.stored_query(name)
        keys = self._shortlist(query, arguments, SHORTLIST_ROWS)
        return Table.of(
            self.store.query(queries.restrict(query.bind(arguments, self.groups), *keys))
        )

    def _shortlist(
        self, query: StoredQuery, arguments: Mapping[str, Argument], first: int
    ) -> tuple[list[str], list[list[Term]]]:
        keys = self.store.query(queries.load(query.shortlist).bind(arguments, self.groups))
        assert isinstance(keys, QuerySolutions)
        return columns_of(keys), [list(row) for row in islice(keys, first)]

    def select(self, name: str, **values: Iterable[Term]) -> list[dict[str, Any]]:
        """The rows of one of the queries behind lookups."""
        return Table.of(self.run_internal(name, **values)).records()

    def construct(self, name: str, **values: Iterable[Term]) -> QueryTriples:
        """The triples of one of the queries behind lookups and exports."""
        triples = self.run_internal(name, **values)
        assert isinstance(triples, QueryTriples)
        return triples

    def run_internal(self, name: str, **values: Iterable[Term]) -> Results:
        """Run one of the queries behind lookups and exports."""
        sparql = queries.bind(queries.load(f"internal/{name}").sparql, values)
        return self.store.query(sparql, prefixes=PREFIXES)

    def table(
        self,
        name: str,
        arguments: Mapping[str, Argument] | None = None,
        *,
        limit: int | None = None,
    ) -> Table:
        """The first `limit` rows of a stored query, or all of them."""
        results = self.run_stored(queries.stored_query(name), arguments or {}, first=limit)
        return Table.of(results, limit=limit)
