"""The geometry of small plots. A template draws them as SVG."""

import math
from dataclasses import dataclass
from typing import Any

from kg.graph.results import Table

LEFT, RIGHT, TOP, BOTTOM = 58, 384, 10, 190
MOST_TICKS = 6


@dataclass(frozen=True)
class Chart:
    """Counts against one axis. Every position is in the drawing's own units."""

    title: str
    x_label: str
    table: Table
    series: dict[str, list[tuple[float, float]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    bar_width: float
    left: int = LEFT
    right: int = RIGHT
    bottom: int = BOTTOM


def chart(
    title: str, x_label: str, table: Table, *, step: float, bars: bool = False
) -> Chart | None:
    """Plot each column of counts against the first, whose values are multiples of `step`."""
    rows: list[Any] = table.rows
    if not rows:
        return None
    counts = {round(row[0] / step): row[1:] for row in rows}
    first, last = min(0, min(counts)), max(1, max(counts))
    slots = range(first, last + 1)
    y_step = _round_step(max(max(row) for row in counts.values()))
    y_top = y_step * max(1, math.ceil(max(max(row) for row in counts.values()) / y_step))

    def x(slot: int) -> float:
        return round(LEFT + (slot - first + 0.5) / len(slots) * (RIGHT - LEFT), 1)

    def y(count: int) -> float:
        return round(BOTTOM - count / y_top * (BOTTOM - TOP), 1)

    series = {
        name.replace("_", " "): [(x(s), y(counts[s][at] if s in counts else 0)) for s in slots]
        for at, name in enumerate(table.columns[1:])
        if any(row[at] for row in counts.values())
    }
    every = _round_step(len(slots) - 1)
    return Chart(
        title,
        x_label,
        table,
        series,
        x_ticks=[(x(slot), f"{slot * step:g}") for slot in slots if slot % every == 0],
        y_ticks=[(y(count), f"{count:,}") for count in range(0, y_top + 1, y_step)],
        bar_width=round(0.8 * (RIGHT - LEFT) / len(slots), 1) if bars else 0,
    )


def _round_step(span: int) -> int:
    """The smallest of 1, 2, 5, 10, 20 and so on that crosses the span in few enough ticks."""
    steps = (digit * 10**power for power in range(19) for digit in (1, 2, 5))
    return int(next(step for step in steps if span < step * MOST_TICKS))
