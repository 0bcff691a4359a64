"""A build's files as triples, so that a store carries all that lookups need."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from kg.errors import StoreError
from kg.graph.provenance import Origin, statements
from kg.graph.remote import layout
from kg.graph.remote.endpoint import Endpoint

PIECE_BYTES = 24_000  # In Base64, under the 32 KB that some stores allow a literal.


def file_triples(graph: str, build: Path, files: Iterable[Path]) -> Iterator[bytes]:
    """Lines of N-Triples that hold these files of a build."""
    for number, path in enumerate(files):
        subject, name = f"{graph}:{number}", path.relative_to(build).as_posix()
        about = statements(subject, {"dcterms:title": name})
        about += statements(subject, {"dcterms:identifier": Origin.of(path).sha256})
        yield from about.splitlines(keepends=True)
        with path.open("rb") as file:
            while piece := file.read(PIECE_BYTES):
                text = f"{file.tell():015} {base64.b64encode(piece).decode()}"
                yield statements(subject, {"rdf:value": text})


def fetch_files(endpoint: Endpoint, edition: str, place: Path) -> None:
    """Write an edition's files into a folder, as they lay in its build."""
    rows = endpoint.rows(layout.internal("published-files"), layout.files_graph(edition))
    pieces = sorted(tuple(term.value for term in row) for row in rows)
    damaged = StoreError(f"The files at {endpoint.shown} are damaged. Publish the graph again.")
    if not pieces:
        raise damaged
    for (name, sha256), own in groupby(pieces, lambda piece: piece[:2]):
        try:
            content = b"".join(base64.b64decode(piece[2].partition(" ")[2]) for piece in own)
        except ValueError as error:
            raise damaged from error
        path = (place / name).resolve()
        if hashlib.sha256(content).hexdigest() != sha256 or place.resolve() not in path.parents:
            raise damaged
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
