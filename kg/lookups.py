"""Everything that a graph knows about one post."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from pyoxigraph import Literal, NamedNode

from kg.corpus.model import SUBTYPES
from kg.errors import NotFoundError, ToxkgError, listing
from kg.graph import queries
from kg.graph.reader import Reader
from kg.graph.results import Table
from kg.graph.vocabulary import PREFIXES, expand
from kg.linking.matcher import Matcher

Record = dict[str, Any]


class AmbiguousIdError(ToxkgError):
    """Several corpora hold a post with this id."""


class _Facts:
    """One node's values, by prefixed property name."""

    def __init__(self, reader: Reader, iri: str) -> None:
        self.iri = iri
        self._values: dict[object, list[Any]] = defaultdict(list)
        for name, value in Table.of(reader.run_internal("facts", node=[NamedNode(iri)])).rows:
            self._values[name].append(value)

    def all(self, name: str) -> list[Any]:
        return self._values[expand(name)]

    def one(self, name: str) -> Any:
        return next(iter(self.all(name)), None)


def describe_post(reader: Reader, matcher: Matcher, post_id: str, corpus: str | None) -> Record:
    """A post's text, parent, annotations, concepts, scores and sensitivity, ready for JSON."""
    iri, corpus = _find(reader, post_id, corpus)
    post = _Facts(reader, iri)
    text = post.one("sioc:content")
    links = reader.table("post-concepts", {"id": post_id, "corpus": corpus}).records()
    names = defaultdict(list)
    for mention in map(asdict, matcher.mentions(text)):
        names[mention.pop("concept")].append(mention)
    return {
        "id": post_id,
        "corpus": corpus,
        "iri": iri,
        "text": text,
        "created": post.one("dcterms:created"),
        "starts_thread": False if post.one("sioc:reply_of") else post.one("tk:startsThread"),
        "parent": _parent(reader, post),
        "annotations": _annotations(reader, post),
        "concepts": {
            "asserted": [
                {
                    "concept": row["concept"],
                    "label": row["label"],
                    "mentions": names[row["concept"]],
                }
                for row in links
                if row["link"] == "asserted"
            ],
            "inferred": [
                {"concept": row["concept"], "label": row["label"], "via": row["via"]}
                for row in links
                if row["link"] == "inferred"
            ],
        },
        "scores": _scores(reader, post),
        "sensitivity": {
            "predicted": post.one("tk:predictedSensitivity"),
            "model": _Facts(reader, post.one("tk:predictedBy")).one("dcterms:title"),
            "measured_delta": post.one("tk:delta"),
            "measured_sensitive": post.one("tk:sensitive"),
        },
    }


def _find(reader: Reader, post_id: str, corpus: str | None) -> tuple[str, str]:
    rows = Table.of(reader.run_internal("find-post", id=[Literal(post_id)])).records()
    found = [(row["post"], row["corpus"]) for row in rows if corpus in (None, row["corpus"])]
    if not found:
        where = "the graph" if corpus is None else f"the corpus {corpus[:80]!r}"
        raise NotFoundError(f"No post in {where} has the id {post_id[:80]!r}.")
    if len(found) > 1:
        raise AmbiguousIdError(
            f"Several corpora have a post {post_id[:80]!r}. "
            f"Set corpus to one of: {listing(name for _, name in found)}."
        )
    return found[0]


def _parent(reader: Reader, post: _Facts) -> Record | None:
    if (iri := post.one("sioc:reply_of")) is None:
        return None
    parent = _Facts(reader, iri)
    return {
        "iri": iri,
        "id": parent.one("dcterms:identifier"),
        "text": parent.one("sioc:content"),
        "votes": _votes(parent),
    }


def _votes(item: _Facts, condition: str = "") -> Record | None:
    if (votes := item.one(f"tk:votes{condition}")) is None:
        return None
    return {
        "votes": votes,
        "toxic": item.one(f"tk:toxicVotes{condition}"),
        "unsure": item.one(f"tk:unsureVotes{condition}") or 0,
    }


def _annotations(reader: Reader, post: _Facts) -> Record:
    this = [NamedNode(post.iri)]
    judgements: dict[str, Record] = {}
    for row in Table.of(reader.run_internal("post-judgements", post=this)).records():
        key, target = row.pop("judgement"), row.pop("target")
        judgement = judgements.setdefault(key, row | {"targets": []})
        if target is not None:
            judgement["targets"].append(target)
    return {
        "toxicity": post.one("tk:toxicity"),
        "subtypes": {key: post.one(name) for key, name in SUBTYPES.items() if post.all(name)},
        "votes": _votes(post),
        "votes_in_context": _votes(post, "InContext"),
        "groups": sorted(iri.removeprefix(PREFIXES["group"]) for iri in post.all("tk:inGroup")),
        "target_annotators": post.one("tk:targetAnnotators"),
        "targets": Table.of(reader.run_internal("post-targets", post=this)).records(),
        "judgements": list(judgements.values()),
    }


def _scores(reader: Reader, post: _Facts) -> Record:
    this = [NamedNode(post.iri)]
    sparql = queries.restrict(queries.load("paper-scores").sparql, ["post"], [this])
    paper: Record = next(iter(Table.of(reader.store.query(sparql)).records()), {})
    by_group = Table.of(reader.run_internal("post-scores", post=this)).records()
    return {
        "score": paper.get("score"),
        "score_categories": paper.get("score_categories"),
        "by_group": {row["group"]: row["score"] for row in by_group},
    }
