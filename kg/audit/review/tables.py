"""Reading a returned table, and finding the posts that its rows name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import polars as pl

from kg.audit.review import workbook
from kg.corpus import encoding_of
from kg.corpus.posts import ID_COLUMNS, WHOLE_FLOAT
from kg.corpus.sheet import HEADER_SEARCH_LINES, Sheet, read_sheet
from kg.corpus.targets import plain_name
from kg.errors import ToxkgError, listing
from kg.graph.reader import Reader
from kg.graph.results import Table

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Records(Sheet):
    """A sheet whose rows are not lines of a text file."""

    unit: str

    def fail(self, column: str, row: int, problem: str) -> NoReturn:
        """Stop, quoting one cell."""
        cell = self.cells[column][row][:60]
        raise ToxkgError(
            f"{self.path}, {self.unit} {self.lines[row]}, column {column}: {cell!r} {problem}"
        )


def read_table(path: Path, wanted: Sequence[str], remedy: str) -> Sheet:
    """The table in a workbook or a delimited file whose header has one of the `wanted` names."""
    missing = ToxkgError(f"{path} has no column called {' or '.join(wanted)}. {remedy}")
    with path.open("rb") as start:
        if start.read(4) in WORKBOOK_SIGNATURES:
            return _from_workbook(path, wanted, missing)
    with path.open(encoding=encoding_of(path), newline="") as file:
        try:
            return read_sheet(path, file, wanted, ID_COLUMNS)
        except ToxkgError as error:
            if "--text-column" in str(error):  # Advice that only fits a corpus.
                raise missing from error
            raise


def _from_workbook(path: Path, wanted: Collection[str], missing: ToxkgError) -> Sheet:
    found = []
    for rows in workbook.read(path):
        for above, header in enumerate(rows[:HEADER_SEARCH_LINES]):
            names = [plain_name(name) for name in header]
            if any(name in wanted for name in names) and sum(map(bool, names)) > 1:
                found.append((above + 1, names, rows[above + 1 :]))
                break
    if not found:
        raise missing
    if len(found) > 1:
        raise ToxkgError(f"{path} has such a table on several sheets. Save each as its own file.")
    line, names, rows = found[0]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise ToxkgError(f"{path}, row {line}: two columns are called {twice[0]!r}. Rename one.")
    filled = {n: row for n, row in enumerate(rows, line + 1) if any(map(str.strip, row))}
    cells = pl.DataFrame(
        pl.Series(name, [row[at] for row in filled.values()], pl.String)
        for at, name in enumerate(names)
        if name
    )
    return Records(path, cells, pl.Series(list(filled), dtype=pl.Int64), "row")


def optional(sheet: Sheet, column: str) -> pl.Series:
    """A column's values, or nulls if the sheet has no such column."""
    if column in sheet.cells.columns:
        return sheet.values(column)
    return pl.Series(column, [None] * len(sheet.cells), pl.String)


def id_column(sheet: Sheet, chosen: str | None = None) -> str:
    """The column of post ids."""
    column = sheet.find(chosen, ID_COLUMNS)
    if column is None:
        raise ToxkgError(
            f"{sheet.path} has no column called id. It has: {listing(sheet.cells.columns)}. "
            "Give that name to the column of post ids."
        )
    return column


def find_posts(
    reader: Reader, sheet: Sheet, column: str, used: pl.Series, corpus: str | None = None
) -> pl.DataFrame:
    """The `corpus` and `id` of each row's post. The corpus is null where there is no such post."""
    known = Table.of(reader.run_internal("review-posts")).frame()
    if corpus is not None:
        check_corpus(corpus, known["corpus"])
    ids = sheet.values(column)
    sheet.refuse(column, used & ids.is_null(), "is empty. Give the post's id.")
    is_exact = ids.is_in(known["id"].implode()).fill_null(False)
    ids = ids.zip_with(is_exact, ids.str.replace(WHOLE_FLOAT, "$1"))
    rows = pl.DataFrame({"id": ids, "named": optional(sheet, "corpus")}).with_row_index("row")
    named = pl.coalesce("named", pl.lit(corpus, pl.String))
    found = rows.join(known, on="id").filter(named.is_null() | (named == pl.col("corpus")))
    twice = rows["row"].is_in(found["row"].filter(found["row"].is_duplicated()).implode())
    sheet.refuse(
        column,
        used & twice,
        "is an id in several corpora. Add a column called corpus, with one of: "
        f"{listing(known['corpus'].unique().sort())}.",
    )
    one_each = found.select("row", "corpus").unique("row")
    return rows.join(one_each, on="row", how="left", maintain_order="left").select("corpus", "id")


def check_corpus(name: str, corpora: pl.Series) -> None:
    """Refuse a name that is not among a graph's corpora."""
    if name not in corpora:
        choices = listing(corpora.unique().sort())
        raise ToxkgError(f"The graph has no corpus called {name!r}. Choose from: {choices}.")
