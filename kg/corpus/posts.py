"""The columns that every table of posts may have: ids, text, parents, dates and toxicity."""

import hashlib

import polars as pl

from kg.corpus import cells
from kg.corpus.model import ReadOptions
from kg.corpus.sheet import Sheet
from kg.errors import ToxkgError

ID_COLUMNS = ("id", "post_id", "comment_id")
TEXT_COLUMNS = ("text", "comment_text", "comment", "post")
PARENT_ID_COLUMNS = ("parent_id", "reply_to")
PARENT_TEXT_COLUMNS = ("parent_text", "parent")
DATE_COLUMNS = ("created_date", "created_at", "created")
MAX_ID_CHARACTERS = 1_000
WHOLE_FLOAT = r"^(\d+)[.,]0+$"  # A column of numbers with gaps comes out of pandas as 239522.0.


def read_posts(sheet: Sheet, options: ReadOptions) -> pl.DataFrame:
    """One row for each row of the sheet."""
    text_column = sheet.find(options.text_column, TEXT_COLUMNS)
    assert text_column, "the header was found by this column"
    texts = sheet.cells[text_column]
    if sheet.values(text_column).is_null().all():
        raise ToxkgError(
            f"{sheet.path}: the column {text_column} is empty. Name another with --text-column."
        )
    id_column = sheet.find(options.id_column, ID_COLUMNS)
    ids = _given_ids(sheet, id_column) if id_column else _hashed_ids(sheet, texts)
    columns = {"id": ids, "text": texts} | _parents(sheet, options, ids)
    if date_column := sheet.find(None, DATE_COLUMNS):
        columns["created"] = cells.dates(sheet, date_column)
    return pl.DataFrame(columns)


def _given_ids(sheet: Sheet, column: str) -> pl.Series:
    ids = sheet.values(column)
    sheet.refuse(column, ids.is_null(), "is empty. Give every post an id.")
    if ids.str.contains(WHOLE_FLOAT).all():
        ids = ids.str.replace(WHOLE_FLOAT, "$1")
    too_long = ids.str.len_chars() > MAX_ID_CHARACTERS
    sheet.refuse(column, too_long, f"is over {MAX_ID_CHARACTERS:,} characters. Shorten the id.")
    repeats = (~ids.is_first_distinct()).arg_true()
    if not repeats.is_empty():
        first = sheet.lines[(ids == ids[repeats[0]]).arg_true()[0]]
        sheet.fail(
            column,
            repeats[0],
            f"is also the id on line {first}. Give each post one row and its own id, "
            "or name another column with --id-column.",
        )
    return ids


def _hashed_ids(sheet: Sheet, texts: pl.Series) -> pl.Series:
    """Ids that survive re-sorting the file. Copies of a text are ordered by their other cells."""
    hashes = pl.Series([hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts])
    rows = sheet.cells.select(row=pl.concat_str(pl.all(), separator="\0"), hash=hashes)
    copy = pl.col("row").rank("ordinal").over("hash")
    numbered = pl.when(copy > 1).then(pl.format("{}-{}", "hash", copy)).otherwise("hash")
    return rows.select(numbered).to_series()


def _parents(sheet: Sheet, options: ReadOptions, ids: pl.Series) -> dict[str, pl.Series]:
    if options.parent_column:
        given = [sheet.find(options.parent_column, ())]
    else:
        given = [sheet.find(None, PARENT_ID_COLUMNS), sheet.find(None, PARENT_TEXT_COLUMNS)]
    parents = {}
    for column in filter(None, given):
        if _holds_ids(sheet, column, ids):
            parents["parent_id"] = _parent_ids(sheet, column, ids)
        else:
            parents["parent_text"] = sheet.cells[column].set(sheet.values(column).is_null(), None)
    if parents:
        no_parent = pl.all_horizontal(pl.all().is_null())
        parents["starts_thread"] = pl.DataFrame(parents).select(no_parent).to_series()
    return parents


def _holds_ids(sheet: Sheet, column: str, ids: pl.Series) -> bool:
    if column in PARENT_ID_COLUMNS or column.endswith("_id"):
        return True
    if column.endswith("text"):
        return False
    parents = cells.present(sheet, column).drop_nulls()
    return (parents.is_in(ids.implode()) | parents.str.contains(r"^\S*\d\S*$")).all()


def _parent_ids(sheet: Sheet, column: str, ids: pl.Series) -> pl.Series:
    exact = sheet.values(column)
    whole = cells.present(sheet, column).str.replace(WHOLE_FLOAT, "$1")
    return exact.zip_with(exact.is_in(ids.implode()).fill_null(False), whole)
