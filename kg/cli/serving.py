"""`toxkg serve`."""

import logging
from pathlib import Path
from typing import Any

import click

from kg.cli import options
from kg.cli.terminal import say
from kg.errors import ToxkgError
from kg.server import Settings, create_app

HOST = "127.0.0.1"
SPARE_THREADS = 16  # For lookups, while every worker has a slow query.


@click.command(context_settings={"show_default": True})
@options.graph
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="0 picks a free one."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=Settings.timeout,
    metavar="SECONDS",
    help="How long a query may run.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    default=Settings.workers,
    metavar="N",
    help="How many queries may run at once.",
)
@click.option(
    "--max-memory",
    type=click.IntRange(min=256),
    default=Settings.max_memory,
    metavar="MB",
    help="How much memory a query may use.",
)
@click.option(
    "--max-result",
    type=click.IntRange(min=1),
    default=Settings.max_result,
    metavar="MB",
    help="How large a result may be.",
)
def serve(graph: Path, port: int, **choices: Any) -> None:
    """Serve the graph over HTTP, read-only, to this machine."""
    from waitress.server import create_server

    settings = Settings(**choices)
    app = create_app(graph, settings)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(app, host=HOST, port=port, threads=settings.workers + SPARE_THREADS)
    except OSError as error:
        raise ToxkgError(
            f"Cannot listen on port {port} ({error.strerror}). Choose another with --port."
        ) from error
    address = f"http://{HOST}:{server.effective_port}"  # type: ignore[union-attr]
    say(f"Serving {graph} at {address}/sparql and {address}/api/posts/ID. Ctrl-C stops it.")
    server.run()
