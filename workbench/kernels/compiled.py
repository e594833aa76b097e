"""The one way to compile a hot loop."""

import functools
import gc
import re
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from workbench.kernels.callees import as_callee
from workbench.runtime.clock import work_clock
from workbench.runtime.hashing import fingerprint
from workbench.runtime.interrupts import HeldInterrupt

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorise sums; the flags that assume no infinities or NaN stay off.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL."""
    return _compiled(function)


def inner_kernel(function: Function) -> Function:
    """A `kernel` that allocates and returns no array, and so need not count references.

    The counts are atomic: in a short loop body they cost a fifth of the time.
    """
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(cache=True, **_OPTIONS, **options)(function)
    # With NUMBA_DISABLE_JIT set, numba hands back the plain function.
    if isinstance(dispatcher, CPUDispatcher):
        dispatcher.__class__ = _Kernel
        # numba dates a kernel by its own file alone, although it compiles its callees into it.
        dispatcher._cache._cache_file._source_stamp = _source_stamp(function.__module__)
    return cast(Function, dispatcher)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Holds Ctrl-C back until the kernel has returned.

    numba runs some Python to wrap a kernel's result, and crashes if that raises an exception.
    """

    @functools.cached_property
    def _callee(self) -> CPUDispatcher:
        return as_callee(self.py_func, self.targetoptions)

    @property
    def _numba_type_(self) -> types.Type:
        """What another kernel sees under this one's name."""
        return types.Dispatcher(self._callee)

    def __call__(self, *arguments: object, **keywords: object) -> object:
        with HeldInterrupt(unless=global_compiler_lock.is_locked):
            return super().__call__(*arguments, **keywords)


@functools.cache
def _source_stamp(module: str) -> str:
    """A hash of this module and of all the package's modules that it imports, however far."""
    reached, pending = {module}, [module]
    while pending:
        imported = set(_source(pending.pop())[1]) - reached
        reached |= imported
        pending += imported
    return fingerprint([_source(name)[0] for name in sorted(reached)])


@functools.cache
def _source(module: str) -> tuple[str, list[str]]:
    """A module's text, and the modules that it may import from."""
    path = Path(__file__).parents[2].joinpath(*module.split(".")).with_suffix(".py")
    text = path.read_text("utf-8") if path.is_file() else ""
    imports = re.findall(r"(?m)^from (workbench[\w.]*) import (.*)", text)
    members = [f"{home}.{name}" for home, names in imports for name in re.findall(r"\w+", names)]
    return text, [home for home, _ in imports] + members


def _is_ours(compilation: Any) -> bool:
    return bool(compilation.data["dispatcher"].py_func.__module__.startswith("workbench."))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once that the wait is for the compiler."""

    _first = threading.Lock()

    def on_start(self, happening: Any) -> None:
        if _is_ours(happening) and self._first.acquire(blocking=False):
            print("workbench: compiling; later runs reuse the result", file=sys.stderr, flush=True)

    def on_end(self, happening: Any) -> None:
        """There is nothing to add."""


class _CollectorStopper(event.Listener):  # type: ignore[misc]
    """The compiler makes so many lasting objects that looking for garbage takes a sixth of it."""

    def __init__(self) -> None:
        self._stopped: list[bool] = []

    def on_start(self, happening: Any) -> None:
        self._stopped.append(_is_ours(happening) and gc.isenabled())
        if self._stopped[-1]:
            gc.disable()

    def on_end(self, happening: Any) -> None:
        if self._stopped and self._stopped.pop():
            gc.enable()


class _ClockStopper(event.Listener):  # type: ignore[misc]
    def on_start(self, happening: Any) -> None:
        work_clock.pause()

    def on_end(self, happening: Any) -> None:
        work_clock.resume()


event.register("numba:compile", _Announcer())
event.register("numba:compile", _CollectorStopper())
event.register("numba:compiler_lock", _ClockStopper())
