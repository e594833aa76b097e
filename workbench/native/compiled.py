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


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL.

    numba does not notice edits to a kernel in another file: delete the caller's `__pycache__`.
    """
    compile_ = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Function, compile_(function))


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
