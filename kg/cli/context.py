"""`toxkg sensitivity detector`, `select` and `gain`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kg
from kg.cli import options
from kg.cli.terminal import print_table, say, shown_progress
from kg.graph.results import Table
from kg.sensitivity.plots import check_plot_path

if TYPE_CHECKING:
    import polars as pl


def _checked_plot(_context: object, _option: object, path: Path | None) -> Path | None:
    if path:
        check_plot_path(path)
    return path


plot = click.option(
    "--plot",
    type=options.PATH,
    callback=_checked_plot,
    metavar="FILE",
    help="Draw the figure, as .png, .svg or .pdf.",
)
table_format = click.option(
    "--format", "form", type=click.Choice(["table", "csv", "json"]), default="table"
)


@click.command()
@options.graph
@click.option("--model", metavar="NAME_OR_FOLDER", help="A Hugging Face classifier to run.")
@click.option("--scores", type=options.PATH, metavar="FILE", help="Or a table of its scores.")
@click.option(
    "--name", metavar="NAME", help="What to call it. Default: the model's or file's name."
)
@click.option(
    "--label", multiple=True, metavar="LABEL", help="A label that means toxic. May be repeated."
)
@click.option(
    "--activation",
    type=click.Choice(["sigmoid", "softmax", "none"]),
    help="How outputs become probabilities. Default: as the model's configuration says.",
)
@click.option("--corpus", metavar="NAME", help="Use only this corpus.")
@options.id_column
@click.option("--score-column", metavar="C", help="The column of scores for the post alone.")
@click.option("--with-parent-column", metavar="C", help="The column of scores with the parent.")
@plot
@table_format
def detector(graph: Path, plot: Path | None, form: str, **choices: Any) -> None:
    """Show a toxicity detector's error on ever more sensitive posts, with and without the parent.

    With neither --model nor --scores, this shows the classifiers that the graph has scores of.
    """
    with shown_progress() as progress:
        curves = kg.evaluate_detector(graph, progress=progress, **choices)
    _print(curves.table, form)
    for note in curves.notes:
        say(note)
    if plot:
        curves.plot(plot)
        say(f"Drew {plot}.")


def _print(table: "pl.DataFrame", form: str) -> None:
    if form == "table":
        print_table(Table(table.columns, table.rows()))
    else:
        text = table.write_csv() if form == "csv" else f"{table.write_json()}\n"
        sys.stdout.buffer.write(text.encode())
