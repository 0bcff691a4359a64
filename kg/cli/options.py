"""Arguments and options that several commands share."""

import os
from pathlib import Path

import click

from kg.errors import ToxkgError
from kg.files import STANDARD_OUTPUT
from kg.sensitivity.plots import check_plot_path

PATH = click.Path(path_type=Path)

graph = click.argument("graph", type=PATH)
graph_or_url = click.argument("graph")
id_column = click.option("--id-column", metavar="C", help="The column of post ids.")
text_column = click.option("--text-column", metavar="C", help="The column of post texts.")
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Fixes every random choice. Default: 0.",
)
license = click.option(
    "--license", metavar="IRI", help="The licence of your corpora, for the description."
)
model = click.option(
    "--model", type=PATH, metavar="MODEL", help="A sensitivity model. Default: the shipped one."
)
text_only = click.option(
    "--text-only", is_flag=True, help="Predict sensitivity without the posts' own votes."
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="Work on the posts at this Dask scheduler's workers."
)
table_format = click.option(
    "--format", "form", type=click.Choice(["table", "csv", "json"]), default="table"
)


def _checked_plot(_context: object, _option: object, path: Path | None) -> Path | None:
    if path:
        check_plot_path(path)
    return path


plot = click.option(
    "--plot",
    type=PATH,
    callback=_checked_plot,
    metavar="FILE",
    help="Draw the figure, as .png, .svg or .pdf.",
)


def check_output(output: Path, *inputs: str | Path | None) -> None:
    """Refuse a place that cannot or must not be written, before the work rather than after it."""
    if output.is_dir():
        raise ToxkgError(f"{output} is a folder. Give -o the name of a file.")
    nearest = next(each for each in output.absolute().parents if each.exists())
    if not (output == STANDARD_OUTPUT or output.exists() or _takes_files(nearest)):
        raise ToxkgError(f"Cannot write {output}: {nearest} is no folder that you may write in.")
    for path in filter(None, inputs):
        if output.exists() and Path(path).exists() and output.samefile(path):
            raise ToxkgError(f"Writing to {output} would destroy an input. Choose another name.")


def _takes_files(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.W_OK)


def named_values(params: tuple[str, ...]) -> dict[str, str]:
    """The values of `--param`, by name."""
    arguments: dict[str, str] = {}
    for param in params:
        name, equals, value = param.partition("=")
        if not equals:
            raise ToxkgError(f"--param {param} has no value. Write it as NAME=VALUE.")
        if name in arguments:
            raise ToxkgError(f"--param {name} is given twice. Give it once, as in {name}=a,b.")
        arguments[name] = value
    return arguments
