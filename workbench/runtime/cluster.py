"""A joblib backend on a Dask cluster."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from joblib.parallel import AutoBatchingMixin, ParallelBackendBase

from workbench.errors import InputError, WorkbenchError

_PATIENCE_SECONDS = 10


@contextlib.contextmanager
def cluster_backend(where: Any) -> Iterator["_Cluster"]:
    """`where` is a scheduler's address, or a client, which stays open."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a cluster needs Dask: pip install "r-interop-workbench[dask]"') from None
    with contextlib.ExitStack() as stack:
        client = where
        if isinstance(where, str):
            if ":" not in where:
                raise InputError(f"a Dask address looks like tcp://HOST:PORT, got {where!r}")
            try:
                client = Client(where, timeout=_PATIENCE_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"no Dask scheduler answers at {where}: {error}") from None
            stack.callback(client.close)
        yield _Cluster(client)


class _Cluster(AutoBatchingMixin, ParallelBackendBase):  # type: ignore[misc]
    """Sends tasks whole, so that Dask can repeat them when a worker dies.

    joblib's own Dask backend scatters large arguments, which die with their worker, and does not
    report a task that fails outside its function, such as one that cannot be unpickled.
    """

    supports_retrieve_callback = True
    MAX_IDEAL_BATCH_DURATION = 1.0

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client
        self._pending: set[Any] = set()

    def effective_n_jobs(self, n_jobs: int) -> int:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError("the Dask cluster has no workers") from None
        # With one job, joblib would run everything in this process.
        return max(2, sum(self._client.nthreads().values()))

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        future = self._client.submit(_call, _Opaque(func), pure=False)
        self._pending.add(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        from distributed import CancelledError, KilledWorker

        self._pending.discard(future)
        try:
            return future.result()
        except KilledWorker as error:
            raise WorkbenchError("a replicate killed every Dask worker that ran it") from error
        except CancelledError as error:
            raise WorkbenchError("the Dask cluster was lost, or cancelled the work") from error

    def abort_everything(self, ensure_ready: bool = True) -> None:
        if self._client.status == "running":
            self._client.cancel(list(self._pending))

    def terminate(self) -> None:
        self.reset_batch_stats()


class _Opaque:
    """Holds a batch without joblib's reference to this backend, and hides it from Dask's graph."""

    def __init__(self, batch: Any) -> None:
        self.calls = batch.items


def _call(batch: _Opaque) -> list[Any]:
    return [function(*arguments, **keywords) for function, arguments, keywords in batch.calls]
