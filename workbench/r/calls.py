"""Calling R: the one door that adapters, records and provenance all go through."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from workbench.errors import RWarning
from workbench.r.session import Answer, Request, ask_live_r
from workbench.r.wire import normalized
from workbench.runtime.settings import require_number

Responder = Callable[[Request], Answer]
Interceptor = Callable[[Request, Responder], Answer]

_process_responders: list[Responder] = [ask_live_r]
_responder: ContextVar[Responder] = ContextVar(
    "responder", default=lambda request: _process_responders[-1](request)
)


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
    answer = _responder.get()(request)
    for message in answer.warnings:
        warnings.warn(message, RWarning, stacklevel=3)
    return answer.value


@contextmanager
def intercepted(interceptor: Interceptor) -> Iterator[None]:
    """Route this context's calls through `interceptor(request, the responder before it)`."""
    outer = _responder.get()
    token = _responder.set(lambda request: interceptor(request, outer))
    try:
        yield
    finally:
        _responder.reset(token)


@contextmanager
def intercepted_everywhere(interceptor: Interceptor) -> Iterator[None]:
    """Like `intercepted`, for every thread and notebook cell of this process."""
    outer = _process_responders[-1]
    _process_responders.append(lambda request: interceptor(request, outer))
    try:
        yield
    finally:
        _process_responders.pop()


@contextmanager
def observed() -> Iterator[list[Answer]]:
    """Collect the answers that R gives in this context."""
    answers: list[Answer] = []

    def observe(request: Request, outer: Responder) -> Answer:
        answers.append(outer(request))
        return answers[-1]

    with intercepted(observe):
        yield answers
