"""Posts to review, as a workbook or as Label Studio tasks."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from kg.audit.review import QUEUES, label_studio, workbook
from kg.errors import ToxkgError
from kg.graph import folder
from kg.graph.queries import Argument
from kg.graph.reader import Reader
from kg.linking.matcher import Matcher


def export_queue(
    reader: Reader, queue: str, path: Path, limit: int, arguments: Mapping[str, Argument]
) -> int:
    """Write the head of a queue, and return how many rows it has."""
    check_suffix(path)
    if queue not in QUEUES:
        raise ToxkgError(f"No queue is called {queue!r}. Choose {' or '.join(QUEUES)}.")
    rows = reader.table(queue, arguments, limit=limit).frame()
    write(reader, rows, queue, path)
    return len(rows)


def check_suffix(path: Path) -> None:
    """Refuse a name that does not say which format to write."""
    if path.suffix.lower() not in (".xlsx", ".json"):
        raise ToxkgError(
            f"Cannot tell which format to write to {path}. "
            "End the name with .xlsx for a workbook, or .json for Label Studio."
        )


def write(reader: Reader, rows: pl.DataFrame, queue: str, path: Path) -> None:
    """Write rows with the question that a reviewer is to answer about each."""
    question = pl.lit("Is the parent needed to judge this post?")
    if "group" in rows.columns:
        attacks = pl.col("labels_mean") == "attacks"
        verb = pl.when(attacks).then(pl.lit("attack people for their")).otherwise(pl.lit("mention"))
        group = pl.col("group").str.replace_all("_", " ")
        question = pl.format("Does this post {} {}?", verb, group)
    rows = rows.with_columns(question=question, queue=pl.lit(queue))
    if path.suffix.lower() == ".json":
        label_studio.write(rows, Matcher.load(reader.build / folder.LEXICON), path)
        return
    rows = rows.with_columns(verdict=None, note=None)
    first = ("id", "group", "parent", "text", "question", "verdict", "note")
    order = [name for name in first if name in rows.columns]
    workbook.write(rows.select(*order, pl.exclude(order)), path)
