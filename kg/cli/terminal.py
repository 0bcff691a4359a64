"""Progress, messages and tables for a person at a terminal."""

import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from kg.progress import Progress

if TYPE_CHECKING:
    import rich.progress

    from kg.graph.results import Table, Value

LONGEST_CELL = 300
WIDTH_WHEN_PIPED = 160
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""Text on one line, with nothing in it that a terminal would act on.

    >>> printable("a\nb\x1b[2J")
    'a b\\x1b[2J'
    """
    return CONTROL.sub(lambda c: " " if c[0] in "\t\r\n" else ascii(c[0])[1:-1], text)


def say(message: str = "") -> None:
    """Tell the user something, on standard error."""
    click.echo(printable(message), err=True)


class _Lines(Progress):
    @contextmanager
    def stage(self, title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        start = time.perf_counter()
        yield lambda steps: None
        say(f"{title}: {time.perf_counter() - start:.1f} s")


class _Bars(Progress):
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self._bars = bars

    @contextmanager
    def stage(self, title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        task = self._bars.add_task(printable(title), total=total)
        yield lambda steps: self._bars.advance(task, steps)
        self._bars.update(task, total=1, completed=1)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """Bars on a terminal, and a line for each finished stage in a log."""
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
    ) as bars:
        bars.console.show_cursor(True)  # Ctrl-C kills outright, and would leave it hidden.
        yield _Bars(bars)


def print_table(table: "Table") -> None:
    """Print rows in columns that fit the window, shortening very long cells."""
    from rich import box, console, text
    from rich import table as layout

    width = shutil.get_terminal_size((WIDTH_WHEN_PIPED, 0)).columns
    grid = layout.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    cells = [[_cell(value) for value in row] for row in table.rows]
    for position, name in enumerate(table.columns):
        is_number = any(isinstance(row[position], int | float) for row in table.rows)
        is_prose = any(len(row[position]) > 25 and " " in row[position] for row in cells)
        longest = max([len(name), *(len(row[position]) for row in cells)])
        grid.add_column(
            name,
            justify="right" if is_number else "left",
            overflow="fold",
            # Ids and IRIs are for copying, so sentences give way first.
            no_wrap=not is_prose and longest * len(table.columns) < 3 * width,
        )
    for row in cells:
        grid.add_row(*map(text.Text, row))
    console.Console(width=width).print(grid)


def _cell(value: "Value") -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    shown = printable("" if value is None else str(value))
    return shown if len(shown) <= LONGEST_CELL else f"{shown[:LONGEST_CELL]}…"
