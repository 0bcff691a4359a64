"""The stage that ranks missed targets: from the store to the detector, and its results back."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pyoxigraph import NamedNode

from kg.audit.knowledge import known_chances, known_evidence
from kg.audit.labels import Labels, labels_of
from kg.corpus.rdf import CorpusTriples
from kg.graph.provenance import Facts, node, statements
from kg.graph.triples import describe, iri, segments, text, typed
from kg.graph.vocabulary import PREFIXES
from kg.graph.writer import Writer
from kg.linking.matcher import Matcher

BATCH_ROWS = 100_000
WEAKEST_CUE = 0.1
DECIMALS = 7
NEGLIGIBLE = 0.005  # Most pairs score less, and storing them would slow the build.
FLAG_FROM = 0.2
FLAG_LIFT = 2  # Over the group's share of all posts, where no word accounts for the score.
PREDICT_FROM = 0.5


def all_posts(corpora: Sequence[CorpusTriples]) -> pl.DataFrame:
    """Every corpus's posts in one table. A `row` elsewhere is a position in it."""
    return pl.concat(
        each.corpus.posts.select(
            "id",
            "text",
            "toxicity",
            "annotated",
            post=each.post(),
            asked=pl.when("annotated").then(
                pl.lit(list(each.corpus.asked_groups), pl.List(pl.String)).list.set_difference(
                    pl.col("not_asked").fill_null([])
                )
            ),
        )
        for each in corpora
    )


def rank_by_detector(
    writer: Writer, posts: pl.DataFrame, links: pl.DataFrame, matcher: Matcher, base: str, seed: int
) -> None:
    """Store each post's likelihood for each group, and the words behind it."""
    ranked_by = {row["group"]: row["property"] for row in writer.lookup("ranked-groups")}
    groups = list(ranked_by)
    evidence = known_evidence(writer, links, matcher, base)
    scores = known_chances(evidence, posts["text"], groups)
    evidence = evidence.filter(pl.col("strength") >= WEAKEST_CUE)
    cues = _cues(evidence)

    labels = labels_of(posts, groups)
    if labels.given.any():
        # scikit-learn takes over a second to import.
        from kg.audit import detector, features, markers

        matrix, words = features.post_words(posts["text"])
        unknown = markers.uncovered(words, links, matcher)
        learned = markers.marker_words(matrix, words, labels, groups, unknown)
        cues = pl.concat([cues, learned], how="diagonal_relaxed")
        matrix = features.text_features(matrix, links)
        toxicity = posts["toxicity"].fill_null(strategy="mean").fill_null(0).to_numpy()
        by_group = [evidence.filter(group=group) for group in groups]
        scores = detector.likelihoods(
            posts["text"], matrix, scores, by_group, labels, 3 * toxicity, seed
        )
        del matrix  # The largest thing in memory, and the load below needs the room.

    scores = np.where(scores < NEGLIGIBLE, 0, scores.round(DECIMALS))
    table = posts.select("post").hstack(pl.DataFrame(scores, groups, orient="row"))
    # A post with no triple has a likelihood of 0.
    properties = {
        f"<{ranked_by[group]}>": pl.when(pl.col(group) > 0).then(typed(group, "double"))
        for group in groups
    }
    flagged = _flagged(scores, labels, cues, groups)
    predicted = ~labels.given & ~labels.asked & (scores >= PREDICT_FROM)
    writer.load_all(
        chain(
            [_provenance(base, ranked_by.values())],
            (describe(rows, pl.col("post"), properties) for rows in table.iter_slices(BATCH_ROWS)),
            _pairs("tk:flaggedFor", flagged, posts, groups),
            _pairs("tk:predictedGroup", predicted, posts, groups),
            _cue_triples(cues, posts, base),
        )
    )


def rank_by_equation(writer: Writer, posts: pl.DataFrame, links: pl.DataFrame, base: str) -> None:
    """Store the words behind Equation 1, which ranks the queue under the paper's method."""
    evidence = links.join(writer.select("evidence").frame(), on="concept")
    writer.load_all(_cue_triples(_cues(evidence), posts, base))


def _flagged(
    scores: NDArray[np.float64], labels: Labels, cues: pl.DataFrame, groups: list[str]
) -> NDArray[np.bool_]:
    stands_out = scores >= FLAG_LIFT * labels.given.sum(axis=0) / labels.asked.sum(axis=0).clip(1)
    for column, group in enumerate(groups):
        stands_out[cues.filter(group=group)["row"].to_numpy(), column] = True
    flagged: NDArray[np.bool_] = labels.asked & ~labels.given & stands_out & (scores >= FLAG_FROM)
    return flagged


def _pairs(
    name: str, chosen: NDArray[np.bool_], posts: pl.DataFrame, groups: list[str]
) -> Iterator[bytes]:
    rows, columns = chosen.nonzero()
    pairs = pl.DataFrame(
        {"post": posts["post"].gather(rows), "group": pl.Series(groups).gather(columns)}
    )
    for batch in pairs.iter_slices(BATCH_ROWS):
        yield describe(batch, pl.col("post"), {name: iri(PREFIXES["group"], pl.col("group"))})


def _cues(evidence: pl.DataFrame) -> pl.DataFrame:
    return evidence.select("row", "group", "concept", word=pl.col("name").str.to_lowercase())


def _cue_triples(cues: pl.DataFrame, posts: pl.DataFrame, base: str) -> Iterator[bytes]:
    """A cue is a word as evidence for a group. The posts that hold it share its node."""
    distinct = cues.select("word", "group", "concept").unique()
    # Numbered, so that an export without text has no post's word in an IRI.
    numbers = (
        distinct.select("group", "word").unique().sort("group", "word").with_row_index("number")
    )
    cue = iri(base, "cue/", pl.col("number"))
    about = {
        "tk:word": text("word"),
        "tk:suggests": iri(PREFIXES["group"], segments("group")),
        "tk:names": iri(pl.col("concept")),
    }
    held = cues.select("row", "group", "word").unique().join(numbers, on=["group", "word"])
    held = held.with_columns(posts["post"].gather(held["row"]))
    yield describe(distinct.join(numbers, on=["group", "word"]), cue, about)
    for batch in held.iter_slices(BATCH_ROWS):
        yield describe(batch, pl.col("post"), {"tk:cue": cue})


def _provenance(base: str, properties: Iterable[str]) -> bytes:
    facts: Facts = {
        "rdf:type": node("tk:Model"),
        "dcterms:title": "missed-target detector",
        "prov:wasGeneratedBy": NamedNode(f"{base}build"),
        "tk:computes": [
            *map(NamedNode, properties),
            node("tk:flaggedFor"),
            node("tk:predictedGroup"),
        ],
    }
    return statements(f"{base}detector", facts)
