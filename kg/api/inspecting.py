"""Seeing from Python how a corpus would be read."""

from pathlib import Path
from typing import Any

from kg import downloads
from kg.api.arguments import Source
from kg.corpus import ReadOptions
from kg.corpus.inspection import inspect
from kg.graph.vocabulary import DEFAULT_BASE
from kg.holdings import CorpusSource
from kg.linking.terms import read_terms
from kg.progress import Progress


def inspect_corpus(
    corpus: CorpusSource,
    *,
    terms: Source | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """What `toxkg inspect --format json` prints: counts, `columns`, `targets` and `notes`."""
    options = ReadOptions.of(reading)
    if isinstance(corpus, str | Path):
        corpus = downloads.locate(corpus, downloads.CORPORA, progress or Progress())
    return inspect(corpus, options, read_terms(Path(terms), DEFAULT_BASE).groups if terms else {})
