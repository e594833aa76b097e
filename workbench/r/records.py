"""Recording R's answers, and giving them back on machines without R."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from workbench import errors
from workbench.core.answers import Answer
from workbench.errors import RecordError, RError, RUnavailableError
from workbench.r.calls import Responder, intercepted
from workbench.r.record_format import (
    packed,
    read_record,
    same_arguments,
    sketch,
    unpacked,
    write_record,
)
from workbench.r.session import Request

Source = Literal["record", "live", "either"]

_FAILURES = {
    kind.__name__: kind
    for kind in (errors.RCallError, errors.RCrashError, errors.RTimeoutError, RUnavailableError)
}


@contextmanager
def recording(path: Path, question: str, input_hash: str) -> Iterator[None]:
    """Store R's answers in `path`, if the block ends without error and R answered at all."""
    calls: list[dict[str, Any]] = []
    versions: dict[str, str] = {}

    def record(request: Request, live: Responder) -> Answer:
        call = {"function": _function(request), "arguments": sketch(request.arguments)}
        try:
            answer = live(request)
        except RError as error:
            calls.append({**call, "failure": type(error).__name__, "message": str(error)})
            raise
        versions.update(answer.versions)
        outcome = {"warnings": list(answer.warnings), "seconds": answer.seconds}
        calls.append(
            {**call, "versions": answer.versions, **outcome, "value": packed(answer.value)}
        )
        return answer

    with intercepted(record):
        yield
    if versions:
        header = {"question": question, "input_hash": input_hash, "versions": versions}
        write_record(path, {**header, "calls": calls})


@contextmanager
def replaying(path: Path, input_hash: str, *, source: Source) -> Iterator[None]:
    """Answer from the "record", from "live" R, or from "either": the record where R is missing.

    A record of another input or of other calls raises `RecordError` in every case.
    """
    record = read_record(path)
    stale = f"the record {path} is stale: %s; record it again where R is installed"
    if record["input_hash"] != input_hash:
        raise RecordError(stale % "it was made from another input")
    unused = list(record["calls"])
    asked = False

    def replay(request: Request, live: Responder) -> Answer:
        nonlocal asked
        # Live R of another version may take another route after the first call, so only that one
        # shows the record to be stale.
        first, asked = not asked, True
        call = _find(request, unused, record["calls"])
        if source != "record" and (call is not None or not first):
            try:
                return live(request)
            except RUnavailableError:
                if source == "live":
                    raise
        if call is None:
            raise RecordError(stale % f"it answers {record['question']}, not this call")
        if "failure" in call:
            raise _FAILURES[call["failure"]](f"{call['message']} (recorded)")
        value, warned = unpacked(call["value"]), tuple(call["warnings"])
        return Answer(value, call["versions"], warned, call["seconds"], recorded=True)

    with intercepted(replay):
        yield


def _find(request: Request, unused: list[Any], calls: list[Any]) -> dict[str, Any] | None:
    """Repeats of one call get their answers in order, as random ones differ."""
    function, arguments = _function(request), sketch(request.arguments)
    for pool in (unused, calls):
        for index, call in enumerate(pool):
            if call["function"] == function and same_arguments(call["arguments"], arguments):
                found: dict[str, Any] = pool.pop(index) if pool is unused else call
                return found
    return None


def _function(request: Request) -> str:
    return f"{request.script}::{request.function}"
