from functools import partial

import pytest

from kg.server import create_app
from support.mocks import web_server
from support.samples import EX


def client_of(graph):
    client = create_app(graph).test_client()
    client.open = partial(client.open, buffered=True)  # Which closes each result's file.
    return client


@pytest.fixture(scope="module")
def client(url):
    return client_of(url)


@pytest.fixture(scope="module")
def local_client(local):
    return client_of(local.path)


def test_pages_and_lookups(client, local_client, store):
    for path in ["/", "/audit", "/missed-targets", "/needs-context", "/post/thread/odd"]:
        page = client.get(path, headers={"Accept": "text/html"})
        assert page.status_code == 200, path
        assert store.endpoint not in page.text
    for path in ["/dataset", "/post/ccc/c1", "/post/thread/99"]:
        found, wanted = (
            each.get(path, headers={"Accept": "application/n-triples"}).text.splitlines()
            for each in (client, local_client)
        )
        assert sorted(line.split()[1] for line in found) == sorted(x.split()[1] for x in wanted)
    assert (
        client.get("/api/posts/3").json["concepts"]
        == local_client.get("/api/posts/3").json["concepts"]
    )
    count = {"query": "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"}
    found, wanted = (each.post("/sparql", data=count).json for each in (client, local_client))
    assert found == wanted


def test_the_guards_hold(client):
    with web_server() as (address, requests):
        for query, message in [
            (f"INSERT DATA {{ <{EX}a> <{EX}b> <{EX}c> }}", "read-only"),
            (f"SELECT * {{ SERVICE <{address}> {{ ?s ?p ?o }} }}", "SERVICE is refused"),
            (f"SELECT * FROM <{address}> {{ ?s ?p ?o }}", "other graphs"),
            ("SELECT * { GRAPH ?g { ?s ?p ?o } }", "other graphs"),
            ("DEFINE input:storage '' SELECT * { ?s ?p ?o }", "not valid SPARQL"),
            ("SELECT (<bif:length>('a') AS ?n) {}", "not supported"),
            ("SELECT (IF(true, 1, <bif:length> ('a')) AS ?n) {}", "does not define"),
            ("PREFIX xsd: <bif:> ASK { FILTER(true || 1<xsd:string(1)) }", "does not define"),
            (r"ASK { ?s ?p '\u0027' }", "may not spell ASCII"),
        ]:
            reply = client.post("/sparql", data={"query": query})
            assert (reply.status_code, message in reply.text) == (400, True), reply.text
        reply = client.get(
            "/sparql", query_string={"query": "ASK {}", "default-graph-uri": address}
        )
        assert reply.status_code == 400
    assert client.post("/sparql", data={"update": "CLEAR ALL"}).status_code == 403
    assert requests == []
