"""Linking and scoring texts that are not in the graph. Nothing is stored."""

from collections.abc import Sequence

import polars as pl
from pyoxigraph import NamedNode, Quad, Store

from kg.audit.equation import passes
from kg.graph import queries
from kg.graph.provenance import node
from kg.graph.reader import Reader
from kg.graph.results import rows_of
from kg.graph.vocabulary import PREFIXES
from kg.linking.matcher import Matcher
from kg.lookups.concepts import Concepts
from kg.lookups.facts import Record
from kg.lookups.links import describe_links
from kg.sensitivity.model import Model


def annotate(
    reader: Reader, concepts: Concepts, matcher: Matcher, model: Model, texts: Sequence[str]
) -> list[Record]:
    """Each text's concepts, scores and predicted sensitivity, as a build would give them."""
    column = pl.Series(texts, dtype=pl.String)
    mentions = matcher.mentions_in(column)
    asserted = [{mention.concept for mention in found} for found in mentions]
    implied = concepts.implied(set().union(*asserted))
    scores = _scores(reader, asserted, implied)
    return [
        {
            "concepts": describe_links({c: implied[c] for c in own}, found, concepts.labels),
            "scores": {"by_group": by_group},
            "sensitivity": {
                "predicted": predicted["sensitivity"],
                "predicted_delta": predicted["shift"],
                "predicted_flip": predicted["flip"],
                "model": model.title(predicted["cross_validated"]),
            },
        }
        for own, found, by_group, predicted in zip(
            asserted, mentions, scores, model.predict(column).to_dicts(), strict=True
        )
    ]


def _scores(reader: Reader, asserted: list[set[str]], implied: dict[str, set[str]]) -> list[Record]:
    """Equation 1 by the build's own query, run on a scratch store that holds just these texts."""
    texts = [NamedNode(f"urn:text:{number}") for number in range(len(asserted))]
    reached = map(NamedNode, set().union(*implied.values()))
    groups = reader.select("scored-groups")
    weights = [NamedNode(group["weight"]) for group in groups]
    context = reader.construct("scoring-context", concept=reached, property=weights)
    mentions, implies = node("tk:mentions"), node("tk:implies")
    scratch = Store()
    scratch.extend(Quad(each.subject, each.predicate, each.object) for each in context)
    scratch.extend(
        Quad(text, mentions, NamedNode(concept))
        for text, own in zip(texts, asserted, strict=True)
        for concept in own
    )
    scratch.extend(Quad(NamedNode(c), implies, NamedNode(a)) for c in implied for a in implied[c])
    found = {
        (text, name): score
        for values in passes(groups)
        for text, name, score in rows_of(
            scratch.query(
                queries.bind(queries.load("build/scores").sparql, values), prefixes=PREFIXES
            )
        )
    }
    return [
        {each["group"]: found.get((text.value, each["score"]), 0.0) for each in groups}
        for text in texts
    ]
