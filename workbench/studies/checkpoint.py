"""A study's finished replicates, in a file of JSON lines.

The first line names the format and the study. Each later line is one replicate, and counts only
once its newline is written, so a killed study leaves nothing half stored.
"""

import fcntl
import json
import math
import os
import time
from pathlib import Path
from typing import Any, Self

from workbench.errors import InputError
from workbench.runtime.files import failing_to
from workbench.studies.replicate import Outcome, Replicate, Task

_FORMAT, _VERSION = "workbench study", 1
_OPENING = json.dumps({"format": _FORMAT})[:-1].encode()
_PARTS = ("designs", "estimators", "metrics", "n", "backends", "seed")
_SECONDS_BETWEEN_SYNCS = 1.0


class Checkpoint:
    """Holds the file open, and locked against another run."""

    def __init__(self, path: Path, study: dict[str, Any]) -> None:
        self._path, self._study = path, study
        self._synced = time.monotonic()
        self.replicates: dict[Task, Replicate] = {}

    def __enter__(self) -> Self:
        with failing_to("write", self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("a+b")
        try:
            self._resume()
        except BaseException:
            self._file.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            os.fsync(self._file.fileno())

    def add(self, replicate: Replicate) -> None:
        fits = [
            {**outcome._asdict(), "values": _spelt_out(outcome.values)}
            for outcome in replicate.outcomes
        ]
        self._append({**replicate.task._asdict(), "seed": replicate.seed, "fits": fits})

    def _resume(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is using {self._path}") from None
        self._file.seek(0)
        content = self._file.read()
        if b"\n" not in content and _OPENING.startswith(content[: len(_OPENING)]):
            self._file.truncate(0)
            self._append({"format": _FORMAT, "version": _VERSION, "study": self._study})
            return
        stored, self.replicates = parse_checkpoint(content, self._path)
        if differing := [part for part in _PARTS if not _same(stored[part], self._study[part])]:
            raise InputError(
                f"{self._path} belongs to a study with other {' and '.join(differing)}; "
                "only the number of replicates may change, so choose another file"
            )
        self._file.truncate(content.rfind(b"\n") + 1)

    def _append(self, entry: dict[str, Any]) -> None:
        with failing_to("write", self._path):
            self._file.write(json.dumps(entry, allow_nan=False).encode() + b"\n")
            self._file.flush()
            if time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()


def parse_checkpoint(content: bytes, path: Path) -> tuple[dict[str, Any], dict[Task, Replicate]]:
    """The study's description and its replicates. A retried one replaces its first attempt."""
    *lines, _unfinished = content.split(b"\n")
    if not lines or not content.startswith(_OPENING):
        raise InputError(f"{path} is not a study's checkpoint")
    study, replicates = {}, {}
    for number, line in enumerate(lines, 1):
        try:
            entry = json.loads(line)
            if number == 1:
                _require_known(entry["version"], path)
                study = {part: entry["study"][part] for part in _PARTS}
                continue
            task = Task(*(entry[name] for name in Task._fields))
            outcomes = [
                Outcome(**{**fit, "values": {k: float(v) for k, v in fit["values"].items()}})
                for fit in entry["fits"]
            ]
            replicates[task] = Replicate(task, entry["seed"], outcomes)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError):
            repair = "; delete that line to run its replicate again" if number > 1 else ""
            raise InputError(f"line {number} of {path} is damaged{repair}") from None
    return study, replicates


def _same(stored: object, asked: object) -> bool:
    """Labelled parts must have the same labels, and the same settings where both state them."""
    if not (isinstance(stored, dict) and isinstance(asked, dict)):
        return stored == asked
    # Only a specification is stored as its call. What a function does is tested by running it.
    return stored.keys() == asked.keys() and all(
        call == asked[label] for label, call in stored.items() if "(" in call
    )


def _require_known(version: object, path: Path) -> None:
    if version != _VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads {_VERSION}; upgrade it"
        )


def _spelt_out(values: dict[str, float]) -> dict[str, float | str]:
    """JSON has no infinity."""
    return {name: value if math.isfinite(value) else str(value) for name, value in values.items()}
