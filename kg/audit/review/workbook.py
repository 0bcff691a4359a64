"""Excel workbooks in which text stays text."""

from pathlib import Path

import polars as pl

from kg.errors import ToxkgError
from kg.files import replacing

MAX_ROWS = 1_048_575
MAX_CELL_CHARACTERS = 32_767
WIDTHS = {"text": 70, "parent": 50, "parent_text": 50, "definitions": 50, "question": 30}
USUAL_WIDTH = 18


def write(table: pl.DataFrame, path: Path) -> None:
    """Write one sheet with a frozen header, and a list of choices under any `verdict`."""
    import xlsxwriter

    if len(table) > MAX_ROWS:
        raise ToxkgError(
            f"{path}: Excel holds {MAX_ROWS:,} rows, not {len(table):,}. Ask for fewer."
        )
    with replacing(path) as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("posts")
        top = {"valign": "top"}
        # The prefix keeps "=1+1" and "007" as text even after someone edits the cell.
        words = book.add_format(top | {"text_wrap": True, "quote_prefix": True})
        number, bold = book.add_format(top), book.add_format({"bold": True})
        for column, values in enumerate(table):
            sheet.set_column(column, column, WIDTHS.get(values.name, USUAL_WIDTH))
            sheet.write_string(0, column, values.name, bold)
            for row, value in enumerate(values, 1):
                if not isinstance(value, str):
                    sheet.write(row, column, value, number)
                elif value.startswith("<r>"):  # XlsxWriter would take it for its own markup.
                    rest = value[2:MAX_CELL_CHARACTERS]
                    sheet.write_rich_string(row, column, "<", "r", rest, words)
                else:
                    sheet.write_string(row, column, value, words)
            if values.name == "verdict" and len(table):
                choices = {"validate": "list", "source": ["yes", "no"], "show_error": False}
                sheet.data_validation(1, column, len(table), column, choices)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.width - 1)
