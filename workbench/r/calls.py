"""Calling R: the one door that adapters, records and provenance all go through."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from workbench.core.answers import Answer, announce
from workbench.errors import RWarning
from workbench.r.session import Request, ask_live_r
from workbench.r.wire import normalized
from workbench.runtime.settings import require_number

Responder = Callable[[Request], Answer]
Interceptor = Callable[[Request, Responder], Answer]

_responders: list[Responder] = [ask_live_r]


@dataclass(frozen=True, slots=True)
class RScript:
    """A file under `r_scripts/`, without its suffix, and the packages it needs."""

    path: str
    packages: tuple[str, ...] = ()

    def call(self, function: str, /, **arguments: object) -> Any:
        """Call one of its functions. Numbers come back as arrays, and text as lists."""
        return _value(Request(self.path, function, normalized(arguments), self.packages))


def run_r(
    code: str, /, *, packages: Sequence[str] = (), timeout: float | None = None, **values: object
) -> Any:
    """Evaluate R code with `values` as its variables, and return its last value.

    Values travel as data, never as source text. Numbers come back as arrays, text as lists, named
    lists as dicts. `packages` are checked for and have their versions recorded, not attached.
    """
    if timeout is not None:
        require_number("timeout", timeout, above=0)
    arguments = normalized({"code": code, "values": values})
    return _value(Request("backends/general", "evaluate", arguments, tuple(packages), timeout))


def _value(request: Request) -> Any:
    announce(answer := _responders[-1](request))
    for message in answer.warnings:
        warnings.warn(message, RWarning, stacklevel=3)
    return answer.value


@contextmanager
def intercepted(interceptor: Interceptor) -> Iterator[None]:
    """Route the calls of every thread through `interceptor(request, the responder before it)`."""
    outer = _responders[-1]
    _responders.append(lambda request: interceptor(request, outer))
    try:
        yield
    finally:
        _responders.pop()
