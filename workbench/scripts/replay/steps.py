"""What a port needs to know of a call: where its inputs came from, and what it gives to others."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.r.values import RMatrix
from workbench.runtime.hashing import fingerprint
from workbench.scripts.replay.saved_call import SavedCall
from workbench.scripts.replay.translation import Equivalent

# Where a native result keeps what a script goes on with.
_ATTRIBUTES = ("precision", "covariance", "correlation", "scores", "adjacency")
# A native value stands in for R's within this share of its size.
_CLOSE = 1e-3


@dataclass(frozen=True, slots=True)
class Input:
    typed: str  # the argument as the script wrote it
    identity: str
    columns: tuple[str, ...] | None


@dataclass(frozen=True, slots=True)
class Step:
    site: tuple[str, int, int, str]  # file, line, column and function
    turn: int
    target: str  # the script's variable for the result
    reached: tuple[int, int]  # the chunk and the last line of the statement that was running
    columns: tuple[str, ...] | None = None  # of the result
    inputs: dict[str, Input] = field(default_factory=dict)  # by the name in the Python
    numbers: dict[float, str] = field(default_factory=dict)  # the name of each single number
    outputs: dict[str, str] = field(default_factory=dict)  # by identity; "{}" is the result


def step_of(call: SavedCall, python: Equivalent, *, passed: bool) -> Step:
    site, reached = call.site, call.reached
    given = [
        (call.typed.get(name, "") + where, part)
        for name, value in call.arguments.items()
        for where, part in _arrays_in(value)
    ]
    inputs = {}
    for name, array in python.arrays.items():
        for typed, part in given:
            if _close(array, np.asarray(part), 1e-12):
                inputs[name] = Input(typed, _identity(part), getattr(part, "columns", None))
                break
    numbers = {
        float(value): typed if (typed := call.typed.get(name, "")).isidentifier() else name
        for name, value in call.arguments.items()
        if isinstance(value, int | float) and not isinstance(value, bool)
    }
    outputs = {}
    if passed and python.code:
        ours = list(_natives(python.result))
        for _, part in _arrays_in(call.result):
            found = (code for code, value in ours if _close(value, np.asarray(part), _CLOSE))
            if code := next(found, None):
                outputs[_identity(part)] = code
    whole = isinstance(call.result, RMatrix) and "{}" in outputs.values()
    return Step(
        (site["file"], int(site["line"]), int(site["column"]), call.name),
        call.turn,
        site["target"] or "",
        (int(reached["file"].split()[1]), int(reached["lines"][1])) if reached else (1, 0),
        call.result.columns if whole else None,
        inputs,
        numbers,
        outputs,
    )


def _arrays_in(value: Any) -> Iterator[tuple[str, Any]]:
    parts = value.items() if isinstance(value, dict) else [("", value)]
    for name, part in parts:
        if isinstance(part, RMatrix | np.ndarray):
            yield name and f"${name}", part


def _natives(result: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(result, dict):
        found = {f'{{}}["{name}"]': part for name, part in result.items()}
    else:
        found = {"{}": result}
        if not isinstance(result, np.ndarray):
            found |= {f"{{}}.{name}": _attribute(result, name) for name in _ATTRIBUTES}
    return ((code, part) for code, part in found.items() if isinstance(part, np.ndarray))


def _attribute(result: object, name: str) -> object:
    try:
        return getattr(result, name, None)
    except ValueError:  # such as the precision of a singular covariance
        return None


def _close(ours: Array, theirs: Array, share: float) -> bool:
    if ours.shape != theirs.shape or {ours.dtype.kind, theirs.dtype.kind} - set("biuf"):
        return False
    size = np.abs(theirs[np.isfinite(theirs)] * 1.0).max(initial=0.0)
    return bool(np.allclose(ours, theirs, rtol=0, atol=share * size, equal_nan=True))


def _identity(value: Any) -> str:
    return fingerprint(np.asarray(value, float))
