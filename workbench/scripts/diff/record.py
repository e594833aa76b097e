"""R's run in a file, for machines without R.

It keeps what the script showed and ended with. Of any other value that holds rows of the data, it
keeps only the size, the sum and the sum of squares, which are enough to tell a match.
"""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from workbench.checking.values.tree import Value
from workbench.errors import RecordError
from workbench.r.record_format import packed, read_record, unpacked, write_record
from workbench.r.records import require_unchanged
from workbench.runtime.hashing import fingerprint
from workbench.scripts.diff.first_records import is_of_script, run_of_trace
from workbench.scripts.diff.side import Side
from workbench.scripts.running.folder import home_of
from workbench.scripts.running.run import (
    DIGEST,
    DREW,
    LOADED,
    Panel,
    Run,
    Statement,
    Step,
    Stop,
    reach,
)
from workbench.scripts.running.snapshots import digest_of
from workbench.scripts.source import Document, Place


def write_run(path: Path, document: Document, run: Run) -> None:
    statements = list(dict.fromkeys(step.statement for step in run.steps))
    values = _without_rows(run)
    content = {
        "statements": [
            [s.id, _place(s.place), s.last_line, s.scope, sorted(s.reads), sorted(s.words),
             sorted(map(repr, s.numbers)), s.texts, s.inner]
            for s in statements
        ],
        "steps": [
            [s.statement.id, s.how, s.name, _value(values.get(s, s.value)), sorted(s.traits),
             s.scope, s.panel and dataclasses.astuple(s.panel)]
            for s in run.steps
        ],
        "stop": run.stop and [run.stop.place and _place(run.stop.place), run.stop.reason],
        "printed": run.printed,
        "pictures": [[_place(place), _bytes(content)] for place, content in run.pictures],
        "written": {name: _bytes(content) for name, content in run.written.items()},
        "notes": run.notes,
        "cut": run.cut and _place(run.cut),
    }  # fmt: skip
    header = {"question": document.path.name, "input_hash": fingerprint(document.text)}
    write_record(
        path, {**header, "versions": run.versions, "files": run.read, "calls": [], "run": content}
    )


def read_run(path: Path, document: Document) -> Run:
    """Raises `RecordError` if the script, or any file that R read for it, has changed."""
    record = read_record(path)
    same = (
        record["input_hash"] == fingerprint(document.text)
        if "run" in record
        else is_of_script(record, document)
    )
    if not same:
        raise RecordError(
            f"the record {path} is stale: it was made from another script; record it again where R "
            "is installed"
        )
    run = _run(record["run"]) if "run" in record else run_of_trace(record, document)
    run.versions, run.recorded, run.read = record["versions"], True, record.get("files", run.read)
    require_unchanged(path, run.read, home_of(document.path))
    return run


def _without_rows(run: Run) -> dict[Step, Value]:
    """The values that must change before they are stored."""
    side = Side(run)
    read = [step for step in run.steps if step.how == "given" or LOADED in step.traits]
    lengths = {len(p.entries) for step in read for p in side.pieces[step] if p.size > 1}
    needs = side.results()
    from_data = {*read, *reach(read, "children")}
    found = {}
    for step in (s for s in from_data if s.value and not s.is_shown):
        pieces = side.pieces[step]
        results = [
            p.route for p in pieces if needs.get(p) in ("needed", "ended") and not p.optional
        ]
        draws = DREW in step.traits and not any(map(side.is_input, pieces))

        def withheld(
            value: Value, route: tuple[Any, ...], kept: list[Any] = results, draws: bool = draws
        ) -> Value:
            if value.entries is None:
                parts = {k: withheld(part, (*route, k)) for k, part in value.parts.items()}
                return value.but(parts=parts, labels=())
            entries = value.entries
            long = bool(lengths & set(entries.shape)) or max(entries.shape, default=0) > 100
            copied = entries.ndim < 3 and any(
                map(side.is_data, entries.reshape(len(np.atleast_1d(entries)), -1).T)
            )
            if DIGEST in value.traits or not (long or copied):
                return value
            if draws or any(own[: len(route)] == route for own in kept):
                return value.but(labels=())
            return digest_of(entries).marked(*value.traits)

        found[step] = withheld(step.value, ())  # type: ignore[arg-type]
    return found


def _run(content: dict[str, Any]) -> Run:
    statements = {
        number: Statement(
            number, Place(*place), last, scope, frozenset(map(tuple, reads)), frozenset(words),
            frozenset(map(float, numbers)), tuple(texts), inner,
        )
        for number, place, last, scope, reads, words, numbers, texts, inner in content["statements"]
    }  # fmt: skip
    steps = [
        Step(
            statements[number],
            how,
            name,
            _unpacked(value),
            frozenset(traits),
            scope,
            panel and Panel(panel[0], tuple(panel[1]), panel[2]),
        )
        for number, how, name, value, traits, scope, panel in content["steps"]
    ]
    stop, cut = content["stop"], content["cut"]
    return Run(
        steps,
        stop and Stop(stop[0] and Place(*stop[0]), stop[1]),
        content["printed"],
        [(Place(*place), unpacked(picture).tobytes()) for place, picture in content["pictures"]],
        {name: unpacked(file).tobytes() for name, file in content["written"].items()},
        notes=content["notes"],
        cut=cut and Place(*cut),
    )


def _place(place: Place) -> tuple[Any, ...]:
    return dataclasses.astuple(place)


def _bytes(content: bytes) -> Any:
    return packed(np.frombuffer(content, np.uint8))


def _value(value: Value | None) -> Any:
    if value is None:
        return None
    if value.entries is not None and value.kind != "numbers":
        return None
    entries = value.entries
    numbers = (
        None if entries is None else [entries.real, *([entries.imag] * (entries.dtype.kind == "c"))]
    )
    inner = [
        [[key, _value(part)] for key, part in side.items()] for side in (value.parts, value.index)
    ]
    return [value.kind, packed(numbers), value.labels, sorted(value.traits), *inner]


def _unpacked(stored: Any) -> Any:
    if stored is None:
        return None
    kind, numbers, labels, traits, *inner = stored
    halves = unpacked(numbers)
    entries = halves and (halves[0] if len(halves) == 1 else halves[0] + 1j * halves[1])
    parts, index = ({k: found for k, part in side if (found := _unpacked(part))} for side in inner)
    axes = tuple(axis and tuple(axis) for axis in labels)
    return Value(kind, entries, axes, parts, frozenset(traits), index)
