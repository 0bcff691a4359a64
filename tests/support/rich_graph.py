"""A graph on which every stored query has rows."""

import csv
import json
import random

import kg
from support import samples

# An axiom, which is a blank node, and a name that is not ASCII.
AXIOM = """
[] a owl:Axiom ; owl:annotatedSource :druid ; owl:annotatedProperty rdfs:label ;
  owl:annotatedTarget "druid"@en ; <https://schema.org/alternateName> "druidess"@en .
:jeer a owl:Class ; rdfs:label "slur"@en .
:clown a owl:Class ; rdfs:label "clówn"@en ; rdfs:subClassOf :jeer .
"""
AWKWARD = 'Women said "no"\\ \t🙂 é\r\n# <b>{ _:x } LATERAL'


def _table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def _votes(rng):
    return json.dumps([rng.randint(0, 1) for _ in range(rng.randint(3, 5))])


def build(folder):
    rng = random.Random(0)
    (folder / "thread.csv").write_text(samples.THREAD, encoding="utf-8")
    (folder / "tiny.ttl").write_text(samples.ONTOLOGY + AXIOM, encoding="utf-8")
    voted = [
        (f"c{n}", _votes(rng), f"Those women and the weather, {n}.", "So?", _votes(rng))
        for n in range(24)
    ]
    plain = [(f"z{n}", f"The zorblat choir, {n}.", "religion", 0) for n in range(12)]
    files = [
        folder / "thread.csv",
        _table(
            folder / "ccc.csv", [("id", "tox_codes_oc", "text", "parent", "tox_codes_ic"), *voted]
        ),
        _table(
            folder / "plain.csv",
            [("id", "text", "targets", "toxicity"), ("odd", AWKWARD, "none", 1 / 3), *plain],
        ),
        samples.hatexplain(folder / "hatexplain.json", 70),
    ]
    graph = kg.build_graph(files, folder / "graph", ontologies=folder / "tiny.ttl")
    scores = [(f"{n}_gab", rng.random()) for n in range(70)]
    graph.import_scores(_table(folder / "model.csv", [("id", "score"), *scores]))
    graph.draw_sample(folder / "sample.xlsx", size=30, groups="gender")
    unlabelled = graph.query("missed-targets", groups="gender")["id"]
    verdicts = [(name, "gender", n % 3 == 0) for n, name in enumerate(unlabelled) if n % 4]
    graph.import_verdicts(
        _table(folder / "verdicts.csv", [("id", "group", "verdict"), *verdicts]), reviewer="Ada"
    )
    return graph
