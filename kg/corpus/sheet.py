"""A delimited text file as a table of strings that remembers where each row came from."""

import csv
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NoReturn, TextIO

import polars as pl

from kg.corpus.targets import plain_name
from kg.errors import ToxkgError, counted, listing

SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 50
MAX_CELL_CHARACTERS = 1_000_000
BATCH_ROWS = 5_000
TOTALS = ("total", "totals", "sum", "grand_total")  # How a spreadsheet's last row may open.


@dataclass(frozen=True)
class Sheet:
    """Cells under the plain form of their headers, and the line on which each row starts."""

    path: Path
    cells: pl.DataFrame
    lines: pl.Series

    def find(self, chosen: str | None, usual: Collection[str]) -> str | None:
        """The column that the user chose, else the first with one of the usual names."""
        if chosen is None:
            return next((name for name in usual if name in self.cells.columns), None)
        if plain_name(chosen) not in self.cells.columns:
            raise ToxkgError(
                f"{self.path} has no column {chosen!r}. It has: {listing(self.cells.columns)}."
            )
        return plain_name(chosen)

    def values(self, column: str) -> pl.Series:
        """A column without surrounding spaces, and null where it is empty."""
        return self.cells[column].str.strip_chars().replace("", None)

    def refuse(self, column: str, bad: pl.Series, problem: str) -> None:
        """Stop at the first row that `bad` marks, if there is one."""
        if bad.any():
            self.fail(column, bad.arg_true()[0], problem)

    def fail(self, column: str, row: int, problem: str) -> NoReturn:
        """Stop, quoting one cell."""
        cell = self.cells[column][row]
        shown = cell if len(cell) <= 60 else f"{cell[:60]}…"
        raise ToxkgError(
            f"{self.path}, line {self.lines[row]}, column {column}: {shown!r} {problem}"
        )


def read_sheet(
    path: Path, file: TextIO, text_columns: Collection[str], other_columns: Collection[str]
) -> Sheet:
    """Read the table whose header names one of `text_columns`, and perhaps `other_columns`."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    lines_above, separator, spaced = _find_header(path, file, text_columns, other_columns)
    file.seek(0)
    rows = _rows(path, islice(file, lines_above, None), separator, spaced, lines_above)
    header_line, header = next(rows)
    names = [plain_name(name) for name in header]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise ToxkgError(
            f"{path}, line {header_line}: two columns are called {twice[0]!r}. Rename one."
        )

    frames: list[pl.DataFrame] = []
    lines: list[int] = []
    while batch := list(islice(rows, BATCH_ROWS)):
        for line, row in batch:
            if len(row) != len(names):
                _fit(row, names, f"{path}, line {line}", separator)
            lines.append(line)
        columns = zip(names, zip(*(row for _, row in batch), strict=True), strict=True)
        frames.append(
            pl.DataFrame([pl.Series(name, cells, pl.String) for name, cells in columns if name])
        )
    if not frames:
        raise ToxkgError(f"{path} has a header and no posts. Check that it was saved whole.")
    cells = pl.concat(frames, rechunk=True)
    text_column = next(name for name in text_columns if name in names)
    if plain_name(cells[-1, 0]) in TOTALS and not cells[-1, text_column].strip():
        cells, lines = cells[:-1], lines[:-1]
    return Sheet(path, cells, pl.Series(lines))


def _find_header(
    path: Path, file: TextIO, text_columns: Collection[str], other_columns: Collection[str]
) -> tuple[int, str, bool]:
    """The lines above the header, its separator, and whether a space follows each separator."""
    first_line: list[str] = []
    widest = 0
    alone: list[int] = []
    for number, line in enumerate(islice(file, HEADER_SEARCH_LINES)):
        above, found_alone = widest, bool(alone)
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            names = [plain_name(cell) for cell in cells if cell.strip()]
            if number == 0:
                first_line = max(first_line, cells, key=len)
            if any(name in text_columns for name in names):
                # A row of data can hold the word "comment" too, but a title is never as wide.
                is_first_row = len(names) > above and not found_alone
                if len(cells) > 1 and (is_first_row or any(n in other_columns for n in names)):
                    return number, separator, line.count(f"{separator} ") == len(cells) - 1
                if len(cells) == 1:
                    alone.append(number)
            widest = max(widest, len(names))
    if alone:
        # A table of one column has no separator, so commas in its posts split nothing.
        return alone[0], "\0", False
    raise ToxkgError(
        f"{path} has no column called {' or '.join(text_columns)}. Its first line has: "
        f"{listing(map(repr, first_line)) or 'nothing'}. Name the posts' column with --text-column."
    )


def _rows(
    path: Path, lines: Iterator[str], separator: str, spaced: bool, lines_above: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    start = lines_above + 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield start, row
            start = lines_above + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it"
        else:
            problem = (
                "a quoted cell does not end properly. Check that the file is whole, and double "
                "any quotation marks inside a quoted cell"
            )
        raise ToxkgError(f"{path}, line {start}: {problem}.") from error


def _fit(row: list[str], names: list[str], place: str, separator: str) -> None:
    """Pad or trim a row that differs from the header only by empty, unnamed cells."""
    if any(map(str.strip, row[len(names) :])):
        remedy = f"Put quotation marks around any cell that holds {separator!r}"
    elif any(names[len(row) :]):
        remedy = "Check that the file is whole, and that cells with line breaks are quoted"
    else:
        row[:] = (row + [""] * len(names))[: len(names)]
        return
    raise ToxkgError(
        f"{place}: {counted(len(row), 'cell')}, but the header has {len(names)}. {remedy}."
    )
