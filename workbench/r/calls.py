"""Calling R: the one door that adapters, records and provenance all go through."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from workbench.checking.values.origin import Origin, remember
from workbench.core.answers import Answer, announce
from workbench.errors import RCallError, RWarning, UnsupportedError
from workbench.r.attribution import parts_of
from workbench.r.objects import for_r, from_r_object
from workbench.r.session import Request, ask_live_r, launch_r
from workbench.r.wire import normalized
from workbench.runtime.settings import require_number

Responder = Callable[[Request], Answer]
Interceptor = Callable[[Request, Responder], Answer]

# The scripts that evaluate code which the user wrote.
USERS_CODE = ("backends/general",)

_live: ContextVar[Responder] = ContextVar("live", default=ask_live_r)
_responders: list[Responder] = [lambda request: _live.get()(request)]


@dataclass(frozen=True, slots=True)
class RScript:
    """A file under `r_scripts/`, without its suffix, and the packages it needs."""

    path: str
    packages: tuple[str, ...] = ()

    def call(self, function: str, /, **arguments: object) -> Any:
        """Call one of its functions. Numbers come back as arrays, and text as lists.

        A script names in `may_decline` a package whose own errors mean that it refuses the problem.
        Those raise `UnsupportedError`.
        """
        value = _value(Request(self.path, function, normalized(arguments), self.packages))
        if isinstance(value, dict) and "declined_by" in value:
            (package,), reason = value["declined_by"], " ".join(" ".join(value["reason"]).split())
            raise UnsupportedError(f"this {package} declines the problem ({reason})")
        return value


def run_r(
    code: str, /, *, packages: Sequence[str] = (), timeout: float | None = None, **values: object
) -> Any:
    """Evaluate R code with `values` as its variables, and return its last value.

    Values travel as data, never as source text. Numbers come back as arrays, text as lists, named
    lists as dicts; with names or levels they are an `RArray`, an `RText` or an `RList`. A table of
    numbers is a matrix in R, and any other a data frame. `packages` are checked for and have their
    versions recorded, not attached.
    """
    if timeout is not None:
        require_number("timeout", timeout, above=0)
    bare, labels = for_r(values, "")
    arguments = normalized({"code": code, "values": bare, "labels": labels})
    request = Request("backends/general", "evaluate", arguments, tuple(packages), timeout)
    result = from_r_object(_value(request))
    counts = frozenset(_row_counts(list(values.values())))
    remember(result, Origin(counts, frozenset(re.findall(r"[\w.]+", code))))
    return result


def expect_calls() -> None:
    """Start R ahead of its first call, unless a record or another process may answer."""
    if len(_responders) == 1 and _live.get() is ask_live_r:
        launch_r()


def _row_counts(value: Any) -> Iterator[int]:
    items = list(value.values()) if isinstance(value, dict) else value
    if shape := getattr(items, "shape", ()):
        yield shape[0]
    elif isinstance(items, list | tuple) and items:
        if isinstance(items[0], int | float) and all(isinstance(x, int | float) for x in items):
            yield len(items)
        else:
            yield from (count for item in items for count in _row_counts(item))


def _value(request: Request) -> Any:
    warned: Sequence[str] = ()
    try:
        announce(answer := replace(_responders[-1](request), parts=parts_of(request)))
        warned = answer.warnings
        return answer.value
    except RCallError as error:
        warned = error.warnings if request.script in USERS_CODE else ()
        raise
    finally:
        for message in warned:
            warnings.warn(message, RWarning, stacklevel=3)


@contextmanager
def intercepted(interceptor: Interceptor) -> Iterator[None]:
    """Route the calls of every thread through `interceptor(request, the responder before it)`."""
    outer = _responders[-1]
    _responders.append(lambda request: interceptor(request, outer))
    try:
        yield
    finally:
        _responders.pop()


@contextmanager
def answered_live_by(responder: Responder) -> Iterator[None]:
    """Put another process in the place of the shared worker. Records still see each call."""
    token = _live.set(responder)
    try:
        yield
    finally:
        _live.reset(token)
