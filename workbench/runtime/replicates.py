"""Independent replicates through joblib: on threads here, or wherever `workers` says."""

import contextlib
import contextvars
import functools
import os
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import joblib

from workbench.runtime.progress import Forecast, track
from workbench.runtime.settings import require_count
from workbench.runtime.threads import is_pooled, pooled_context, set_threads, thread_count

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# What `use_r` sets; other processes follow the caller in these.
_FORWARDED = ("WORKBENCH_R", "WORKBENCH_R_TIMEOUT")
_IMPORT = uuid.uuid4().hex
_WATCH_SECONDS = 0.25
# On smaller matrices, waking the threads costs more than they save.
_WORTH_BLAS_THREADS = 2000
_ADVICE = "To shorten it, lower replicates, folds or permutations, or use wb.workers or --workers."
_inside = threading.local()
_limiting = threading.Lock()
_limits: list[Any] = []


@contextlib.contextmanager
def workers(where: Any) -> Iterator[None]:
    """Within this block, run studies, StARS and the bootstrap on other processes.

    `where` is a number of local processes, or a Dask cluster: its scheduler's address, or a
    `distributed.Client`. Each process has its own R. Results do not depend on the choice.
    """
    settings: dict[str, object]
    with contextlib.ExitStack() as stack:
        if isinstance(where, str) or hasattr(where, "scheduler_info"):
            from workbench.runtime.cluster import cluster_backend

            settings = {"backend": stack.enter_context(cluster_backend(where)), "n_jobs": -1}
        else:
            settings = {"backend": "loky", "n_jobs": require_count("workers", where)}
            settings |= {"initializer": _end_with_parent, "initargs": (os.getpid(),)}
        with joblib.parallel_config(**settings):
            yield


def _end_with_parent(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for that itself."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def run_replicates(
    function: Callable[[Task], Outcome], tasks: Sequence[Task], label: str
) -> Iterator[Outcome]:
    """Yield `function(task)` in order.

    Each task must carry its own randomness, so that the number of workers changes nothing. A
    replicate's own replicates run one after another, where it runs.
    """
    return _run(function, tasks, label, "generator")


def run_unordered(
    function: Callable[[Task], Outcome], tasks: Sequence[Task], label: str
) -> Iterator[Outcome]:
    """As `run_replicates`, but a slow task holds back no finished one."""
    return _run(function, tasks, label, "generator_unordered")


def inside_replicate() -> bool:
    return getattr(_inside, "replicate", False)


def _run(
    function: Callable[[Task], Outcome], tasks: Sequence[Task], label: str, return_as: str
) -> Iterator[Outcome]:
    if inside_replicate():
        yield from map(function, tasks)
        return
    _, configured_jobs = joblib.parallel.get_active_backend()
    parallel = joblib.Parallel(
        configured_jobs or thread_count(), prefer="threads", return_as=return_as
    )
    cancelled = threading.Event()
    job = joblib.delayed(_Job(function, context=pooled_context(cancelled)))
    forecast = Forecast(label, len(tasks), _ADVICE, joblib.effective_n_jobs(parallel.n_jobs))
    # The last bits of a product can depend on how many threads share it.
    with one_blas_thread():
        try:
            for outcome in track(parallel(map(job, tasks)), label, len(tasks)):
                forecast.update()
                yield outcome
        finally:
            cancelled.set()


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first to ask sets it and the last lifts it."""
    with _limiting:
        _limits.append(_limits[0] if _limits else _linear_algebra().limit(limits=1))
    try:
        yield
    finally:
        with _limiting:
            if (limit := _limits.pop()) not in _limits:
                limit.restore_original_limits()


def blas_threads_for(size: int) -> contextlib.AbstractContextManager[None]:
    """One thread for matrices of this size, unless they are so large that more would help.

    threadpoolctl heeds only one Python thread, so a pooled task leaves this to whoever started it.
    """
    limited = size < _WORTH_BLAS_THREADS and not is_pooled()
    return one_blas_thread() if limited else contextlib.nullcontext()


def _this_process() -> tuple[str, int]:
    return _IMPORT, os.getpid()


def _r_settings() -> dict[str, str]:
    return {name: value for name in _FORWARDED if (value := os.environ.get(name))}


@dataclass(frozen=True)
class _Job(Generic[Task, Outcome]):
    function: Callable[[Task], Outcome]
    origin: tuple[str, int] = field(default_factory=_this_process)
    settings: dict[str, str] = field(default_factory=_r_settings)
    # Threads share the caller's context, and so its recording of R's answers.
    context: contextvars.Context = field(default_factory=contextvars.copy_context)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, (self.function, self.origin, self.settings)

    def __call__(self, task: Task) -> Outcome:
        if self.origin != _this_process():
            os.environ.update({**_become_worker(), **self.settings})
        _inside.replicate = True
        try:
            return self.context.copy().run(self.function, task)
        finally:
            _inside.replicate = False


@functools.cache
def _become_worker() -> dict[str, str]:
    """Keep to one core, and return the settings to which this process goes back between callers."""
    set_threads(1)
    _linear_algebra().limit(limits=1)
    return {name: os.environ.get(name, "") for name in _FORWARDED}


@functools.cache
def _linear_algebra() -> Any:
    # SciPy has a BLAS of its own, which must be loaded to be limited.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
