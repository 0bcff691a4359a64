"""Streaming a graph out as RDF."""

import gzip
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from pyoxigraph import Literal, Triple

from kg.errors import ToxkgError, listing
from kg.files import replacing
from kg.graph import folder
from kg.graph.reader import Reader
from kg.graph.results import rows_of
from kg.graph.syntaxes import SYNTAXES, write_triples

STANDARD_OUTPUT = Path("-")
OTHER_SUFFIXES = {"xml": "rdf", "owl": "rdf", "json": "jsonld"}
GZIP_LEVEL = 3  # Nearly as small as the default on RDF, and several times as fast.


def export(
    reader: Reader,
    path: Path,
    *,
    format: str | None,
    inferred: bool,
    spans: bool,
    text: bool,
    annotators: bool,
    ontologies: bool,
) -> None:
    """Write the graph to a file, which is gzipped if its name ends in `.gz`."""
    syntax = _choose_syntax(path, format)

    def parts() -> Iterator[Iterable[Triple]]:
        yield reader.construct(
            "export",
            base=[Literal(reader.base)],
            ontologies=[Literal(ontologies)],
            text=[Literal(text)],
            annotators=[Literal(annotators)],
        )
        if inferred:
            yield reader.construct("export-inferred")
        if spans:
            yield _spans(reader, quotes=text)

    with ExitStack() as files:
        file = (
            sys.stdout.buffer if path == STANDARD_OUTPUT else files.enter_context(replacing(path))
        )
        if path.suffix.lower() == ".gz":
            file = cast(IO[bytes], files.enter_context(gzip.GzipFile("", "wb", GZIP_LEVEL, file)))
        write_triples(parts(), file, syntax)


def _choose_syntax(path: Path, name: str | None) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix.lstrip(".")
    chosen = name or ("nt" if path == STANDARD_OUTPUT else OTHER_SUFFIXES.get(suffix, suffix))
    if chosen not in SYNTAXES:
        raise ToxkgError(
            f"Cannot tell which RDF format to write to {path}. "
            f"End the name with, or set the format to, one of: {listing(SYNTAXES)}."
        )
    return chosen


def _spans(reader: Reader, *, quotes: bool) -> Iterator[Triple]:
    from kg.linking.matcher import Matcher  # Polars, which other exports do without.
    from kg.linking.spans import annotations

    posts = ((str(iri), str(text)) for iri, text in rows_of(reader.run_internal("texts")))
    return annotations(Matcher.load(reader.build / folder.LEXICON), posts, quotes=quotes)
