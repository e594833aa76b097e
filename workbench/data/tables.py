"""Turning a user's array or DataFrame into numbers with labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Matrix
from workbench.errors import InputError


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
    """Copy `source` into floats, with NaN for missing cells."""
    frame = source if isinstance(source, pd.DataFrame) else _frame_of(source)
    if frame.empty:
        raise InputError(f"the table is empty: {len(frame)} rows by {frame.shape[1]} columns")
    if names is None and not isinstance(frame.columns, pd.RangeIndex):
        names = frame.columns
    labels = _labels(names, frame.shape[1])
    positional = frame.index.equals(pd.RangeIndex(len(frame)))
    rows = None if positional else list(frame.index)
    table = Table(_numbers(frame, labels), labels, rows, labelled=names is not None)
    if (infinite := np.isinf(table.values)).any():
        raise InputError(f"{table.cell(infinite)} is infinite")
    return table


def _frame_of(source: object) -> pd.DataFrame:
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
        return tuple(f"V{column + 1}" for column in range(count))
    labels = tuple(map(str, names))
    if len(labels) != count:
        raise InputError(f"got {len(labels)} names for {count} columns")
    if len(set(labels)) < count:
        repeated = [name for name, times in Counter(labels).items() if times > 1]
        raise InputError(f"more than one column is named {listed(repeated)}; rename them")
    return labels


def _numbers(frame: pd.DataFrame, names: tuple[str, ...]) -> Matrix:
    if any(dtype.kind not in "biuf" for dtype in set(frame.dtypes)):
        columns = (column for _, column in frame.items())
        frame = pd.DataFrame(dict(zip(names, map(_numeric_column, columns, names), strict=True)))
    return np.array(frame.to_numpy(np.float64, na_value=np.nan), order="C")


def _numeric_column(column: "pd.Series[Any]", name: str) -> Matrix:
    if column.dtype.kind in "mMc" or isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(
            f"column {name!r} holds {column.dtype}, not real numbers; drop or recode it"
        )
    numbers = pd.to_numeric(column, errors="coerce")
    if (text := (numbers.isna() & column.notna()).to_numpy()).any():
        row = int(text.argmax())
        raise InputError(f"row {row + 1}, column {name!r} holds {column.iloc[row]!r}, not a number")
    return numbers.to_numpy(np.float64, na_value=np.nan)
