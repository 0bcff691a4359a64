"""The process that runs users' queries. Oxigraph cannot cancel a query, but this can be killed."""

import io
import os
import resource
import signal
import sys
import threading
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat

from kg.errors import ToxkgError
from kg.graph.folder import current_build
from kg.graph.reader import Reader

BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class Job:
    """A query, and the media types to answer in. None means that the client accepts none."""

    sparql: str
    table_type: str | None
    graph_type: str | None


@dataclass(frozen=True)
class Outcome:
    """A job's last message: an HTTP status, with the result's media type or what went wrong."""

    status: int
    detail: str


class _Blocks(io.RawIOBase):
    def __init__(self, server: Connection) -> None:
        self._server = server

    def writable(self) -> bool:
        return True

    def write(self, block: Any) -> int:
        self._server.send(bytes(block))
        return len(block)


def serve(graph: Path, server: Connection, memory_bytes: int) -> None:
    """Answer each job with blocks of bytes and then an outcome, until the server goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # Elsewhere the limit leaves out mapped memory, which is most.
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    reader = None
    while True:
        try:
            job = server.recv()
        except EOFError:
            return
        try:
            if reader is None or reader.build != current_build(graph):
                reader = Reader(graph)
            outcome = _answer(reader, job, server)
        except (ToxkgError, RuntimeError) as error:
            outcome = Outcome(400, str(error))
        server.send(outcome)


def _answer(reader: Reader, job: Job, server: Connection) -> Outcome:
    results = reader.run(job.sparql)
    is_graph = isinstance(results, QueryTriples)
    media_type = job.graph_type if is_graph else job.table_type
    if media_type is None:
        return Outcome(406, "graph" if is_graph else "table")
    syntax = (RdfFormat if is_graph else QueryResultsFormat).from_media_type(media_type)
    with io.BufferedWriter(_Blocks(server), BLOCK_BYTES) as blocks:
        results.serialize(blocks, syntax)  # type: ignore[arg-type]
    return Outcome(200, media_type)


def _end_with_server() -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when the server's end closes, however it died.
    os._exit(0)
