"""The referee's own reading of settings that refer to the variables."""

from typing import Any

import numpy as np

from workbench.arrays import Mask, Matrix


def position(column: str | int, names: tuple[str, ...], together: Any = ()) -> int:
    """A whole number is a position, unless it and those given `together` with it are all names."""
    numbers = [str(other) for other in (column, *together) if not isinstance(other, str)]
    if isinstance(column, str) or set(numbers) <= set(names):
        return names.index(str(column))
    return int(column) % len(names)


def columns(setting: Any, names: tuple[str, ...]) -> list[int]:
    return [position(column, names, setting) for column in setting]


def blocks(model: Any, names: tuple[str, ...]) -> tuple[list[int], list[int]]:
    first = columns(model.first, names)
    rest = [column for column in range(len(names)) if column not in first]
    return first, rest if model.second is None else columns(model.second, names)


def matrix(setting: Any, names: tuple[str, ...]) -> Matrix:
    """A matrix goes by its labels if they are the variables' names. A number fills it."""
    if not hasattr(setting, "values"):
        return np.full((len(names),) * 2, float(setting))
    if not (setting.labelled and set(setting.names) == set(names)):
        return np.array(setting.values)
    order = [setting.names.index(name) for name in names]
    return np.array(setting.values[order][:, order])


def scale(setting: Any, names: tuple[str, ...]) -> Matrix:
    """A prior's scale, in which a number multiplies the identity."""
    if hasattr(setting, "values"):
        return matrix(setting, names)
    return np.eye(len(names)) * (1.0 if setting is None else float(setting))


def graph(setting: Any, names: tuple[str, ...]) -> Mask:
    joined = np.zeros((len(names),) * 2, bool)
    if setting is not None and hasattr(setting.given, "values"):
        joined = matrix(setting.given, names) != 0
    elif setting is not None:
        ends = columns([end for pair in setting.given for end in pair], names)
        for first, second in zip(ends[::2], ends[1::2], strict=True):
            joined[first, second] = True
    return (joined | joined.T) & ~np.eye(len(names), dtype=bool)


def concavity(model: Any) -> float | None:
    usual = {"scad": 3.7, "mcp": 3.0}.get(getattr(model, "shape", "lasso"))
    return usual and (model.concavity or usual)
