"""HateXplain's layout: a JSON object of posts, each with every annotator's label and targets."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, TextIO

import polars as pl

from kg.corpus.model import JUDGEMENTS, Corpus
from kg.errors import ToxkgError, listing
from kg.graph.vocabulary import IDENTITY_GROUPS

VOTE_OF_LABEL = {"normal": 0.0, "offensive": 1.0, "hatespeech": 1.0}
SHAPE = (
    'HateXplain\'s layout is {"ID": {"post_tokens": [...], "annotators": '
    '[{"annotator_id": 1, "label": "normal", "target": ["None"]}]}}. '
    "Save any other corpus as CSV."
)


def read(path: Path, file: TextIO) -> Corpus:
    """Read `dataset.json`. A post's text is its tokens, joined by spaces."""
    entries = _parse(path, file)
    texts: dict[str, str] = {}
    rows: list[tuple[object, ...]] = []
    for post_id, entry in entries.items():
        try:
            texts[post_id] = " ".join(_strings(entry["post_tokens"]))
            rows += [_judgement(post_id, annotation) for annotation in entry["annotators"]]
            (post_id + texts[post_id]).encode()  # JSON can spell half of a surrogate pair.
        except (KeyError, TypeError, ValueError) as error:
            problem = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise ToxkgError(f"{path}, post {post_id[:60]!r}: {problem}. {SHAPE}") from error

    judgements = pl.DataFrame(rows, JUDGEMENTS, orient="row")
    votes = (
        judgements.group_by("id", "annotator")
        .agg(pl.col("vote").max())
        .group_by("id")
        .agg(votes=pl.len(), toxic=pl.col("vote").sum())
        .with_columns(condition=pl.lit("alone"), unsure=0)
    )
    posts = (
        pl.DataFrame({"id": list(texts), "text": list(texts.values())})
        .join(votes, on="id", how="left", maintain_order="left")
        .with_columns(
            toxicity=pl.col("toxic") / pl.col("votes"),
            annotated=pl.col("votes").is_not_null(),
            target_annotators="votes",
        )
    )
    return Corpus(
        layout="HateXplain",
        posts=posts,
        votes=votes,
        judgements=judgements,
        asked_groups=IDENTITY_GROUPS,
        labels_mean="attacks",
    )


def _parse(path: Path, file: TextIO) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise ToxkgError(f"{path}: {key[:60]!r} is given twice. Remove one of them.")
        return members

    try:
        entries = json.load(file, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise ToxkgError(
            f"{path}, line {error.lineno}, column {error.colno}: broken JSON ({error.msg}). "
            f"Check that the file is whole. {SHAPE}"
        ) from error
    except RecursionError as error:
        raise ToxkgError(f"{path} is nested too deeply. {SHAPE}") from error
    if not isinstance(entries, dict) or not entries:
        raise ToxkgError(f"{path} holds no posts that toxkg can read. {SHAPE}")
    return entries


def _judgement(post_id: str, annotation: dict[str, Any]) -> tuple[object, ...]:
    label = str(annotation["label"]).lower().replace(" ", "")
    if label not in VOTE_OF_LABEL:
        raise ValueError(f"the label {label[:60]!r} is not one of {listing(VOTE_OF_LABEL)}")
    targets = _strings(annotation["target"] or [])
    annotator = str(annotation["annotator_id"]).removesuffix(".0")
    return post_id, annotator, False, VOTE_OF_LABEL[label], label, targets


def _strings(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise TypeError(f"{str(value)[:60]!r} is not a list of strings")
    return value
