"""Streaming a graph out as RDF."""

from itertools import chain
from pathlib import Path
from typing import IO

from pyoxigraph import NamedNode, QueryTriples, RdfFormat, serialize

from kg.errors import ToxkgError, listing
from kg.graph.folder import POINTER
from kg.graph.reader import Reader
from kg.graph.vocabulary import PREFIXES, expand

FORMATS = {"nt": RdfFormat.N_TRIPLES, "nq": RdfFormat.N_QUADS, "ttl": RdfFormat.TURTLE}


def choose_format(path: Path, name: str | None) -> RdfFormat:
    """The format that is named, or else the one that the file's suffix stands for."""
    if path.name == POINTER:
        raise ToxkgError(f"{path} is what makes a folder a graph. Choose another name.")
    chosen = (name or path.suffix).lower().lstrip(".")
    if chosen not in FORMATS:
        raise ToxkgError(
            f"Cannot tell which RDF format to write to {path}. "
            f"End the name with, or set the format to, one of: {listing(FORMATS)}."
        )
    return FORMATS[chosen]


def export(
    reader: Reader, file: IO[bytes], syntax: RdfFormat, *, inferred: bool, ontologies: bool
) -> None:
    """Write the graph, with its inferred links and other people's ontologies if asked."""
    if ontologies:
        parts = [reader.store.query("CONSTRUCT WHERE { ?subject ?property ?value }")]
    else:
        space = reader.store.quads_for_pattern(None, NamedNode(expand("void:uriSpace")), None)
        parts = [reader.run_internal("export", base=[next(space).object])]  # type: ignore[list-item]
    if inferred:
        parts.append(reader.run_internal("export-inferred"))
    streams = [part for part in parts if isinstance(part, QueryTriples)]
    if syntax == RdfFormat.TURTLE:
        serialize(chain(*streams), file, syntax, prefixes=PREFIXES)
    else:
        for stream in streams:
            stream.serialize(file, syntax)
