"""HateXplain's layout, which has each post as tokens and its annotations in a list."""

import json
from dataclasses import replace
from typing import Any

import polars as pl

from kg.corpus.columns import ID_COLUMNS
from kg.corpus.sheet import Sheet
from kg.corpus.values import as_text
from kg.errors import ToxkgError, listing

TOKENS = "post_tokens"
LABELS = ("normal", "offensive", "hatespeech")
COLUMNS = ("post_id", "text", "annotator_id", "label", "targets")
NOBODY = "-"  # Stands in the row of a post that has no annotations.
SHAPE = (
    'HateXplain\'s layout is {"ID": {"post_tokens": [...], "annotators": '
    '[{"annotator_id": 1, "label": "normal", "target": ["None"]}]}}.'
)


def by_annotation(sheet: Sheet) -> Sheet:
    """The sheet with a row for each annotation. A post's text is its tokens, joined by spaces."""
    key = sheet.find(None, ("key", *ID_COLUMNS))
    if key is None:
        raise ToxkgError(f"{sheet.path} gives its posts no ids. {SHAPE}")
    rows: list[tuple[str, ...]] = []
    lines: list[int] = []
    for line, post in zip(sheet.lines, sheet.cells.iter_rows(named=True), strict=True):
        try:
            text = " ".join(_strings(_parsed(post[TOKENS])))
            answers = [_answer(each) for each in _parsed(post["annotators"])]
        except (KeyError, TypeError, ValueError) as error:
            problem = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise ToxkgError(
                f"{sheet.path}, post {post[key][:60]!r}: {problem}. {SHAPE}"
            ) from error
        for answer in answers or [(NOBODY, "", "")]:
            rows.append((post[key], text, *answer))
            lines.append(line)
    cells = pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row")
    return replace(sheet, cells=cells, lines=pl.Series(lines))


def _parsed(cell: str) -> Any:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{cell[:60]!r} is not a list of strings or annotations") from error


def _answer(annotation: dict[str, Any]) -> tuple[str, str, str]:
    label = str(annotation["label"]).lower().replace(" ", "")
    if label not in LABELS:
        raise ValueError(f"the label {label[:60]!r} is not one of {listing(LABELS)}")
    targets = _strings(annotation["target"] or ["None"])
    return as_text(annotation["annotator_id"]), label, ";".join(targets)


def _strings(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise TypeError(f"{str(value)[:60]!r} is not a list of strings")
    return value
