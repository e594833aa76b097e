"""Recording R's answers, and giving them back on machines without R."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from workbench import errors
from workbench.core.answers import Answer
from workbench.errors import InputError, RecordError, RError, RUnavailableError
from workbench.r.calls import USERS_CODE, Responder, intercepted
from workbench.r.record_format import (
    packed,
    read_record,
    require_replaceable,
    same_arguments,
    sketch,
    unpacked,
    write_record,
)
from workbench.r.session import Request
from workbench.runtime.hashing import fingerprint

Source = Literal["record", "live", "either"]

_FAILURES = {
    kind.__name__: kind
    for kind in (errors.RCallError, errors.RCrashError, errors.RTimeoutError, RUnavailableError)
}

_open_records: list[tuple[Path, bool, Source]] = []


@contextmanager
def kept_in(
    path: Path,
    question: str,
    input_hash: str = "",
    *,
    near: dict[str, Any] | None = None,
    renew: bool = False,
    source: Source = "either",
) -> Iterator[None]:
    """Write the record if it is absent or to be renewed, and otherwise hold the calls to it."""
    _open_records.append((path, renew, source))
    try:
        if renew or not (path.exists() or source == "record"):
            require_replaceable(path)
            keeping = recording(path, question, input_hash, near)
        else:
            keeping = replaying(path, input_hash, source=source, near=near)
        with keeping:
            yield
    finally:
        _open_records.pop()


def record_policy(script: Path, path: Path | None, renew: bool) -> tuple[Path | None, bool, Source]:
    """Where a script's run is kept, whether it is to be renewed, and who is to answer.

    Inside a block that keeps R's calls, that is a file beside the block's own.
    """
    if not _open_records:
        if renew and path is None:
            raise InputError("there is no record to renew; name its file with record= or --record")
        return path, renew, "either"
    own, renewing, source = _open_records[-1]
    holds_it = own.exists() and not renewing and any(
        call["function"].startswith("diff/") for call in read_record(own)["calls"]
    )  # fmt: skip
    beside = own if holds_it else own.with_name(f"{own.stem}.{script.name}.json")
    return path or beside, renew or renewing, source


@contextmanager
def recording(
    path: Path, question: str, input_hash: str, near: dict[str, Any] | None = None
) -> Iterator[None]:
    """Store R's answers in `path`, if the block ends without error and R answered at all.

    `near` is a sketch of the input, which unlike its hash survives a change in the last bits.
    """
    calls: list[dict[str, Any]] = []
    versions: dict[str, str] = {}
    files: dict[str, str] = {}

    def note(used: Mapping[str, str], read: Iterable[str]) -> None:
        versions.update(used)
        files.update(file_hashes(map(Path, read), path.absolute().parent))

    def record(request: Request, live: Responder) -> Answer:
        call: dict[str, Any] = {"function": _function(request), "arguments": _sketch(request)}
        call |= {"code": request.arguments["code"]} if "code" in request.arguments else {}
        try:
            answer = live(request)
        except RError as error:
            call |= {"failure": type(error).__name__, "message": str(error)}
            if isinstance(error, errors.RCallError):
                note(error.versions or {}, error.read)
                call["warnings"] = list(error.warnings)
            calls.append(call)
            raise
        note(answer.versions, answer.read)
        outcome = {"warnings": list(answer.warnings), "seconds": answer.seconds}
        calls.append(
            {**call, "versions": answer.versions, **outcome, "value": packed(answer.value)}
        )
        return answer

    with intercepted(record):
        yield
    if versions:
        header = {"question": question, "input_hash": input_hash, "versions": versions}
        header |= {"files": files} if files else {}
        write_record(path, {**header, **({"input": near} if near else {}), "calls": calls})


@contextmanager
def replaying(
    path: Path, input_hash: str, *, source: Source, near: dict[str, Any] | None = None
) -> Iterator[None]:
    """Answer from the "record", from "live" R, or from "either": the record where R is missing.

    A record of another input or of other calls raises `RecordError` in every case.
    """
    record = read_record(path)
    stale = f"the record {path} is stale: %s; record it again where R is installed"
    # An older record has no sketch of its input, and the arguments of its calls then decide.
    if record["input_hash"] != input_hash and not (
        near and same_arguments(record.get("input", near), near)
    ):
        raise RecordError(stale % "it was made from another input")
    require_unchanged(path, record.get("files", {}), path.absolute().parent)
    unused = list(record["calls"])
    asked = False

    def replay(request: Request, live: Responder) -> Answer:
        nonlocal asked
        # Live R of another version may take another route after the first call, so only that one
        # shows the record to be stale. The user's own calls have no such excuse.
        first = not asked or request.script in USERS_CODE
        call = _find(request, unused, record["calls"])
        asked = asked or call is not None
        if source != "record" and (call is not None or not first):
            try:
                return live(request)
            except RUnavailableError:
                if source == "live":
                    raise
        if call is None:
            raise RecordError(stale % f"it answers {record['question']}, not this call")
        if "failure" in call:
            failure = _FAILURES[call["failure"]](f"{call['message']} (recorded)")
            vars(failure)["warnings"] = tuple(call.get("warnings", ()))
            raise failure
        value, warned = unpacked(call["value"]), tuple(call["warnings"])
        return Answer(value, call["versions"], warned, call["seconds"], recorded=True)

    with intercepted(replay):
        yield


def file_hashes(paths: Iterable[Path], folder: Path) -> dict[str, str]:
    """The hash of each file, by its path from `folder`, so that the two can move together."""
    return {os.path.relpath(path, folder): _hash(path) for path in paths if path.is_file()}


def require_unchanged(record: Path, hashes: Mapping[str, str], folder: Path) -> None:
    """A file that is absent is no change, since a record is also for those who lack R's files."""
    for name, known in hashes.items():
        if (path := folder / name).is_file() and _hash(path) != known:
            raise RecordError(
                f"the record {record} is stale: {path.name} has changed; record it again where R "
                "is installed"
            )


def _hash(path: Path) -> str:
    # git may change the ends of lines from one machine to the next.
    return fingerprint(path.read_bytes().replace(b"\r\n", b"\n").decode("latin-1"))


def _find(request: Request, unused: list[Any], calls: list[Any]) -> dict[str, Any] | None:
    """Repeats of one call get their answers in order, as random ones differ."""
    function, arguments = _function(request), _sketch(request)
    for pool in (unused, calls):
        for index, call in enumerate(pool):
            if call["function"] == function and same_arguments(call["arguments"], arguments):
                found: dict[str, Any] = pool.pop(index) if pool is unused else call
                return found
    return None


def _sketch(request: Request) -> dict[str, Any]:
    if request.script not in USERS_CODE:
        return sketch(request.arguments)
    arguments = dict(request.arguments)
    labels = sketch(arguments.pop("labels", None))["exact"]
    return {**sketch(arguments, by_column=True), "labels": fingerprint(labels)}


def _function(request: Request) -> str:
    return f"{request.script}::{request.function}"
