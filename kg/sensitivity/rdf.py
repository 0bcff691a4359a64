"""Predictions, the model behind them, and chance levels, as triples."""

from pathlib import Path

import polars as pl
from pyoxigraph import NamedNode

from kg.corpus.rdf import CorpusTriples
from kg.graph import provenance
from kg.graph.provenance import Facts, node, statements
from kg.graph.triples import describe, iri, typed
from kg.sensitivity.measure import chance_of_sensitive, paired
from kg.sensitivity.model import Model

MODEL = "model"
CROSS_VALIDATION = "model/cross-validation"


def of_model(base: str, model: Model, path: Path) -> bytes:
    """The model, and its cross-validation, which stands in for it on its own training posts."""
    held_out: Facts = {
        "rdf:type": node("tk:Model"),
        "dcterms:title": model.title(cross_validated=True),
        "prov:wasDerivedFrom": NamedNode(base + MODEL),
    }
    return (
        provenance.of_file(base, base + MODEL, "model", provenance.Origin.of(path))
        + statements(base + MODEL, {"rdf:type": node("tk:Model"), "dcterms:title": model.title()})
        + statements(base + CROSS_VALIDATION, held_out)
    )


def predictions(source: CorpusTriples, posts: pl.DataFrame, model: Model) -> bytes:
    """The predicted sensitivity of some of a corpus's posts."""
    predictor = pl.when("cross_validated").then(pl.lit(CROSS_VALIDATION)).otherwise(pl.lit(MODEL))
    properties = {
        "tk:predictedSensitivity": typed("sensitivity", "double"),
        "tk:predictedBy": iri(source.base, predictor),
    }
    predicted = model.predict(posts["text"]).with_columns(posts["id"])
    return describe(predicted, source.post(), properties)


def chances(source: CorpusTriples) -> bytes:
    """How likely each measured post is to be sensitive by raters' noise alone."""
    counts = paired(source.corpus.votes)
    if counts.is_empty():
        return b""
    properties = {"tk:chanceOfSensitive": typed("chance", "double")}
    return describe(chance_of_sensitive(counts), source.post(), properties)
