"""A finished graph, opened for queries."""

import weakref
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

from pyoxigraph import QuerySolutions, Store

from kg.errors import ToxkgError
from kg.graph import folder, guard, queries
from kg.graph.queries import Argument, StoredQuery, Term
from kg.graph.results import Results, Table
from kg.graph.vocabulary import PREFIXES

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

    def run(self, sparql: str) -> Results:
        """Run a user's own SPARQL, with our prefixes declared."""
        guard.check(sparql)
        return self.store.query(sparql, prefixes=PREFIXES)

    def run_stored(
        self, query: StoredQuery, arguments: Mapping[str, Argument], *, first: int | None = None
    ) -> Results:
        """Run a stored query. With `first`, rows after that many may be left out."""
        if first is not None and first < 1:
            raise ToxkgError(f"The limit is {first}. Give 1 or more.")
        sparql = query.bind(arguments)
        if query.shortlist and first is not None and first <= SHORTLIST_ROWS:
            keys = self.store.query(queries.load(query.shortlist).bind(arguments))
            assert isinstance(keys, QuerySolutions)
            variables = [variable.value for variable in keys.variables]
            rows = [list(row) for row in islice(keys, first)]
            if len(rows) == first:
                sparql = queries.restrict(sparql, variables, rows)
        return self.store.query(sparql)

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
