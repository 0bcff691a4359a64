"""OWL, SKOS and OBO files as valid triples. Imports are never followed."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, Triple, parse, serialize

from kg.errors import ToxkgError
from kg.graph.vocabulary import segment
from kg.linking import obo

MAX_ENTITY_BYTES = 2_000
# An XML declaration, comment or element, as opposed to the <IRI> that may open a Turtle file.
XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!|[\w:.-]+\s)")


def read_ontology(path: Path) -> bytes:
    """An RDF/XML, Turtle or OBO file as N-Triples, with bad IRIs and language tags repaired."""
    data = path.read_bytes()
    syntax = RdfFormat.RDF_XML if XML_START.match(data) else RdfFormat.TURTLE
    if syntax == RdfFormat.RDF_XML:
        _check_xml(path, data)
    elif obo.is_obo(path, data):
        data, syntax = obo.as_ntriples(path, data), RdfFormat.N_TRIPLES
    data = data.removeprefix(b"\xef\xbb\xbf")
    # Not the file's own address, which would put a local path into the graph.
    base = f"file:///{segment(path.name)}"

    def triples(*, lenient: bool) -> Iterator[Quad]:
        return parse(data, syntax, base_iri=base, rename_blank_nodes=True, lenient=lenient)

    try:
        try:
            ntriples = serialize(triples(lenient=False), format=RdfFormat.N_TRIPLES)
        except SyntaxError:
            repaired = filter(None, map(_repair, triples(lenient=True)))
            ntriples = serialize(repaired, format=RdfFormat.N_TRIPLES)
    except SyntaxError as error:
        raise ToxkgError(
            f"{path} is not valid {syntax.name}: {' '.join(error.msg.split())[:300]}. "
            "Give an ontology as RDF/XML, Turtle or OBO, in UTF-8."
        ) from error
    if not ntriples:
        raise ToxkgError(f"{path} is empty of triples. Fetch or save it again.")
    return ntriples


def _check_xml(path: Path, data: bytes) -> None:
    """Refuse what the parser lets through: entities that explode, and a file cut short."""
    sizes: dict[bytes, int] = {}
    for name, _, value in re.findall(rb"""<!ENTITY\s*%?\s*(\S+)\s+(["'])(.*?)\2""", data, re.S):
        nested = re.findall(rb"&([^;&]+);", value)
        sizes[name] = len(value) + sum(sizes.get(other, 0) for other in nested)
        if sizes[name] > MAX_ENTITY_BYTES:
            raise ToxkgError(
                f"{path}: the XML entity {name.decode(errors='replace')!r} expands past the limit "
                f"of {MAX_ENTITY_BYTES:,} bytes. Write its text out, or save the file as Turtle."
            )
    if re.search(rb"<(\w+:)?RDF\b", data) and not re.search(rb"(</(\w+:)?RDF\s*>)", data[-4096:]):
        raise ToxkgError(f"{path} ends before its closing </rdf:RDF>. Fetch or save it again.")


def _repair(quad: Quad) -> Triple | None:
    try:
        return Triple(*map(_valid, quad.triple))  # type: ignore[arg-type]
    except ValueError:
        return None


def _valid(term: object) -> object:
    if isinstance(term, NamedNode):
        try:
            return NamedNode(term.value)
        except ValueError:
            address, mark, fragment = re.sub("%(?![0-9A-Fa-f]{2})", "%25", term.value).partition(
                "#"
            )
            kept = "%/:?@!$&'()*+,;="
            return NamedNode(quote(address, kept) + mark + quote(fragment, kept))
    if isinstance(term, Literal) and term.language:
        try:
            return Literal(term.value, language=term.language.replace("_", "-"))
        except ValueError:
            return Literal(term.value, language="und")
    if isinstance(term, Literal):
        return Literal(term.value, datatype=_valid(term.datatype))  # type: ignore[arg-type]
    return term
