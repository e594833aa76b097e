"""The arguments of one call: nudged, made smaller, and written as Python."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from workbench.checking.values.nudging import nudged

Arguments = dict[str, Any]

_MOST_TRIES = 300


def nearby(arguments: Arguments, turn: int) -> Arguments:
    """The arguments with other last digits. Whole numbers may be counts, and stay as they are."""

    def nudge(numbers: Any) -> Any:
        return np.where(numbers == numbers.round(), numbers, nudged(numbers, turn))

    return {name: _on_floats(value, nudge) for name, value in arguments.items()}


def shrunk(arguments: Arguments, still_fails: Callable[[Arguments], bool]) -> Arguments:
    tries = iter(range(_MOST_TRIES))
    while True:
        allowed = (smaller for smaller, _ in zip(_smaller(arguments), tries, strict=False))
        if (found := next(filter(still_fails, allowed), None)) is None:
            return arguments
        arguments = found


def as_python(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        return f"pd.DataFrame({as_python(value.to_dict('list'))}{_index(value)})"
    if isinstance(value, pd.Series):
        return f"pd.Series({as_python(value.tolist())}{_index(value)})"
    if isinstance(value, np.ndarray):
        return f"np.array({as_python(value.tolist())})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{k!r}: {as_python(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_python, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("nan", "np.nan").replace("inf", "np.inf")
    return repr(value.item() if isinstance(value, np.generic) else value)


def _index(table: Any) -> str:
    return "" if isinstance(table.index, pd.RangeIndex) else f", index={table.index.tolist()!r}"


def _smaller(arguments: Arguments) -> Iterator[Arguments]:
    """Fewer rows or columns, in every argument that has as many, and then fewer digits."""
    shapes = [getattr(value, "shape", ()) for value in arguments.values()]
    for axis in (0, 1):
        for length in sorted({shape[axis] for shape in shapes if len(shape) > axis}, reverse=True):
            for width in (length >> k for k in range(1, length.bit_length())):
                for start in range(0, length, width):
                    kept = np.delete(np.arange(length), slice(start, start + width))
                    yield {n: _taken(value, axis, length, kept) for n, value in arguments.items()}
    for digits in range(4):
        rounded = {n: _on_floats(v, lambda a, d=digits: a.round(d)) for n, v in arguments.items()}  # type: ignore[misc]
        if as_python(rounded) != as_python(arguments):
            yield rounded


def _taken(value: Any, axis: int, length: int, kept: Any) -> Any:
    shape = getattr(value, "shape", ())
    if shape[axis : axis + 1] != (length,):
        return value
    if isinstance(value, np.ndarray):
        symmetric = len(shape) == 2 and np.array_equal(value, value.T)
        return value[np.ix_(kept, kept)] if symmetric else value.take(kept, axis)
    taken = value.take(kept, axis=axis)
    return taken.reset_index(drop=True) if isinstance(value.index, pd.RangeIndex) else taken


def _on_floats(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, pd.DataFrame):
        return value.apply(lambda column: _on_floats(column, change))
    if isinstance(value, pd.Series) and value.dtype == float:
        return pd.Series(change(value.to_numpy()), value.index, name=value.name)
    return change(value) if isinstance(value, np.ndarray) and value.dtype == float else value
