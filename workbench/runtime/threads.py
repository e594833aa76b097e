"""Threads for compiled kernels, which release the GIL."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, ContextVar, copy_context
from typing import TypeVar

from workbench.runtime.settings import require_count

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_VARIABLE = "WORKBENCH_THREADS"
_cancellation: ContextVar[threading.Event | None] = ContextVar("cancellation", default=None)


class Cancelled(Exception):
    """Ends a pooled task whose result nobody waits for any more."""


def set_threads(count: int) -> None:
    """Limit the threads of the native solvers, here and in child processes."""
    os.environ[_VARIABLE] = str(require_count("count", count))


def is_pooled() -> bool:
    """Whether this is one of several tasks that share the threads."""
    return _cancellation.get() is not None


def thread_count() -> int:
    if is_pooled():
        return 1
    if setting := os.environ.get(_VARIABLE):
        return require_count(_VARIABLE, int(setting) if setting.isdecimal() else setting)
    return _usable_cores()


@functools.cache
def _usable_cores() -> int:
    """joblib's count allows for the process's affinity and for a container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def checkpoint() -> None:
    """Call between kernel runs, so that Ctrl-C also stops the tasks of `thread_map`."""
    if (cancelled := _cancellation.get()) is not None and cancelled.is_set():
        raise Cancelled


def pooled_context(cancelled: threading.Event) -> Context:
    """The caller's context for tasks on other threads, which start no threads of their own."""
    context = copy_context()
    if _cancellation.get() is None:
        context.run(_cancellation.set, cancelled)
    return context


def thread_map(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Map in order over threads. A nested map runs serially on its caller's thread."""
    tasks = list(items)
    workers = min(thread_count(), len(tasks))
    if workers <= 1:
        return [function(task) for task in tasks]
    cancelled = threading.Event()
    context, pool = pooled_context(cancelled), ThreadPoolExecutor(workers)
    try:
        return list(pool.map(lambda task: context.copy().run(function, task), tasks))
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
