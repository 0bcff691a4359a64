"""The groups of one build: the user's own, and the property that ranks each."""

from collections.abc import Iterable

from pyoxigraph import Literal, NamedNode

from kg.graph.provenance import Facts, node, statements
from kg.graph.vocabulary import expand

PROPERTIES = {
    "tk:weightProperty": "weight",
    "tk:scoreProperty": "score",
    "tk:categoryScoreProperty": "category-score",
    "tk:likelihoodProperty": "likelihood",
}


def own_groups(base: str, names: Iterable[str]) -> bytes:
    """Groups of the user's own, described as groups.ttl describes the five."""
    triples = []
    for name in names:
        facts: Facts = {
            "rdf:type": node("tk:Group"),
            "skos:notation": name,
            "skos:prefLabel": Literal(name.replace("_", " "), language="en"),
        }
        facts |= {key: NamedNode(f"{base}property/{name}/{end}") for key, end in PROPERTIES.items()}
        triples.append(statements(expand(f"group:{name}"), facts))
        triples += [
            statements(f"{base}property/{name}/{end}", {"rdf:type": node("owl:DatatypeProperty")})
            for end in PROPERTIES.values()
        ]
    return b"".join(triples)
