"""The IRIs that toxkg uses and mints."""

from pathlib import Path
from urllib.parse import quote

from kg import ontology

HOME = "https://w3id.org/toxkg"
DEFAULT_BASE = f"{HOME}/data/"
ONTOLOGY_FOLDER = Path(ontology.__file__).parent
CORE_FILES = sorted((ONTOLOGY_FOLDER / "terms").glob("*.ttl"))

PREFIXES = {
    "tk": f"{HOME}#",
    "group": f"{HOME}/group/",
    "identity": f"{HOME}/identity/",
    "term": f"{HOME}/term/",
    "dcterms": "http://purl.org/dc/terms/",
    "obo": "http://purl.obolibrary.org/obo/",
    "oboInOwl": "http://www.geneontology.org/formats/oboInOwl#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "sioc": "http://rdfs.org/sioc/ns#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "void": "http://rdfs.org/ns/void#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}

IDENTITY_GROUPS = ("gender", "sexual_orientation", "religion", "race", "disability")


def expand(name: str) -> str:
    """The IRI of a prefixed name.

    >>> expand("tk:mentions")
    'https://w3id.org/toxkg#mentions'
    """
    prefix, local = name.split(":", 1)
    return PREFIXES[prefix] + local


def segment(text: str) -> str:
    """Any text as one segment of an IRI's path.

    >>> segment("a/b c"), segment("..")
    ('a%2Fb%20c', '~..')
    """
    escaped = quote(text, safe="").replace("~", "%7E")
    # Browsers and RDF parsers resolve "." and ".." away, even when percent-encoded.
    return f"~{escaped}" if escaped in (".", "..") else escaped
