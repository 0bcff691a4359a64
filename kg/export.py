"""Streaming a graph out as RDF."""

import gzip
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from pyoxigraph import Triple

from kg.errors import ToxkgError, listing
from kg.files import STANDARD_OUTPUT, replacing
from kg.graph import folder
from kg.graph.provenance import node
from kg.graph.reader import Reader
from kg.graph.results import rows_of
from kg.graph.syntaxes import SYNTAXES, write_triples
from kg.graph.vocabulary import HOME, PREFIXES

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
        yield _stored(reader, text=text, annotators=annotators, ontologies=ontologies)
        if inferred:
            yield reader.construct("export-inferred")
        if spans:
            yield _spans(reader, quotes=text)

    with ExitStack() as files:
        file = files.enter_context(replacing(path))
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


def _stored(reader: Reader, *, text: bool, annotators: bool, ontologies: bool) -> Iterator[Triple]:
    """The store's triples, less what is left out. A CONSTRUCT takes twice as long."""
    hidden = {node("sioc:content"), node("tk:word")} if not text else set()
    hidden |= {node("prov:wasAttributedTo")} if not annotators else set()
    hidden |= {node("tk:gloss")} if not (text and ontologies) else set()  # It quotes both.
    ours, people = (reader.base, HOME), f"{reader.base}annotator/"
    for quad in reader.store:
        triple = quad.triple
        subject = triple.subject.value
        if not (ontologies or subject.startswith(ours) or _is_our_finding(triple)):
            continue
        if hidden and (
            triple.predicate in hidden or (not annotators and subject.startswith(people))
        ):
            continue
        yield triple


def _is_our_finding(triple: Triple) -> bool:
    """Other people's concepts keep our measurements, but not copies of their names or hierarchy."""
    if triple.predicate.value.startswith(PREFIXES["tk"]):
        return triple.predicate not in (node("tk:label"), node("tk:implies"))
    return triple.object in (node("tk:Category"), node("tk:CommonConcept"))


def _spans(reader: Reader, *, quotes: bool) -> Iterator[Triple]:
    from kg.linking.matcher import Matcher  # Polars, which other exports do without.
    from kg.linking.spans import annotations

    posts = ((str(iri), str(text)) for iri, text in rows_of(reader.run_internal("texts")))
    return annotations(Matcher.load(reader.build / folder.LEXICON), posts, quotes=quotes)
