"""Where the stages that treat each post on its own are run: here, or on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeVar

from kg import __version__
from kg.errors import ToxkgError

Shared = TypeVar("Shared")
Batch = TypeVar("Batch")
Result = TypeVar("Result")

PATIENCE_SECONDS = 30  # For a scheduler to answer, and for a worker to turn up.
BATCHES_PER_THREAD = 2  # In flight. More would only pile up in memory.


class Workers:
    """This process."""

    def map(
        self, work: Callable[[Shared, Batch], Result], shared: Shared, batches: Iterable[Batch]
    ) -> Iterator[Result]:
        """The result of `work` on each batch, in order."""
        return (work(shared, batch) for batch in batches)


HERE = Workers()


class _Cluster(Workers):
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def map(
        self, work: Callable[[Shared, Batch], Result], shared: Shared, batches: Iterable[Batch]
    ) -> Iterator[Result]:
        # A task, not scattered data, so that the scheduler can make it again if its worker dies.
        held = self._client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        room = BATCHES_PER_THREAD * max(1, sum(self._client.nthreads().values()))
        running: deque[Any] = deque()
        for batch in batches:
            running.append(
                self._client.submit(_unpacked, work, held, pickle.dumps(batch), pure=False)
            )
            if len(running) >= room:
                yield self._result(running.popleft())
        while running:
            yield self._result(running.popleft())

    def _result(self, future: Any) -> Any:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        try:
            while True:
                try:
                    return future.result(PATIENCE_SECONDS)
                except TimeoutError:
                    self.wait_for_a_worker()
        except KilledWorker as error:
            raise ToxkgError(
                f"One batch killed several workers of {self._address}. Give each more memory."
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise ToxkgError(f"Lost the scheduler at {self._address}. Run this again.") from error

    def wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, PATIENCE_SECONDS)
        except TimeoutError as error:
            raise ToxkgError(
                f"The scheduler has no workers. Start some with: dask worker {self._address}"
            ) from error


@contextmanager
def workers_at(address: str | None) -> Iterator[Workers]:
    """The workers of the Dask scheduler at an address, or without one, this process."""
    if not address:
        yield HERE
        return
    if not find_spec("distributed"):
        raise ToxkgError("A cluster needs Dask. In toxkg's folder, run: pip install '.[cluster]'")
    import dask.config
    from distributed import Client

    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise ToxkgError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` "
            "printed, like tcp://HOST:8786."
        ) from error
    # A batch of posts is meant to be large.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "10GB"}):
        cluster = _Cluster(client, address)
        cluster.wait_for_a_worker()
        versions = client.run(lambda: __import__("kg").__version__, on_error="return")
        if odd := [worker for worker, version in versions.items() if version != __version__]:
            raise ToxkgError(f"The worker {odd[0]} lacks toxkg {__version__}. Install it there.")
        yield cluster


def _unpacked(work: Callable[[Shared, Any], Result], shared: Shared, batch: bytes) -> Result:
    """A batch travels as bytes, so that Dask does not search it for tasks."""
    return work(shared, pickle.loads(batch))
