"""Time a running server's lookups, pages and SPARQL, the last beside Oxigraph's own server.

    python benchmarks/serve.py GRAPH

Needs the `benchmarks` extra. Both servers listen on loopback only.
"""

import argparse
import http.client
import json
import random
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode

import kg
from kg.graph.vocabulary import PREFIXES, post_iri

REQUESTS = 1_000
LOAD_SECONDS = 20
RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
QUERIES = {
    "count the links": "SELECT (COUNT(*) AS ?n) { ?post tk:mentions ?concept }",
    "links by concept": "SELECT ?c (COUNT(*) AS ?n) { ?post tk:mentions ?c } GROUP BY ?c",
    "a group's toxicity": "SELECT (AVG(?t) AS ?m) { ?p tk:inGroup group:gender ; tk:toxicity ?t }",
    "10,000 texts": "SELECT * { ?post sioc:content ?text } LIMIT 10000",
    "100,000 links": "SELECT * { ?post tk:mentions ?concept } LIMIT 100000",
}
PROLOGUE = "".join(f"PREFIX {prefix}: <{iri}> " for prefix, iri in PREFIXES.items())


class Client:
    """One kept-alive connection."""

    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    def status(self, path: str, body: object = None) -> int:
        if body is None:
            accept = "application/sparql-results+json" if "query=" in path else "*/*"
            self.connection.request("GET", path, headers={"Accept": accept})
        else:
            headers = {"Content-Type": "application/json"}
            self.connection.request("POST", path, json.dumps(body).encode(), headers)
        response = self.connection.getresponse()
        response.read()
        return response.status

    def milliseconds(self, path: str, body: object = None) -> float:
        start = time.perf_counter()
        if (status := self.status(path, body)) != 200:
            sys.exit(f"{path} gave {status}")
        return 1000 * (time.perf_counter() - start)


@contextmanager
def running(*command: object) -> Iterator[int]:
    """Start a server on a free port, which stands for {} in the command."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [str(part).replace("{}", str(port)) for part in command]
    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port
        finally:
            process.kill()


def show(title: str, times: list[float]) -> None:
    high = statistics.quantiles(times, n=100, method="inclusive")[-1]
    print(f"{title:<28}{statistics.median(times):8.1f}{high:8.1f}{max(times):8.1f}", flush=True)


def under_load(port: int, paths: list[str]) -> None:
    done = threading.Event()

    def hammer(choices: list[str]) -> Counter[int]:
        client, statuses = Client(port), Counter[int]()
        while not done.is_set():
            statuses[client.status(random.choice(choices))] += 1
        return statuses

    with ThreadPoolExecutor(18) as threads:
        runaways = [threads.submit(hammer, [f"/sparql?query={quote(RUNAWAY)}"]) for _ in range(2)]
        lookups = [threads.submit(hammer, paths) for _ in range(16)]
        time.sleep(LOAD_SECONDS)
        done.set()
    for title, clients in (("16 clients' lookups", lookups), ("2 clients' runaways", runaways)):
        print(f"{title}, by status: {dict(sum((each.result() for each in clients), Counter()))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    graph = kg.open_graph(parser.parse_args().graph)
    posts = graph.sparql(
        """SELECT ?corpus ?id ?text {
          ?post sioc:content ?text ; dcterms:identifier ?id ;
            sioc:has_container/dcterms:title ?corpus
        } LIMIT 20000"""
    ).sample(REQUESTS, with_replacement=True)
    linked = graph.sparql("SELECT DISTINCT ?concept { [] tk:implies ?concept }")["concept"]
    concepts = [urlencode({"iri": iri}) for iri in linked.sample(REQUESTS, with_replacement=True)]
    lookups = {
        "Post": [f"/api/posts/{quote(i)}?corpus={quote(c)}" for c, i, _ in posts.rows()],
        "Concept": [f"/api/concept?{iri}" for iri in concepts],
    }
    pages = {
        "Post page": [post_iri("/", corpus, key) for corpus, key, _ in posts.rows()[:100]],
        "Concept page": [f"/concept?{iri}" for iri in concepts[:100]],
    } | {
        path: [path] * 20
        for path in ("/", "/missed-targets?q=the", "/needs-context", "/concepts?q=a", "/editor")
    }

    ours = (sys.executable, "-m", "kg", "serve", graph.path, "--port", "{}", "--timeout", 10)
    oxigraph = Path(sys.executable).with_name("oxigraph")
    theirs = (oxigraph, "serve-read-only", "-l", graph.reader.build / "store", "-b", "127.0.0.1:{}")
    with running(*ours) as port, running(*theirs) as peer_port:
        client = Client(port)
        print(f"{'Milliseconds':<28}{'median':>8}{'99th':>8}{'worst':>8}")
        for title, paths in (lookups | pages).items():
            show(title, [client.milliseconds(path) for path in paths])
        show("Annotate", [client.milliseconds("/api/annotate", {"text": t}) for t in posts["text"]])

        print(f"\n{'Median milliseconds':<28}{'toxkg':>8}{'Oxigraph':>9}{'ratio':>7}")
        for title, sparql in QUERIES.items():
            query = urlencode({"query": PROLOGUE + sparql})
            pairs = [
                (
                    client.milliseconds(f"/sparql?{query}"),
                    Client(peer_port).milliseconds(f"/query?{query}"),
                )
                for _ in range(7)
            ]
            mine, peer = map(statistics.median, zip(*pairs, strict=True))
            print(f"{title:<28}{mine:8.0f}{peer:9.0f}{mine / peer:7.2f}", flush=True)
        print()
        under_load(port, [*lookups["Post"], *lookups["Concept"]])


if __name__ == "__main__":
    main()
