"""A finished graph, opened for queries."""

from collections.abc import Iterable, Mapping
from copy import copy
from itertools import islice
from pathlib import Path
from typing import Any

from pyoxigraph import Literal, QuerySolutions, QueryTriples, Store

from kg.errors import NotFoundError, ToxkgError, listing
from kg.graph import folder, guard, queries
from kg.graph.backend import Backend, Dataset, FolderBackend, open_backend
from kg.graph.queries import Argument, StoredQuery, Term
from kg.graph.results import Results, Table, columns_of
from kg.graph.vocabulary import IDENTITY_GROUPS

SHORTLIST_ROWS = 1_000  # The LIMIT in queries/build/shortlist-*.rq.


class Reader:
    """One build of a graph, in a folder or, given a URL as a string, in an external store."""

    def __init__(self, graph: Path | str) -> None:
        if isinstance(graph, Path):
            folder.refuse_url(graph)
        self._open(open_backend(graph))

    def _open(self, backend: Backend) -> None:
        self.backend = backend
        self._alone: dict[str, Reader] = {}
        try:
            self.base: str = self.select("base")[0]["base"]
            ranked = [row["group"] for row in self.select("ranked-groups")]
        except (OSError, RuntimeError, IndexError) as error:
            raise backend.damaged(error) from error
        self.groups = list(dict.fromkeys([*IDENTITY_GROUPS, *ranked]))

    @property
    def on_disk(self) -> FolderBackend:
        """The graph's folder, build and store. One that was opened at a URL is refused."""
        folder.refuse_url(self.backend.location)
        assert isinstance(self.backend, FolderBackend)
        return self.backend

    @property
    def build(self) -> Path:
        """The folder of the build's files."""
        return self.on_disk.build

    @property
    def store(self) -> Store:
        """The triples themselves."""
        return self.on_disk.store

    def close(self) -> None:
        """Let a later build delete this one's files."""
        self.backend.close()

    def of_corpus(self, name: Argument | None) -> "Reader":
        """The graph as it would be with one of its corpora alone; with no name, all of it."""
        if not name:
            return self
        name, names = str(name), [row["corpus"] for row in self.table("corpora").records()]
        if name not in names:
            raise NotFoundError(f"The graph has no corpus {name[:80]!r}. It has: {listing(names)}.")
        if len(names) > 1 and name not in self._alone:
            alone = copy(self)
            alone._open(self.backend.of_corpus(name))
            self._alone[name] = alone
        return self._alone.get(name, self)

    def holds_post(self, corpus: str, post_id: str) -> bool:
        """Whether the graph has this post."""
        return any(
            row["corpus"] == corpus for row in self.select("find-post", id=[Literal(post_id)])
        )

    def run(
        self, sparql: str, dataset: Dataset | None = None, *, first: int | None = None
    ) -> Results:
        """Run a user's own SPARQL, with our prefixes declared.

        `dataset` is the IRIs of the default and the named graphs, in place of the query's own.
        With `first`, rows after that many may be left out.
        """
        guard.check(sparql, self.base)
        return self.backend.query_for_user(sparql, self.base, dataset, first)

    def run_stored(
        self, query: StoredQuery, arguments: Mapping[str, Argument], *, first: int | None = None
    ) -> Results:
        """Run a stored query. With `first`, rows after that many may be left out.

        Every query takes the argument `corpus`.
        """
        if first is not None and first < 1:
            raise ToxkgError(f"The limit is {first}. Give 1 or more.")
        if "corpus" in arguments:
            others = {name: value for name, value in arguments.items() if name != "corpus"}
            alone = self.of_corpus(arguments["corpus"])
            if query.name == "missed-share" and alone is not self:
                raise ToxkgError("A sample is drawn from the whole graph. Leave out corpus.")
            return alone.run_stored(query, others, first=first)
        sparql = query.bind(arguments, self.groups)
        if query.shortlist and first is not None and first <= SHORTLIST_ROWS:
            variables, rows = self._shortlist(query, arguments, first)
            if len(rows) == first:
                sparql = queries.restrict(sparql, variables, rows)
        return self.backend.query(sparql, first)

    def head(self, name: str, **arguments: Argument) -> Table:
        """The rows of a queue that are on its shortlist, however few that is."""
        query = queries.stored_query(name)
        keys = self._shortlist(query, arguments, SHORTLIST_ROWS)
        return Table.of(
            self.backend.query(queries.restrict(query.bind(arguments, self.groups), *keys))
        )

    def _shortlist(
        self, query: StoredQuery, arguments: Mapping[str, Argument], first: int
    ) -> tuple[list[str], list[list[Term]]]:
        keys = self.backend.query(queries.load(query.shortlist).bind(arguments, self.groups))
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
        return self.backend.query(sparql)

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
