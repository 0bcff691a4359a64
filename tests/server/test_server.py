import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from SPARQLWrapper import JSON, POST, SPARQLWrapper

from kg.graph.queries import stored_query
from support import samples
from support.mocks import web_server
from support.processes import serving

RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


@pytest.fixture(scope="module")
def server(mixed):
    with serving(mixed.path, "--timeout", 2, "--max-result", 5) as running:
        yield running


def select(server, sparql, method="GET"):
    client = SPARQLWrapper(f"{server.url}/sparql", returnFormat=JSON)
    client.setMethod(method)
    client.setQuery(sparql)
    with client.query().response as response:
        rows = json.load(response)["results"]["bindings"]
    return [{name: term["value"] for name, term in row.items()} for row in rows]


def test_sparqlwrapper_gets_links_scores_and_predictions(server, mixed):
    [row] = select(
        server,
        """SELECT * {
          ?post dcterms:identifier "5" ; tk:mentions ?link ; tk:genderScore ?score ;
            tk:predictedSensitivity ?prediction ; tk:predictedBy/dcterms:title ?model
        }""",
    )
    post = mixed.post(5)
    assert row["link"] == "https://w3id.org/toxkg/term/woman"
    assert float(row["score"]) == post["scores"]["by_group"]["gender"]
    assert float(row["prediction"]) == post["sensitivity"]["predicted"]
    assert row["model"] == post["sensitivity"]["model"]


def test_a_stored_querys_text_runs_as_it_stands(server, mixed):
    rows = select(server, stored_query("paper-scores").sparql, POST)
    expected = mixed.query("paper-scores")["id", "score"].rows()
    assert [(row["id"], float(row["score"])) for row in rows] == expected


def test_a_post(server, mixed):
    for key in ("3", "a/b c", "0_gab"):
        assert server.request(f"/api/posts/{quote(key, safe='')}").json() == mixed.post(key)
    assert server.request("/api/posts/nothing").status == 404
    assert server.request("/api/posts/1").status == 409
    assert server.request("/api/posts/1?corpus=ccc").json()["text"] == "You clown."


def test_updates_are_refused(server):
    drop = server.request(
        "/sparql", data=b"DROP ALL", headers={"Content-Type": "application/sparql-update"}
    )
    assert (drop.status, server.sparql("DROP ALL").status) == (403, 400)
    assert server.sparql("ASK { ?post a sioc:Post }").json()["boolean"] is True


def test_service_is_refused(server):
    with web_server() as (url, requests):
        reply = server.sparql(f"SELECT * {{ SERVICE <{url}> {{ ?s ?p ?o }} }}")
    assert (reply.status, requests) == (400, [])
    assert "SERVICE" in reply.error


def test_a_runaway_query_is_stopped_and_disturbs_no_one(server):
    with ThreadPoolExecutor() as threads:
        runaway = threads.submit(server.sparql, RUNAWAY)
        assert server.request("/api/posts/3").status == 200
        assert server.sparql("ASK {}").status == 200
    assert runaway.result().status == 504
    assert "--timeout" in runaway.result().error


def test_a_query_that_crashes_the_engine_gets_an_error(server):
    assert server.sparql("ASK { FILTER(" + "!" * 300_000 + "true) }").status == 400
    assert server.sparql("ASK {}").status == 200


def test_a_result_over_the_limit_is_an_error_and_not_a_part(server):
    reply = server.sparql("SELECT * { ?a ?b ?c . ?d ?e ?f }")
    assert reply.status == 413
    assert "--max-result" in reply.error


def test_another_host_name_is_refused(server):
    assert server.request("/api/posts/3", headers={"Host": "example.org"}).status == 400
    assert server.request("/api/posts/3", headers={"Host": "localhost:1"}).status == 200


def test_a_rebuilt_graph_is_served(build):
    with serving(build(samples.THREAD).path) as server:
        assert server.sparql('ASK { ?s ?p "New" }').json()["boolean"] is False
        build("id,text\n1,New\n")
        assert server.sparql('ASK { ?s ?p "New" }').json()["boolean"] is True
        assert server.request("/api/posts/1").json()["text"] == "New"
