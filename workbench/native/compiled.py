"""The one way to compile a hot loop."""

import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from workbench.runtime.clock import work_clock

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorise sums; the flags that assume no infinities or NaN stay off.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL.

    numba does not notice edits to a kernel in another file: delete the caller's `__pycache__`.
    """
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inner_kernel(function: Function) -> Function:
    """A `kernel` that allocates and returns no array, and so need not count references.

    The counts are atomic: in a short loop body they cost a fifth of the time.
    """
    return cast(Function, numba.njit(**_OPTIONS, _nrt=False)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once that the wait is for the compiler."""

    _first = threading.Lock()

    def on_start(self, happening: Any) -> None:
        ours = happening.data["dispatcher"].py_func.__module__.startswith("workbench.")
        if ours and self._first.acquire(blocking=False):
            print("workbench: compiling; later runs reuse the result", file=sys.stderr, flush=True)

    def on_end(self, happening: Any) -> None:
        """There is nothing to add."""


class _ClockStopper(event.Listener):  # type: ignore[misc]
    def on_start(self, happening: Any) -> None:
        work_clock.pause()

    def on_end(self, happening: Any) -> None:
        work_clock.resume()


event.register("numba:compile", _Announcer())
event.register("numba:compiler_lock", _ClockStopper())
