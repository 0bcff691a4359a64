"""Reviewers' verdicts, from a returned file into the journal."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from kg.audit.review import QUEUES, label_studio, tables
from kg.audit.review.amending import Outcome, amending
from kg.corpus import cells
from kg.corpus.sheet import Sheet
from kg.corpus.targets import plain_name
from kg.errors import ToxkgError, counted, listing
from kg.graph import folder, journal
from kg.graph.provenance import Origin
from kg.graph.reader import Reader
from kg.graph.results import Table

NEEDS_CONTEXT = "needs-context"
ANSWERS: dict[str, bool | None] = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "1.0", "✓", "✔"], True),
    **dict.fromkeys(["no", "n", "false", "f", "0", "0.0", "✗", "✘"], False),
    **dict.fromkeys(["?", "-", "unsure", "not sure", "maybe", "skip"], None),
}


class Verdict(NamedTuple):
    """One answer about one post. The question is a group's name, or `NEEDS_CONTEXT`."""

    corpus: str
    id: str
    question: str
    answer: bool
    reviewer: str
    note: str | None
    ranked: bool  # It came from the head of a queue, so it is no random pick.


def import_verdicts(graph: Path, path: Path, reviewer: str | None) -> Outcome:
    """Add all of a file's verdicts to a graph, or none if any row is wrong."""
    reviewer = (reviewer or "").strip() or None
    if path.suffix.lower() == ".json":
        sheet: Sheet = label_studio.read(path, reviewer)
    else:
        remedy = "Return a file that 'toxkg review export' or 'toxkg review sample' wrote."
        sheet = tables.read_table(path, ["verdict"], remedy)
    by, sha256 = reviewer or journal.user(), Origin.of(path).sha256
    with amending(graph) as (reader, outcome):
        given = _read(reader, sheet, by)
        earlier = journal.read(graph / folder.VERDICTS)
        # An old file must not undo what later ones corrected.
        seen = any(entry.sha256 == sha256 and reviewer in (None, entry.by) for entry in earlier)
        new = [] if seen else _unrecorded(given, earlier)
        if new:
            entry = journal.Entry(by=by, file=path.name, sha256=sha256, rows=[*map(list, new)])
            journal.append(graph / folder.VERDICTS, entry)
        outcome.added = len(new)
        if repeated := len(given) - len(new):
            outcome.notes.append(f"Left out {counted(repeated, 'verdict')} imported before.")
        if blank := len(sheet.cells) - len(given):
            outcome.notes.append(f"Left out {counted(blank, 'row')} without a yes or no.")
    return outcome


def _read(reader: Reader, sheet: Sheet, by: str) -> list[Verdict]:
    answers = _answers(sheet)
    used = answers.is_not_null()
    column = tables.id_column(sheet)
    if "post_id" in sheet.cells.columns:  # In Label Studio's CSV, "id" is the task's.
        column = "post_id"
    posts = tables.find_posts(reader, sheet, column, used)
    sheet.refuse(
        column,
        used & posts["corpus"].is_null(),
        "is not a post of this graph. Restore its id and corpus as exported, or clear its verdict.",
    )
    rows = posts.with_columns(
        question=_questions(reader, sheet, used),
        answer=answers,
        reviewer=tables.optional(sheet, "reviewer").fill_null(by),
        note=tables.optional(sheet, "note"),
        ranked=tables.optional(sheet, "queue").is_in(QUEUES),
    ).with_columns(pl.col("ranked").fill_null(False))
    first = pl.col("answer").drop_nulls().first().over("corpus", "id", "question", "reviewer")
    sheet.refuse(
        "verdict",
        rows.select(pl.col("answer") != first).to_series(),
        "contradicts an earlier row for the same post and group. Keep one of them.",
    )
    return [Verdict(*row) for row in rows.filter(used).iter_rows()]


def _answers(sheet: Sheet) -> pl.Series:
    typed = cells.present(sheet, "verdict").str.to_lowercase().str.strip_chars_end(".!\ufe0f")
    sheet.refuse(
        "verdict",
        ~typed.is_in(list(ANSWERS)),
        "is not a verdict. Write yes or no, or leave it empty.",
    )
    answers = pl.Series([ANSWERS.get(each) for each in typed], dtype=pl.Boolean)
    if answers.is_null().all():
        raise ToxkgError(
            f"{sheet.path} has no verdicts. Answer yes or no under 'verdict', and save the file."
        )
    return answers


def _questions(reader: Reader, sheet: Sheet, used: pl.Series) -> pl.Series:
    known = Table.of(reader.run_internal("review-groups")).frame()["name"].to_list()
    names = {plain_name(name): name for name in [*known, NEEDS_CONTEXT]}
    groups, queues = tables.optional(sheet, "group"), tables.optional(sheet, "queue")
    asked = groups.fill_null(queues.set(~queues.eq_missing(NEEDS_CONTEXT), None))
    questions = pl.Series([names.get(plain_name(each or "")) for each in asked], dtype=pl.String)
    choices = f"one of: {listing(names.values())}."
    if "group" in sheet.cells.columns:
        sheet.refuse("group", used & questions.is_null(), f"is not a group. Give {choices}")
    else:
        problem = f"answers no known question. Add a column called group, with {choices}"
        sheet.refuse("verdict", used & questions.is_null(), problem)
    return questions


def _unrecorded(given: list[Verdict], earlier: list[journal.Entry]) -> list[Verdict]:
    """Leave out what each reviewer has already said, as in a sheet that is returned as it fills."""

    def key(verdict: Verdict) -> tuple[str, ...]:
        return verdict.corpus, verdict.id, verdict.question, verdict.reviewer

    said = {key(old): old for entry in earlier for old in map(Verdict._make, entry.rows)}
    new = []
    for verdict in given:
        if said.get(key(verdict)) not in (verdict, verdict._replace(ranked=False)):
            said[key(verdict)] = verdict
            new.append(verdict)
    return new
