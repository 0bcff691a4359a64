"""Arguments and options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

graph = click.argument("graph", type=PATH)
id_column = click.option("--id-column", metavar="C", help="The column of post ids.")
text_column = click.option("--text-column", metavar="C", help="The column of post texts.")
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Fixes every random choice. Default: 0.",
)
model = click.option(
    "--model", type=PATH, metavar="MODEL", help="A sensitivity model. Default: the shipped one."
)
