"""Two questions, put to one store as stored queries and in the plain way, with property paths."""

import multiprocessing
import time
from pathlib import Path

from processes import show
from subject import Subject

from kg.graph.queries import stored_query
from kg.graph.reader import Reader

PATIENCE_SECONDS = 20
REACHES = "?post tk:mentions ?named . ?named a?/(rdfs:subClassOf | skos:broader)* ?concept"
# Each gives the columns and rows of the stored query, but reads nothing that the build derived.
POSTS_UNDER = f"""SELECT DISTINCT ?id ?toxicity ?text ?corpus {{
  VALUES ?concept {{ <CONCEPT> }}
  {REACHES} .
  ?post dcterms:identifier ?id ; sioc:content ?text ; sioc:has_container/dcterms:title ?corpus
  OPTIONAL {{ ?post tk:toxicity ?toxicity }}
}}"""
CONCEPTS_BY_GROUP = f"""SELECT ?group ?concept ?label ?posts (?posts / ?size AS ?frequency) {{
  {{
    SELECT ?group ?concept (COUNT(DISTINCT ?post) AS ?posts) {{ ?post tk:inGroup ?group . {REACHES} }}
    GROUP BY ?group ?concept
  }}
  {{ SELECT ?group (COUNT(*) AS ?size) {{ ?post tk:inGroup ?group }} GROUP BY ?group }}
  ?concept tk:label ?label
}}"""


def compare(subject: Subject) -> None:
    """Every row of each answer. A plain query that runs too long is stopped, which favours it."""
    concept = subject.concepts()["category"]
    questions = {
        "Posts under a concept": (
            stored_query("concept-posts").bind({"concept": concept}),
            POSTS_UNDER.replace("CONCEPT", concept),
        ),
        "Concepts by group": (stored_query("concept-frequency").sparql, CONCEPTS_BY_GROUP),
    }
    for title, (ours, plain) in questions.items():
        seconds, rows = _answer(subject.graph, ours)
        show(title, f"{seconds:8.3f} s", f"{rows:,} rows")
        patience = max(PATIENCE_SECONDS, 25 * seconds)  # Long enough to settle the target.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(_answer, (subject.graph, "SELECT * {}"))  # So that it has started.
            try:
                theirs, rows = pool.apply_async(_answer, (subject.graph, plain)).get(patience)
                show("  with property paths", f"{theirs:8.3f} s", f"{rows:,} rows")
                subject.figures[title] = theirs / seconds
            except multiprocessing.TimeoutError:
                show("  with property paths", f"stopped after {patience:.0f} s")
                subject.figures[f"{title}, at least"] = patience / seconds


def _answer(graph: Path, sparql: str) -> tuple[float, int]:
    reader = Reader(graph)
    start = time.perf_counter()
    rows = sum(1 for _ in reader.backend.query(sparql))
    return time.perf_counter() - start, rows
