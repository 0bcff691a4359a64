"""A classifier's scores, from a file or a table into the journal."""

import math
from pathlib import Path

import polars as pl

from kg.audit.review import THRESHOLD, tables
from kg.audit.review.amending import Outcome, amending
from kg.corpus import cells
from kg.corpus.sheet import Sheet
from kg.corpus.targets import plain_name
from kg.errors import ToxkgError, counted, listing
from kg.graph import folder, journal
from kg.graph.provenance import Origin

SCORE_COLUMNS = ("score", "prediction", "probability", "toxicity_score")
WITH_PARENT_COLUMNS = tuple(f"{name}_with_parent" for name in SCORE_COLUMNS)


def import_scores(
    graph: Path,
    path: Path,
    *,
    name: str | None = None,
    threshold: float = THRESHOLD,
    corpus: str | None = None,
    id_column: str | None = None,
    score_column: str | None = None,
    with_parent_column: str | None = None,
    probabilities: bool = False,
) -> Outcome:
    """Add a classifier's scores to a graph, in place of any that have the same name.

    With `probabilities`, a score outside 0 to 1 is refused.
    """
    if not math.isfinite(threshold):
        raise ToxkgError(f"The threshold is {threshold}. Give a number.")
    wanted = [plain_name(score_column)] if score_column else SCORE_COLUMNS
    sheet = tables.read_table(path, wanted, "Name the scores' column with --score-column.")
    column = next(each for each in wanted if each in sheet.cells.columns)
    second = sheet.find(with_parent_column, (f"{column}_with_parent", *WITH_PARENT_COLUMNS))
    scores = _scores(sheet, column, probabilities)
    with_parent = _scores(sheet, second, probabilities) if second else pl.lit(None, pl.Float64)
    used, ids = scores.is_not_null(), tables.id_column(sheet, id_column)
    if not used.any():
        raise ToxkgError(f"{path}: the column {column} is empty. Name another with --score-column.")
    with amending(graph) as (reader, outcome):
        rows = tables.find_posts(reader, sheet, ids, used, corpus)
        rows = rows.with_columns(score=scores, with_parent=with_parent)
        found = used & rows["corpus"].is_not_null()
        another = pl.struct(pl.all()).is_first_distinct() & pl.col("score").is_not_null()
        differs = found & rows.select(another.cum_sum().over("corpus", "id") > 1).to_series()
        sheet.refuse(ids, differs, "has another score in an earlier row. Keep one of them.")
        if not found.any():
            raise ToxkgError(
                f"{path} scores no post of {graph}. Check that its ids are those of the corpus."
            )
        kept = rows.filter(found).unique()
        name = (name or "").strip() or path.stem
        _record(graph, kept, Origin.of(path), {"name": name, "threshold": threshold}, outcome)
        if unknown := rows.filter(used & ~found)["id"].to_list():
            outcome.notes.append(
                f"Left out {counted(len(unknown), 'row')} whose id is not in the graph: "
                f"{listing(unknown, most=5)}."
            )
        if blank := scores.null_count():
            outcome.notes.append(f"Left out {counted(blank, 'row')} without a score.")
        if not kept["score"].is_between(0, 1).all() and threshold == THRESHOLD:
            outcome.notes.append(
                "Some scores are outside 0 to 1, and false positives are counted from "
                f"{threshold}. Set --threshold to change that."
            )
    return outcome


def add_scores(
    graph: Path, scores: pl.DataFrame, origin: Origin, *, name: str, description: str
) -> Outcome:
    """Add a model's probabilities: a table of `corpus`, `id`, `score` and `with_parent`."""
    details = {"name": name, "threshold": THRESHOLD, "description": description}
    with amending(graph) as (_, outcome):
        _record(graph, scores, origin, details, outcome)
    return outcome


def _scores(sheet: Sheet, column: str, probabilities: bool) -> pl.Series:
    scores = cells.numbers(sheet, column)
    sheet.refuse(column, scores.is_infinite(), "is not a finite number. Correct it or clear it.")
    if probabilities:
        problem = "is outside 0 to 1. Give probabilities, to compare with shares of votes."
        sheet.refuse(column, ~scores.is_between(0, 1), problem)
    return scores


def _record(
    graph: Path, scores: pl.DataFrame, origin: Origin, details: dict[str, object], outcome: Outcome
) -> None:
    scores = scores.select("corpus", "id", "score", "with_parent").sort("corpus", "id")
    if scores["with_parent"].is_null().all():
        scores = scores.drop("with_parent")
    rows = [*map(list, scores.rows())]
    name = details["name"]
    namesakes = [e for e in journal.read(graph / folder.SCORES) if e.details["name"] == name]
    if namesakes and (namesakes[-1].details, namesakes[-1].rows) == (details, rows):
        outcome.notes.append("These scores were imported before.")
        return
    entry = journal.Entry(
        by=journal.user(), file=origin.name, sha256=origin.sha256, details=details, rows=rows
    )
    journal.append(graph / folder.SCORES, entry)
    outcome.added = len(rows)
    if namesakes:
        outcome.notes.append(f"They replace the earlier scores called {name!r}.")
