"""The options that say how to read a corpus."""

from collections.abc import Callable
from typing import Any

import click

from kg.cli import options

READING_OPTIONS = (
    options.id_column,
    options.text_column,
    click.option("--parent-column", metavar="C", help="The column of parents' ids or texts."),
    click.option("--targets-column", metavar="C", help="The column of group or identity names."),
    click.option(
        "--asked-groups", metavar="GROUPS", help="The groups that annotators were asked about."
    ),
    click.option(
        "--labels-mean",
        type=click.Choice(["mentions", "attacks"]),
        help="Whether a target label marks any mention of a group, or only an attack on it.",
    ),
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command every option for reading."""
    for option in reversed(READING_OPTIONS):
        command = option(command)
    return command
