"""Reading a returned table, and finding the posts that its rows name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from kg.corpus.columns import ID_COLUMNS
from kg.corpus.formats import read_sheet
from kg.corpus.posts import references
from kg.corpus.sheet import NoTableError, Search, Sheet
from kg.errors import ToxkgError, listing
from kg.graph.reader import Reader
from kg.graph.results import Table


def read_table(path: Path, wanted: Sequence[str], remedy: str) -> Sheet:
    """The table, in a file of any format, whose header has one of the `wanted` names."""
    try:
        sheet = read_sheet(path, Search(wanted, ID_COLUMNS))
    except NoTableError as error:
        raise ToxkgError(f"{path} has no column called {' or '.join(wanted)}. {remedy}") from error
    spelled = {found: name for name in wanted if (found := sheet.find(None, [name]))}
    return replace(sheet, cells=sheet.cells.rename(spelled))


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
    sheet.refuse(column, used & sheet.values(column).is_null(), "is empty. Give the post's id.")
    ids = references(sheet, column, known["id"])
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
