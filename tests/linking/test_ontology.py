import pyoxigraph as ox
import pytest

import kg
from support import samples
from support.mocks import web_server

OBO = "http://purl.obolibrary.org/obo/"
XML = """<?xml version="1.0"?>{doctype}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#">
{body}
</rdf:RDF>"""
SKOS = """@prefix : <http://example.org/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:top a skos:Concept ; skos:prefLabel "Oben"@de, "Top"@en-GB ; skos:narrower :middle .
:middle a skos:Concept ; skos:prefLabel "Middle" ; skos:broader :low .
:low a skos:Concept ; skos:prefLabel "Low" ; skos:altLabel "Lowly" ; skos:broader :middle .
"""


@pytest.fixture
def paper(build, write):
    def paper(text, *ontologies):
        files = [write(each, "o.owl") if isinstance(each, str) else each for each in ontologies]
        return build(f"id,text\n1,{text}\n", ontologies=files, method="paper")

    return paper


def links(graph):
    return dict(graph.query("post-concepts", id=1)["label", "link"].rows())


def test_an_individual_has_its_direct_types_or_its_whole_ancestry(paper, small):
    assert links(paper("Polari", samples.ONTOLOGY)) == {
        "Polari": "asserted",
        "secret slang": "inferred",
    }
    assert "entity" in small.query("post-concepts", id=3)["label"]


def test_skos_with_a_cycle_and_several_languages(paper):
    graph = paper("lowly Oben", SKOS)
    assert links(graph) == {"Low": "asserted", "Middle": "inferred", "Top": "inferred"}
    assert graph.mentions("lowly")[0].kind == "alternate name"


def test_bad_iris_and_language_tags_are_repaired(paper, tmp_path):
    body = """<owl:Class rdf:about="http://example.org/a b|c">
      <rdfs:label xml:lang="en">enby</rdfs:label><rdfs:label xml:lang="e">other</rdfs:label>
      <rdfs:subClassOf><owl:Restriction/></rdfs:subClassOf></owl:Class>"""
    graph = paper("enby other", XML.format(doctype="", body=body))
    assert graph.query("post-concepts", id=1)["concept"].item() == "http://example.org/a%20b%7Cc"
    assert not graph.mentions("other")
    graph.export(tmp_path / "out.nt", ontologies=True)
    assert list(ox.parse(path=tmp_path / "out.nt"))


def test_a_cycle_of_classes_with_hopeless_iris_builds_and_exports(paper, tmp_path):
    body = "".join(
        f"""<owl:Class rdf:about="http://example.org:{name}/"><rdfs:label>{name}</rdfs:label>
        <rdfs:subClassOf rdf:resource="http://example.org:{above}/"/></owl:Class>"""
        for name, above in [("enby", "gender"), ("gender", "enby")]
    )
    graph = paper("enby", XML.format(doctype="", body=body))
    assert links(graph) == {"enby": "asserted", "gender": "inferred"}
    graph.export(tmp_path / "out.ttl", ontologies=True, inferred=True)
    subjects = {quad.subject.value for quad in ox.parse(path=tmp_path / "out.ttl")}
    assert "urn:x-invalid-iri:http%3A%2F%2Fexample.org%3Aenby%2F" in subjects


def test_imports_are_not_followed(paper):
    with web_server() as (url, requests):
        body = f'<owl:Ontology rdf:about=""><owl:imports rdf:resource="{url}/o"/></owl:Ontology>'
        graph = paper("enby", XML.format(doctype="", body=body))
    assert requests == []
    assert "No post names a concept" in graph.gaps()[0]


BOMB = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "ha"}">' for n in range(10))
PADDED_BOMB = BOMB.replace(" e", " \u00a0e")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("name,definition\n", "not valid Turtle.*line 1"),
        (XML.format(doctype="", body="<owl:Class/>")[:-5], "ends before"),
        (XML.format(doctype=f"<!DOCTYPE rdf:RDF [{BOMB}]>", body=""), "expands past the limit"),
        (XML.format(doctype=f"<!DOCTYPE r [{PADDED_BOMB}]>", body=""), "not plain text"),
        (
            XML.format(doctype='<!DOCTYPE r [<!ENTITY x SYSTEM "o.owl">]>', body=""),
            "not plain text",
        ),
        (
            XML.format(doctype=f'<!DOCTYPE r [<!ENTITY x "{"a" * 2000}">]>', body="&x;" * 100_001),
            "200 MB in all",
        ),
        ("<a:a> <a:p> " + "<<( <a:a> <a:p> " * 9999 + "1" + " )>>" * 9999 + ".", "triple terms"),
    ],
    ids=["empty", "not RDF", "cut short", "entity bomb", "padded bomb", "external", "wide", "deep"],
)
def test_a_bad_ontology_is_explained(paper, content, message):
    with pytest.raises(kg.ToxkgError, match=rf"o\.owl.*{message}"):
        paper("text", content)


def test_the_quirks_of_gsso(paper, data):
    graph = paper(
        "pansies and asexuality",
        data / "gsso" / "gsso-2.0.11-excerpts.owl",
        data / "gsso" / "gsso-2.0.10-bad-language-tag.owl",
    )
    assert links(graph) == {
        "pansy": "asserted",
        "asexuality": "asserted",
        "GSSO_003213": "inferred",
    }
    found = graph.mentions("sex organs, arse bandits, A, 69, kønsorgan, short name, GSSO_001589")
    assert [(m.concept.removeprefix(OBO), m.name, m.kind) for m in found] == [
        ("UBERON_0003133", "sex organs", "replaces"),
        ("GSSO_004966", "arse-bandits", "related synonym"),
        ("GSSO_000699", "A", "short name"),
    ]
    assert "2.0.11" in graph.query("sources")["version"]


def test_homosaurus(paper, data):
    graph = paper("Homomonuments", data / "homosaurus" / "homosaurus-3.3.ttl")
    assert links(graph)["LGBTQ+ monuments"] == "asserted"


def test_homosaurus_matches_singulars_in_the_default_method(build, data):
    graph = build("text\nHello\n", ontologies=data / "homosaurus" / "homosaurus-3.3.ttl")
    found = graph.mentions("John is single, a lesbian and a drag king")
    assert [(m.start, m.end, m.name) for m in found if "homosaurus" in m.concept] == [
        (18, 25, "Lesbians"),
        (32, 41, "Drag kings"),
    ]
