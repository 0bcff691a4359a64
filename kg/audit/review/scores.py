"""A classifier's scores, from a file into the journal."""

import math
from pathlib import Path

import polars as pl

from kg.audit.review import THRESHOLD, tables
from kg.audit.review.amending import Outcome, amending
from kg.corpus import cells
from kg.corpus.targets import plain_name
from kg.errors import ToxkgError, counted, listing
from kg.graph import folder, journal
from kg.graph.provenance import Origin

SCORE_COLUMNS = ("score", "prediction", "probability", "toxicity_score")


def import_scores(
    graph: Path,
    path: Path,
    *,
    name: str | None,
    threshold: float,
    corpus: str | None,
    id_column: str | None,
    score_column: str | None,
) -> Outcome:
    """Add a classifier's scores to a graph, in place of any that have the same name."""
    if not math.isfinite(threshold):
        raise ToxkgError(f"The threshold is {threshold}. Give a number.")
    wanted = [plain_name(score_column)] if score_column else SCORE_COLUMNS
    sheet = tables.read_table(path, wanted, "Name the scores' column with --score-column.")
    column = next(each for each in wanted if each in sheet.cells.columns)
    scores = cells.numbers(sheet, column)
    sheet.refuse(column, scores.is_infinite(), "is not a finite number. Correct it or clear it.")
    used, ids = scores.is_not_null(), tables.id_column(sheet, id_column)
    if not used.any():
        raise ToxkgError(f"{path}: the column {column} is empty. Name another with --score-column.")
    with amending(graph) as (reader, outcome):
        rows = tables.find_posts(reader, sheet, ids, used, corpus).with_columns(score=scores)
        found = used & rows["corpus"].is_not_null()
        first = pl.col("score").drop_nulls().first().over("corpus", "id")
        differs = found & rows.select(pl.col("score") != first).to_series()
        sheet.refuse(ids, differs, "has another score in an earlier row. Keep one of them.")
        if not found.any():
            raise ToxkgError(
                f"{path} scores no post of {graph}. Check that its ids are those of the corpus."
            )
        kept = rows.filter(found).unique().sort("corpus", "id")
        name = (name or "").strip() or path.stem
        entry = journal.Entry(
            by=journal.user(),
            file=path.name,
            sha256=Origin.of(path).sha256,
            details={"name": name, "threshold": threshold},
            rows=[*map(list, kept.rows())],
        )
        namesakes = [e for e in journal.read(graph / folder.SCORES) if e.details["name"] == name]
        if namesakes and (namesakes[-1].details, namesakes[-1].rows) == (entry.details, entry.rows):
            outcome.notes.append("These scores were imported before.")
        else:
            journal.append(graph / folder.SCORES, entry)
            outcome.added = len(kept)
            if namesakes:
                outcome.notes.append(f"They replace the earlier scores called {name!r}.")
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
