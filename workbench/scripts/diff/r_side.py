"""Tracing the R script in a fresh process, or taking that trace from a record."""

import contextlib
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.core.answers import Answer, observed
from workbench.errors import RecordError, RUnavailableError
from workbench.r.calls import RScript, answered_live_by
from workbench.r.session import Request, ask_fresh_r
from workbench.runtime.files import write_atomically
from workbench.runtime.hashing import fingerprint
from workbench.scripts.diff.trace import (
    MOST_DRAWS,
    MOST_NUMBERS,
    MOST_RUNS,
    Event,
    Site,
    Stop,
    Trace,
)
from workbench.scripts.diff.values import Value
from workbench.scripts.replay.document import Document

_SCRIPT = RScript("diff/trace")
_ROWS, _FIELDS, _ITEMS, _AXES = "\x1e", "\x1f", "\x1d", "\x1c"
_FILE_NAME = re.compile(r"""["']([^"'\n\0]{1,200}\.\w{1,8})["']""")
_LARGEST_FILE = 20_000_000


@dataclass(frozen=True, slots=True)
class RRun:
    trace: Trace
    inputs: dict[Event, Array]  # what a graphical lasso was handed
    printed: str
    versions: dict[str, str]
    recorded: bool


def run_r_side(document: Document, timeout: float | None) -> RRun:
    chunks = [
        {"lines": chunk.lines, "options": chunk.options, "knitted": document.knitted}
        for chunk in document.chunks
    ]

    def in_fresh_process(request: Request) -> Answer:
        return _traced(document, replace(request, timeout=timeout))

    with answered_live_by(in_fresh_process), observed() as answers:
        answer = _SCRIPT.call("trace_script", chunks=chunks, front_matter=document.front_matter)
    if answers[0].recorded:
        _restore_files(document, answer["read"], answer["written"])
    events, inputs = _events(document, answer)
    trace = Trace(events, _stop(document, answer["stopped"]))
    return RRun(trace, inputs, answer["printed"][0], answers[0].versions, answers[0].recorded)


def _traced(document: Document, request: Request) -> Answer:
    """Paths are added here, so that a record does not depend on where the script is kept."""
    files = _named_files(document)
    before = {name: path.stat().st_mtime_ns for name, path in files.items() if path.is_file()}
    limits = {"runs": MOST_RUNS, "numbers": MOST_NUMBERS, "draws": MOST_DRAWS}
    with tempfile.TemporaryDirectory(prefix="diff-") as folder:
        settings = {
            "limits": {name: np.array(limit) for name, limit in limits.items()},
            "scripts": str(resources.files("workbench.r_scripts")),
            "directory": str(document.path.absolute().parent),
            "folder": folder,
        }
        console = Path(folder) / "console"
        answer = ask_fresh_r(replace(request, arguments=request.arguments | settings), console)
        printed = console.read_text("utf-8", "replace")
    if (stop := _stop(document, answer.value["stopped"])) and stop.lacking:
        # A record may then stand in.
        raise RUnavailableError(f"{stop.reason}, which line {stop.line} of the R script needs")
    read, written = {}, {}
    for name, path in files.items():
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
            if path.stat().st_mtime_ns == before.get(name):
                read[name] = _digest(path)
            elif path.suffix.lower() not in (".pdf", ".png", ".svg", ".jpg", ".jpeg"):
                written[name] = np.frombuffer(path.read_bytes(), np.uint8)
    versions = {name: version for name, (version,) in dict(answer.value.pop("packages")).items()}
    value = answer.value | {"printed": [printed[:20_000]], "read": read, "written": written}
    # A script's warnings are its own affair, and R would have printed them.
    return replace(answer, value=value, versions=answer.versions | versions, warnings=())


def _named_files(document: Document) -> dict[str, Path]:
    """The files below the script's folder that its text names."""
    folder = document.path.absolute().parent.resolve()
    lines = (line for chunk in document.chunks for line in chunk.lines)
    paths = {name: folder / name for line in lines for name in _FILE_NAME.findall(line)}
    return {
        name: path
        for name, path in paths.items()
        if not Path(name).is_absolute() and path.resolve().is_relative_to(folder)
    }


def _digest(path: Path) -> str:
    return fingerprint(path.read_bytes().replace(b"\r\n", b"\n").decode("latin-1"))


def _restore_files(document: Document, read: dict[str, str], written: dict[str, Array]) -> None:
    """The port may read what R wrote, so a record brings those files with it."""
    for name, path in _named_files(document).items():
        if name in read and path.is_file() and _digest(path) != read[name]:
            raise RecordError(
                f"the record is stale: {name} has changed; record it again where R is installed"
            )
        if name in written:
            content = written[name].astype(np.uint8).tobytes()
            if not path.exists():
                write_atomically({path: content})
            elif path.read_bytes() != content:
                raise RecordError(
                    f"{name} is not the file that R wrote when the record was made; move it away, "
                    "and the record will bring R's"
                )


def _stop(document: Document, stopped: dict[str, Any] | None) -> Stop | None:
    if stopped is None:
        return None
    chunk = document.chunks[stopped["chunk"].item() - 1]
    reason = " ".join(stopped["reason"][0].split())
    return Stop(
        chunk.offset + stopped["line"].item(), chunk.cell, reason, stopped["lacking"].item()
    )


def _rows(text: list[str]) -> Iterator[list[str]]:
    return (row.split(_FIELDS) for row in text[0].split(_ROWS) if row)


def _site(document: Document, number: int, fields: list[str]) -> Site:
    name, scope, role, index, lines, reads, calls, solver, converging, signs = fields
    chunk = document.chunks[int(index) - 1]
    first, last = map(int, lines.split(_ITEMS))
    # R knows where a statement starts, which for a loop without braces is the loop's own line.
    target = re.compile(rf"^[^#]*(?<![\w.$]){re.escape(name)}(?![\w.])[^#]*?(<-|(?<![=!<>])=(?!=))")
    span = range(first, min(last, len(chunk.lines)) + 1)
    first = next((line for line in span if target.match(chunk.lines[line - 1])), first)
    stated, _, source = solver.partition(_ITEMS)
    return Site(
        number,
        name,
        scope,
        role,  # type: ignore[arg-type]
        chunk.offset + first,
        chunk.offset + last,
        chunk.cell,
        frozenset(reads.split(_ITEMS)) - {""},
        frozenset(calls.split(_ITEMS)) - {""},
        (float(stated), source) if stated else None,
        converging == "1",
        frozenset(signs.split(_ITEMS)),
    )


def _events(document: Document, answer: dict[str, Any]) -> tuple[list[Event], dict[Event, Array]]:
    sites = [_site(document, *numbered) for numbered in enumerate(_rows(answer["sites"]))]
    nodes, numbers, used = _rows(answer["nodes"]), answer["numbers"], 0
    events: list[Event] = []
    inputs, runs = {}, Counter[int]()
    for number, start, drew, count in answer["events"].reshape(-1, 4).astype(int).tolist():
        holders: dict[int, Value] = {}
        for _ in range(count):
            depth, kind, key, dimensions, axes = next(nodes)
            value = Value(kind)  # type: ignore[arg-type]
            if shape := tuple(map(int, dimensions.split())):
                entries = numbers[used : (used := used + int(np.prod(shape)))]
                labels = tuple(tuple(a.split(_ITEMS)) if a else None for a in axes.split(_AXES))
                known = labels if len(labels) == len(shape) else ()
                value = Value(value.kind, entries.reshape(shape, order="F"), known)
            holders[int(depth)] = value
            if int(depth) > 0:
                with contextlib.suppress(KeyError):
                    holders[int(depth) - 1].parts[key[1:] if key[0] == "$" else int(key)] = value
        event = Event(
            len(events), sites[number - 1], runs[number], start, bool(drew), holders.get(0)
        )
        runs[number] += 1
        events.append(event)
        if -1 in holders and holders[-1].entries is not None:
            inputs[event] = holders[-1].entries
    return events, inputs
