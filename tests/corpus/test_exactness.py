"""Any text and id come back unchanged."""

import csv
import io
import json

import pandas as pd
import polars as pl
import pyoxigraph as ox
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

import kg
from support.processes import toxkg

AWKWARD_IDS = ["007", "7", " 7 ", "1234567890123456789", "a/b c", "..", "NA", "1.0", "%2F", "é#?"]
AWKWARD_TEXTS = [
    "NA",
    "null",
    "0",
    "",
    ' "a", b ',
    "a\r\nb\rc\n",
    "👩‍👩‍👧",
    "\0\x07\x1b\u2028",
    "=1",
    "\\n",
]
AWKWARD = dict(zip(AWKWARD_IDS, AWKWARD_TEXTS, strict=True))
characters = st.characters(codec="utf-8") | st.sampled_from('",;\t\r\n\\ \ufeff')
ids = st.text(characters, min_size=1, max_size=12).filter(str.strip)
texts = st.text(characters, max_size=40)


def corpora(size):
    return st.dictionaries(ids, texts, min_size=size, max_size=2 * size).map(
        lambda posts: {"first": "Hello"} | posts
    )


def as_csv(posts, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([("id", "text"), *posts.items()])
    return text.getvalue()


@settings(max_examples=15)
@given(corpora(8))
@example(AWKWARD)
def test_through_reading(read, posts):
    records = [{"id": key, "text": text} for key, text in posts.items()]
    sources = [
        as_csv(posts),
        as_csv(posts, delimiter="\t").encode("utf-16"),
        json.dumps(records),
        "\n".join(json.dumps(each, ensure_ascii=False) for each in records),
        pl.DataFrame(records),
        pd.DataFrame(records),
    ]
    for source in sources:
        assert dict(read(source).posts["id", "text"].rows()) == posts


# A build is slow, so each of a few holds many posts, and a failure is not shrunk.
@settings(max_examples=2, phases=[Phase.generate])
@given(corpora(40))
def test_through_build_query_and_export(read, write, tmp_path_factory, posts):
    posts, folder = posts | AWKWARD, tmp_path_factory.mktemp("exact")
    graph = kg.build_graph(write(as_csv(posts)), folder / "graph")
    query = "SELECT ?id ?text { ?post a sioc:Post ; dcterms:identifier ?id ; sioc:content ?text }"
    assert dict(graph.sparql(query).rows()) == posts
    assert {key: graph.post(key)["text"] for key in posts} == posts
    printed = json.loads(toxkg("query", graph.path, query, "--format", "json").stdout)
    assert {row["id"]: row["text"] for row in printed} == posts

    for suffix in ("ttl", "jsonld"):
        graph.export(folder / f"export.{suffix}")
        store = ox.Store()
        store.load(path=folder / f"export.{suffix}")
        prefixes = {"sioc": "http://rdfs.org/sioc/ns#", "dcterms": "http://purl.org/dc/terms/"}
        assert {
            r["id"].value: r["text"].value for r in store.query(query, prefixes=prefixes)
        } == posts
    for suffix in ("csv", "xlsx"):
        graph.corrected(folder / f"corrected.{suffix}")
        assert dict(read(folder / f"corrected.{suffix}").posts["id", "text"].rows()) == posts
