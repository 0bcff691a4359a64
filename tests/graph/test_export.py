import pyoxigraph as ox
import pytest

import kg
from support.samples import EX

TK = "https://w3id.org/toxkg#"


def exported(graph, path, **options):
    graph.export(path, **options)
    return list(ox.parse(path=path))


def test_the_formats_hold_the_same_triples(mixed, tmp_path):
    nt, nq, ttl = (
        exported(mixed, tmp_path / f"out.{suffix}", inferred=True) for suffix in ("nt", "nq", "ttl")
    )
    assert len(nt) == len(set(nt)) > 1000
    assert set(nt) == set(nq) == set(ttl)


def test_inferred_links_become_triples_of_their_own(small, tmp_path):
    plain = set(exported(small, tmp_path / "plain.nt"))
    added = set(exported(small, tmp_path / "more.nt", inferred=True)) - plain
    assert {quad.predicate.value for quad in added} == {f"{TK}inferredConcept"}
    post = small.post(3)
    assert {quad.object.value for quad in added if quad.subject.value == post["iri"]} == {
        each["concept"] for each in post["concepts"]["inferred"]
    }


def test_other_peoples_ontologies_are_copied_only_when_asked(small, tmp_path):
    plain = exported(small, tmp_path / "plain.nt")
    assert any(quad.object == ox.NamedNode(f"{EX}polari") for quad in plain)
    text = (tmp_path / "plain.nt").read_text(encoding="utf-8")
    assert "belongs to its authors" not in text
    assert "secret slang" not in text
    assert str(small.path.parent) not in text

    whole = exported(small, tmp_path / "whole.nt", ontologies=True)
    assert len(whole) == small.sparql("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").item()
    assert all(quad.subject.value.startswith(EX) for quad in set(whole) - set(plain))


def test_an_unknown_suffix_leaves_the_file_alone(small, write):
    path = write("mine", "notes.txt")
    with pytest.raises(kg.ToxkgError, match="nt, nq, ttl"):
        small.export(path)
    assert path.read_text() == "mine"
