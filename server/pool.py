"""A fixed number of worker processes, each killed when its query passes a limit."""

import multiprocessing
import queue
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO

from flask import abort
from werkzeug.exceptions import GatewayTimeout

from kg.server.settings import Settings
from kg.server.worker import Job, Outcome

MEGABYTE = 1 << 20
WAIT_FOR_WORKER_SECONDS = 1.0
# Started afresh, not by multiprocessing, which would run the host program's main module again.
START = """
import sys
from multiprocessing.connection import Connection
from pathlib import Path
from kg.server.worker import serve
serve(Path(sys.argv[1]), Connection(int(sys.argv[2])), int(sys.argv[3]))
"""


class _Worker:
    def __init__(self, graph: Path, settings: Settings) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        arguments = [str(graph), str(theirs.fileno()), str(settings.max_memory * MEGABYTE)]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", START, *arguments],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
            )

    def kill(self) -> None:
        with self.process, self.connection:
            self.process.kill()


class Pool:
    """Runs queries in workers, which start on first use."""

    def __init__(self, graph: Path, settings: Settings) -> None:
        self._graph, self._settings = graph, settings
        self._idle: queue.LifoQueue[_Worker | None] = queue.LifoQueue()
        for _ in range(settings.workers):
            self._idle.put(None)

    def run(self, job: Job) -> tuple[Outcome, IO[bytes]]:
        """The outcome and the whole result, so that no client is sent part of one."""
        try:
            worker = self._idle.get(timeout=WAIT_FOR_WORKER_SECONDS)
        except queue.Empty:
            abort(503, "Every query worker is busy. Try again, or raise --workers.", retry_after=1)
        result = tempfile.SpooledTemporaryFile(MEGABYTE)  # noqa: SIM115 (the response closes it)
        try:
            if worker and worker.process.poll() is not None:
                worker.kill()
                worker = None
            worker = worker or _Worker(self._graph, self._settings)
            return self._collect(worker, job, result), result
        except BaseException:
            result.close()
            if worker:
                worker.kill()
            worker = None
            raise
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        """Stop the idle workers."""
        while not self._idle.empty():
            if worker := self._idle.get():
                worker.kill()

    def _collect(self, worker: _Worker, job: Job, result: IO[bytes]) -> Outcome:
        limits = self._settings
        deadline = time.monotonic() + limits.timeout
        try:
            worker.connection.send(job)
            while (left := deadline - time.monotonic()) > 0 and worker.connection.poll(left):
                message = worker.connection.recv()
                if isinstance(message, Outcome):
                    return message
                result.write(message)
                if result.tell() > limits.max_result * MEGABYTE:
                    abort(
                        413,
                        f"The result is over the limit of {limits.max_result} MB. "
                        "Add LIMIT to the query, or raise --max-result.",
                    )
        except (EOFError, ConnectionError):
            abort(
                400,
                f"The query was stopped: it needed over {limits.max_memory} MB of memory or is too "
                "deeply nested. Simplify it, or raise --max-memory.",
            )
        raise GatewayTimeout(
            f"The query timed out after {limits.timeout:g} seconds and was stopped. "
            "Narrow it, or raise --timeout.",
        )
