"""A published graph, read through its store's SPARQL endpoint."""

import re
import shutil
import tempfile
import weakref
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self

from kg.errors import StoreError, ToxkgError, listing
from kg.graph import guard
from kg.graph.backend import Dataset
from kg.graph.remote import forms, layout
from kg.graph.remote.connection import query_url
from kg.graph.remote.endpoint import Endpoint
from kg.graph.remote.files import fetch_files
from kg.graph.remote.text import Query
from kg.graph.results import Results

MOST_SORTED_ROWS = 10_000  # Virtuoso refuses ORDER BY with a higher LIMIT.
# Some stores undo these before they parse, and would see keywords where the guard saw a string.
ESCAPED_ASCII = re.compile(r"\\(u00|U000000)[0-7][0-9A-Fa-f]")


class EndpointBackend:
    """One edition of a publication. Once that is replaced, its queries fail."""

    def __init__(self, url: str) -> None:
        self._endpoint = Endpoint(query_url(url))
        record = _choose(self._endpoint, url.partition("#")[2])
        assert record.edition
        self._record, self._edition = record.iri, record.edition
        self._graph = record.edition
        self.location = f"{self._endpoint.url}#{record.name}"

    @cached_property
    def build(self) -> Path:
        place = Path(tempfile.mkdtemp(prefix="toxkg-"))
        weakref.finalize(self, shutil.rmtree, place, ignore_errors=True)
        try:
            fetch_files(self._endpoint, self._edition, place)
        finally:
            self._require_latest()
        return place

    def query(self, sparql: str, first: int | None = None) -> Results:
        query = Query.of(sparql).without_lateral()
        if first is not None and first <= MOST_SORTED_ROWS:
            query = query.limited(first)
        return self._answer(query, first)

    def query_for_user(self, sparql: str, base: str, dataset: Dataset | None) -> Results:
        query = Query.of(sparql, base)
        if ESCAPED_ASCII.search(sparql):
            raise guard.QueryError(
                r"A query for an external store may not spell ASCII as \u00XX. "
                "Write the character itself."
            )
        guard.check(str(query), base)  # What is sent, as well as what was written.
        if dataset or guard.uses_keyword(str(query), base, "from", "graph"):
            raise guard.QueryError(
                "The store's other graphs are not part of this one. "
                "Leave out FROM, GRAPH and any graph parameter."
            )
        return self._answer(query)

    def _answer(self, query: Query, first: int | None = None) -> Results:
        results = forms.answer(self._endpoint, self._graph, query, first)
        # An edition is deleted only after it is replaced, so this proves that it was all there.
        self._require_latest()
        return results

    def _require_latest(self) -> None:
        if not self.is_latest():
            raise StoreError(
                f"The graph at {self._endpoint.shown} was replaced or removed after it was opened. "
                "Open it again."
            )

    def of_corpus(self, name: str) -> Self:
        alone = copy(self)
        alone._graph = layout.corpus_graph(self._edition, name)
        return alone

    def is_latest(self) -> bool:
        named = f"<{self._record}> dcterms:hasVersion <{self._edition}>"
        return self._endpoint.ask(Query.of(f"ASK {{ {named} }}"), self._record)

    def damaged(self, cause: Exception) -> ToxkgError:
        return StoreError(f"Part of the graph at {self._endpoint.shown} is gone. Publish it again.")

    def close(self) -> None:
        """Nothing is held open. Any fetched files go when this object does."""


def _choose(endpoint: Endpoint, name: str) -> layout.Record:
    url, records = endpoint.shown, layout.read_records(endpoint)
    if not records:
        raise ToxkgError(f"{url} holds no toxkg graph. Put one there with: toxkg publish GRAPH URL")
    names = [name] if name else [n for n, each in records.items() if each.edition] or [*records][:1]
    if len(names) > 1 or names[0] not in records:
        problem = f"has no graph {name[:80]!r}" if name else "holds several toxkg graphs"
        choices = listing(f"#{each}" for each in records)
        raise ToxkgError(f"{url} {problem}. End the URL with one of: {choices}.")
    record = records[names[0]]
    record.check_format(url)
    if not record.edition:
        raise ToxkgError(
            f"The publication of {url}#{record.name} has not finished. "
            "Wait for it, or run toxkg publish again."
        )
    return record
