"""Turning a user's array or DataFrame into numbers with labels."""

import functools
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Matrix
from workbench.data.identifiers import KEPT, remedy, suspects
from workbench.data.non_answers import is_non_answer
from workbench.errors import InputError

_LEAVE_OUT = (
    "drop the column (--drop), use it as the rows' classes (--groups), or remove its means if it "
    "says whose row each is (within= or --within; --subject pairs two groups by it)"
)


@dataclass(frozen=True, slots=True)
class Table:
    values: Matrix
    names: tuple[str, ...]
    index: "pd.Index[Any]"  # the rows' labels
    labelled: bool  # whether the names are the user's own

    def cell(self, where: Mask) -> str:
        """Name the first marked cell; rows count from 1."""
        row, column = np.argwhere(where)[0]
        label = "" if isinstance(self.index, pd.RangeIndex) else f" ({str(self.index[row])!r})"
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
    frame = as_frame(source)
    if not frame.size:
        raise InputError(f"the table is empty: {len(frame)} rows by {frame.shape[1]} columns")
    kinds = frame.dtypes.tolist()
    # Most tables hold only numbers, and are converted once for the screening and the result.
    plain = all(kind.kind in "biuf" for kind in set(kinds))
    values = _floats(frame) if plain else None
    if names is None and not isinstance(frame.columns, pd.RangeIndex):
        names = frame.columns.tolist()
        _refuse_identifiers(frame, kinds, values)
        if not plain:
            _refuse_non_answers(frame)
    labels = _labels(names, len(kinds))
    if values is None:
        columns = (column for _, column in frame.items())
        values = np.column_stack(list(map(_numeric_column, columns, labels)))
    table = Table(values, labels, frame.index, labelled=names is not None)
    if (infinite := np.isinf(table.values)).any():
        raise InputError(f"{table.cell(infinite)} is infinite")
    return table


def as_frame(source: object) -> pd.DataFrame:
    """A DataFrame as it is, and a polars table, an Arrow table or an array as one."""
    if hasattr(source, "to_pandas"):
        source = source.to_pandas()
    if isinstance(source, pd.DataFrame):
        return source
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


def kept_as_typed(frame: pd.DataFrame, values: Matrix) -> pd.DataFrame:
    """A copy for the referee. It shares the memory of `values` if they are the very same cells."""
    cells = frame.to_numpy() if frame.shape == values.shape else np.empty(0, object)
    if cells.dtype == values.dtype and (cells.view(np.int64) == values.view(np.int64)).all():
        return pd.DataFrame(values, frame.index, frame.columns, copy=False)
    return frame.copy()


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


def _refuse_identifiers(frame: pd.DataFrame, kinds: list[Any], values: Matrix | None) -> None:
    for position, reason, certain in suspects(frame, kinds, values):
        name = str(frame.columns[position])
        # Evenly spaced floats are more often a design than a numbering.
        telling = certain or kinds[position].kind != "f"
        if telling and name not in frame.attrs.get(KEPT, ()):
            raise InputError(
                f"column {name!r} {reason}; drop it or make it the index, or declare it a "
                "variable with wb.Observations(table, names=table.columns)"
                + (remedy(name, frame.iloc[:, position]) if "identifiers" in reason else "")
            )


def _refuse_non_answers(frame: pd.DataFrame) -> None:
    """A level such as "Don't know" would count as a point of an ordered factor's scale."""
    for position, (name, kind) in enumerate(frame.dtypes.items()):
        if not getattr(kind, "ordered", False) or name in frame.attrs.get(KEPT, ()):
            continue
        for level in filter(is_non_answer, frame.iloc[:, position].dropna().unique()):
            raise InputError(
                f"column {name!r} has the level {level!r}, which is no answer on its scale; make "
                f"it a gap with table[{name!r}].cat.remove_categories([{level!r}]), or declare it "
                "an answer with wb.Observations(table, names=table.columns)"
            )


def _floats(frame: pd.DataFrame) -> Matrix:
    return np.array(frame.to_numpy(np.float64, na_value=np.nan), order="C")


def _numeric_column(column: "pd.Series[Any]", name: str) -> Matrix:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        if (
            column.dtype.categories.dtype.kind in "iuf"
            and column.cat.categories.is_monotonic_increasing
        ):
            return column.to_numpy(np.float64, na_value=np.nan)
        # The levels count from 1, as R's `as.numeric` counts them.
        return np.where(column.isna(), np.nan, column.cat.codes + 1.0)
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(
            f"column {name!r} holds categories with no order; make it an ordered factor, or "
            f"{_LEAVE_OUT}"
        )
    if column.dtype.kind in "mMc":
        raise InputError(f"column {name!r} holds {column.dtype}, not real numbers; {_LEAVE_OUT}")
    numbers = pd.to_numeric(column, errors="coerce")
    if (text := (numbers.isna() & column.notna()).to_numpy()).any():
        row = int(text.argmax())
        cell = repr(column.iloc[row])[:60]
        advice = f"mend it, or declare it missing (--na {cell})" if numbers.count() else _LEAVE_OUT
        raise InputError(f"row {row + 1}, column {name!r} holds {cell}, not a number; {advice}")
    return numbers.to_numpy(np.float64, na_value=np.nan)


def positions_of(columns: Sequence[str | int], names: tuple[str, ...], what: str) -> list[int]:
    """Columns by name, or by position from 0. Numbers that are all names are taken as names."""
    known: dict[str | int, int] = {name: index for index, name in enumerate(names)}
    numbers = {column for column in columns if isinstance(column, int)}
    if all(str(number) in known for number in numbers):
        known |= {number: known[str(number)] for number in numbers}
    else:
        known |= {number: number for number in numbers if 0 <= number < len(names)}
    if unknown := [column for column in columns if column not in known]:
        raise InputError(f"{what} names {unknown[0]!r}, which is not one of the variables")
    return [known[column] for column in columns]
