"""CSV and its relatives.

Python's strict reader splits the rows, because Polars' pads a row that was cut short, drops stray
quotation marks and cannot name a line.
"""

import csv
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import polars as pl

from kg.corpus.sheet import BATCH_ROWS, MAX_CELL_CHARACTERS, Batches, Search, Sheet, column_names
from kg.errors import ToxkgError, counted

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
NO_SEPARATOR = "\ud800"  # No decoded text holds half of a surrogate pair.
END_OF_FILE = "\x1a"  # What Windows' copy command ends joined files with.
HEADER_SEARCH_LINES = 50
MAX_HEADER_CHARACTERS = 100_000
MAX_LINE_CHARACTERS = 20 * MAX_CELL_CHARACTERS


class _StrayQuoteError(ToxkgError):
    """A cell opens with a quotation, and goes on after it."""


@dataclass(frozen=True)
class _Dialect:
    lines_above: int
    separator: str
    spaced: bool = False
    quoted: bool = True


def read(path: Path, file: TextIO, search: Search) -> Sheet:
    """The table under the first header that the search accepts."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    dialect = _find_header(path, file, search)
    try:
        return _read(path, file, dialect, search)
    except _StrayQuoteError as error:
        if dialect.separator != "\t":
            raise
        try:  # In TSV as IANA defines it, a quotation mark is only a character.
            return _read(path, file, replace(dialect, quoted=False), search)
        except ToxkgError:
            raise error from None


def _read(path: Path, file: TextIO, dialect: _Dialect, search: Search) -> Sheet:
    rows = _rows(path, file, dialect)
    header_line, header = next(rows)
    names = column_names(header, f"{path}, line {header_line}")
    if len(names) > 1:
        rows = (each for each in rows if not _repeats(each[1], header))
    rows = islice(rows, search.rows)
    batches, lines, width = Batches(), array("q"), len(names)
    while batch := list(islice(rows, BATCH_ROWS)):
        for line, row in batch:
            if len(row) != width:
                _fit(row, names, f"{path}, line {line}", dialect.separator)
            lines.append(line)
        cells = list(chain.from_iterable(row for _, row in batch))
        batches.add(
            pl.DataFrame(
                pl.Series(name, cells[at::width], pl.String)
                for at, name in enumerate(names)
                if name
            )
        )
    if not lines:
        raise ToxkgError(f"{path} has a header and no posts. Check that it was saved whole.")
    separator = SEPARATORS.get(dialect.separator)
    kind = f"text separated by {separator}" if separator else "one column of text"
    sheet = Sheet(path, batches.table(), pl.Series(lines, dtype=pl.Int64), format=kind)
    return sheet.without_totals(search)


def _repeats(row: list[str], header: list[str]) -> bool:
    """Files that were joined end to end each bring their header, and perhaps a byte-order mark."""
    return row[-1] == header[-1] and [row[0].lstrip("\ufeff").strip('"'), *row[1:]] == header


def _lines(file: TextIO) -> Iterator[str]:
    file.seek(0)
    return iter(partial(file.readline, MAX_LINE_CHARACTERS), "")


def _find_header(path: Path, file: TextIO, search: Search) -> _Dialect:
    likeliest: list[str] = []
    widest = 0
    alone: list[int] = []
    doubtful: _Dialect | None = None
    for number, whole_line in enumerate(islice(_lines(file), HEADER_SEARCH_LINES)):
        line = whole_line[:MAX_HEADER_CHARACTERS]
        splits = {
            separator: next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            for separator in SEPARATORS
        }
        separator = max(splits, key=lambda each: (search.is_met(splits[each]), len(splits[each])))
        cells = splits[separator]
        names = [cell for cell in cells if cell.strip()]
        if search.is_met(names):
            # A row of data can hold the word "comment" too, but a title is never as wide.
            is_first_row = len(names) > widest and not alone
            dialect = _Dialect(number, separator, line.count(f"{separator} ") == len(cells) - 1)
            if len(cells) == 1:
                alone.append(number)
            elif search.is_sure(names):
                # A title may be the word "Comment" too, but then this header is wider.
                if not doubtful or (separator == doubtful.separator and len(names) > widest):
                    return dialect
            elif is_first_row and not doubtful:
                doubtful = dialect
        widest = max(widest, len(names))
        if len(likeliest) < min(2, len(names)):
            likeliest = names
    if doubtful:
        return doubtful
    if alone:
        return _Dialect(alone[0], NO_SEPARATOR)
    raise search.failure(path, likeliest)


def _rows(path: Path, file: TextIO, dialect: _Dialect) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        islice(_lines(file), dialect.lines_above, None),
        delimiter=dialect.separator,
        skipinitialspace=dialect.spaced,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        strict=True,
    )
    start = first = dialect.lines_above + 1
    try:
        for row in reader:
            if any(map(str.strip, row)) and row != [END_OF_FILE]:
                yield start, row
            start = first + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise ToxkgError(
                f"{path}, line {start}: a cell is over the limit of {MAX_CELL_CHARACTERS:,} "
                "characters. Shorten it, or close its quotation marks."
            ) from error
        kind = _StrayQuoteError if "expected after" in str(error) else ToxkgError
        raise kind(
            f"{path}, line {start}: a quoted cell does not end properly. Check that the file is "
            "whole, and double any quotation marks inside a quoted cell."
        ) from error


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
