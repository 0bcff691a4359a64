"""Writing query results for other programs, a row at a time."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import islice
from typing import IO

from pyoxigraph import QueryResultsFormat, QueryTriples

from kg.errors import ToxkgError
from kg.graph.results import Results, Value, columns_of, rows_of
from kg.graph.syntaxes import SYNTAXES, as_xml, write_triples

TABULAR = ("csv", "tsv", "json", "jsonl")
W3C_RESULTS = {
    "srj": QueryResultsFormat.JSON,
    "srx": QueryResultsFormat.XML,
    "w3c-csv": QueryResultsFormat.CSV,
    "w3c-tsv": QueryResultsFormat.TSV,
}
OUTPUTS = (*TABULAR, *W3C_RESULTS, *SYNTAXES)


def write(results: Results, file: IO[bytes], name: str, *, limit: int | None = None) -> int | None:
    """Write results in a named format. Returns the number of rows, if the format has rows."""
    if name in TABULAR:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        try:
            rows = islice(rows_of(results), limit)
            writer = _write_json if name.startswith("json") else _write_delimited
            return writer(columns_of(results), rows, text, name)
        finally:
            text.detach()
    if limit is not None:
        raise ToxkgError(
            f"A limit applies to {', '.join(TABULAR)}. Put LIMIT in the query instead."
        )
    if isinstance(results, QueryTriples) and name in SYNTAXES:
        write_triples([results], file, name)
    elif not isinstance(results, QueryTriples) and name in W3C_RESULTS:
        results.serialize(as_xml(file) if name == "srx" else file, W3C_RESULTS[name])
    else:
        fitting = [*TABULAR, *(SYNTAXES if isinstance(results, QueryTriples) else W3C_RESULTS)]
        raise ToxkgError(f"This query's result cannot be {name}. Choose: {', '.join(fitting)}.")
    return None


def _write_delimited(
    columns: list[str], rows: Iterator[tuple[Value, ...]], text: IO[str], name: str
) -> int:
    writer = csv.writer(text, delimiter="\t" if name == "tsv" else ",")
    writer.writerow(columns)
    count = 0
    for row in rows:
        writer.writerow([str(cell).lower() if isinstance(cell, bool) else cell for cell in row])
        count += 1
    return count


def _write_json(
    columns: list[str], rows: Iterator[tuple[Value, ...]], text: IO[str], name: str
) -> int:
    opening, between, closing = ("[", ",\n", "]\n") if name == "json" else ("", "\n", "\n")
    text.write(opening)
    count = 0
    for row in rows:
        record = json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False)
        text.write(between + record if count else record)
        count += 1
    text.write(closing if count or opening else "")
    return count
