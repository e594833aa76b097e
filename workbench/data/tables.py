"""Turning a user's array or DataFrame into numbers with labels."""

import functools
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Matrix
from workbench.data.identifiers import KEPT, suspects
from workbench.errors import InputError

_LEAVE_OUT = "drop the column (--drop), or use it as the rows' classes (--groups)"


class Table(NamedTuple):
    values: Matrix
    names: tuple[str, ...]
    rows: Sequence[Any] | None  # the user's row labels, where they are more than positions
    labelled: bool  # whether the names are the user's own

    def cell(self, where: Mask) -> str:
        """Name the first marked cell; rows count from 1."""
        row, column = np.argwhere(where)[0]
        label = "" if self.rows is None else f" ({str(self.rows[row])!r})"
        return f"row {row + 1}{label}, column {self.names[column]!r}"


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote names for a one-line message."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def as_table(source: object, names: Iterable[object] | None = None) -> Table:
    """Copy `source` into floats, with NaN for missing cells.

    Giving `names` declares every column a variable, whatever it looks like.
    """
    frame = source if isinstance(source, pd.DataFrame) else _frame_of(source)
    if frame.empty:
        raise InputError(f"the table is empty: {len(frame)} rows by {frame.shape[1]} columns")
    if names is None and not isinstance(frame.columns, pd.RangeIndex):
        names = frame.columns
        _refuse_identifiers(frame)
    labels = _labels(names, frame.shape[1])
    positional = frame.index.equals(pd.RangeIndex(len(frame)))
    rows = None if positional else list(frame.index)
    table = Table(_numbers(frame, labels), labels, rows, labelled=names is not None)
    if (infinite := np.isinf(table.values)).any():
        raise InputError(f"{table.cell(infinite)} is infinite")
    return table


def _frame_of(source: object) -> pd.DataFrame:
    if isinstance(source, str | os.PathLike):
        raise InputError("expected a table, got a file's name; wb.read_table(path) reads one")
    try:
        array = np.asanyarray(source)
    except ValueError:
        raise InputError("the table's rows differ in length") from None
    if array.ndim != 2:
        found = f"shape {array.shape}" if array.ndim else type(source).__name__
        raise InputError(f"expected a DataFrame or a two-dimensional array, got {found}")
    return pd.DataFrame(array, copy=False)


def _labels(names: Iterable[object] | None, count: int) -> tuple[str, ...]:
    if names is None:
        return placeholder_names(count)
    labels = tuple(map(str, names))
    if len(labels) != count:
        raise InputError(f"got {len(labels)} names for {count} columns")
    require_distinct(labels)
    return labels


@functools.lru_cache(maxsize=8)
def placeholder_names(count: int) -> tuple[str, ...]:
    return tuple(f"V{column + 1}" for column in range(count))


def require_distinct(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise InputError(f"more than one column is named {listed(repeated)}; rename them")


def _refuse_identifiers(frame: pd.DataFrame) -> None:
    for position, reason, certain in suspects(frame):
        name = str(frame.columns[position])
        # Evenly spaced floats are more often a design than a numbering.
        telling = certain or frame.dtypes.iloc[position].kind != "f"
        if telling and name not in frame.attrs.get(KEPT, ()):
            raise InputError(
                f"column {name!r} {reason}; drop it or make it the index, or declare it a "
                "variable with wb.Observations(table, names=table.columns)"
            )


def _numbers(frame: pd.DataFrame, names: tuple[str, ...]) -> Matrix:
    if any(dtype.kind not in "biuf" for dtype in set(frame.dtypes)):
        columns = (column for _, column in frame.items())
        frame = pd.DataFrame(dict(zip(names, map(_numeric_column, columns, names), strict=True)))
    return np.array(frame.to_numpy(np.float64, na_value=np.nan), order="C")


def _numeric_column(column: "pd.Series[Any]", name: str) -> Matrix:
    if column.dtype.kind in "mMc" or isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(f"column {name!r} holds {column.dtype}, not real numbers; {_LEAVE_OUT}")
    numbers = pd.to_numeric(column, errors="coerce")
    if (text := (numbers.isna() & column.notna()).to_numpy()).any():
        row = int(text.argmax())
        cell = repr(column.iloc[row])[:60]
        advice = f"mend it, or declare it missing (--na {cell})" if numbers.count() else _LEAVE_OUT
        raise InputError(f"row {row + 1}, column {name!r} holds {cell}, not a number; {advice}")
    return numbers.to_numpy(np.float64, na_value=np.nan)
