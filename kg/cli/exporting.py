"""`toxkg export` and `toxkg report`."""

from pathlib import Path
from typing import Any

import click

from kg import export as exporting
from kg.cli import options
from kg.cli.terminal import say
from kg.files import replacing
from kg.graph.reader import Reader
from kg.graph.syntaxes import SYNTAXES


@click.command()
@options.graph
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FILE", help="Or '-' for stdout."
)
@click.option(
    "--format", type=click.Choice(list(SYNTAXES)), help="Default: as the file's suffix says."
)
@click.option("--inferred", is_flag=True, help="Add each inferred link as a triple of its own.")
@click.option("--spans", is_flag=True, help="Add each mention as a Web Annotation.")
@click.option("--no-text", is_flag=True, help="Leave out the text of posts and their parents.")
@click.option("--no-annotators", is_flag=True, help="Leave out who made each judgement.")
@click.option(
    "--ontologies", is_flag=True, help="Copy other people's ontologies too. Check their licences."
)
def export(graph: Path, output: Path, no_text: bool, no_annotators: bool, **choices: Any) -> None:
    """Write the graph as RDF. A name that ends in .gz is gzipped."""
    reader = Reader(graph)
    exporting.export(reader, output, text=not no_text, annotators=not no_annotators, **choices)
    if output.is_file():
        say(f"Wrote {output} ({output.stat().st_size / 1e6:,.1f} MB).")


@click.command()
@options.graph_or_url
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FILE.html", help="A file."
)
def report(graph: str, output: Path) -> None:
    """Write the overview and the top of both queues as one web page. GRAPH may be a URL."""
    from kg.server.pages.report import render_report

    page = render_report(Reader(graph))
    with replacing(output) as file:
        file.write(page.encode())
    if output.is_file():
        say(f"Wrote {output}.")
