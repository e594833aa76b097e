"""The names, levels and missing entries of the values that `run_r` sends and gets back.

R's results stay arrays, lists and dicts, as programs expect them, and carry the rest along.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.runtime.public import Public

Axes = tuple[tuple[str, ...] | None, ...]
Labels = dict[str, Any] | None

_TAG = ".r"
_MODES = {"b": "logical", "i": "integer", "u": "integer"}
_SECONDS = {"Date": 86_400, "POSIXct": 1}


class RArray(np.ndarray[Any, Any], Public):
    """An array with R's `dimnames`. Whatever is computed from it has none."""

    dimnames: Axes = ()
    classes: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...] | None:
        """Those of a vector's entries, or of a matrix's columns."""
        return self.dimnames[-1] if self.dimnames else None

    def to_pandas(self) -> Any:
        """A Series or a DataFrame with R's names."""
        if self.ndim > 2:
            raise InputError(f"pandas holds no array of {self.ndim} dimensions; use dimnames")
        values: Any = np.asarray(self)
        if unit := next((_SECONDS[name] for name in self.classes if name in _SECONDS), None):
            values = pd.to_datetime(values * unit, unit="s")
        axes = [axis and list(axis) for axis in self.dimnames or (None,) * self.ndim]
        return (pd.Series if self.ndim == 1 else pd.DataFrame)(values, *axes)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if key not in (names := self.names or ()):
                raise KeyError(key)
            return np.asarray(self).T[names.index(key)]
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array if array is self else np.asarray(array)

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (np.asarray(self), self.dimnames, self.classes)


def _named(values: Any, dimnames: Axes, classes: tuple[str, ...]) -> RArray:
    array = np.asarray(values).view(RArray)
    array.dimnames, array.classes = dimnames, classes
    return array


class RText(list[str | None], Public):
    """Text with R's `dimnames`, or a factor with its `levels`. A matrix is listed by column."""

    dimnames: Axes = ()
    shape: tuple[int, ...] | None = None
    levels: tuple[str, ...] | None = None
    ordered: bool = False

    def to_pandas(self) -> Any:
        """A Series, which for a factor is categorical, or a DataFrame."""
        axes: Any = [axis and list(axis) for axis in self.dimnames]
        if self.shape and len(self.shape) == 2:
            return pd.DataFrame(np.array(self, object).reshape(self.shape, order="F"), *axes)
        kind = None if self.levels is None else pd.CategoricalDtype(list(self.levels), self.ordered)
        return pd.Series(list(self), axes[0] if len(axes) == 1 else None, kind)


class RList(dict[str, Any], Public):
    """A named list or a data frame, with its S3 `classes`."""

    classes: tuple[str, ...] = ()
    row_names: tuple[str, ...] | None = None

    @property
    def is_fitted(self) -> bool:
        """Whether a function made it, and so put in more than its answer."""
        return "data.frame" not in self.classes and (bool(self.classes) or "call" in self)

    def to_pandas(self) -> Any:
        """A data frame as a DataFrame. Any other list becomes a dict of pandas objects."""
        parts = {
            name: part.to_pandas() if isinstance(part, RArray | RText | RList) else part
            for name, part in self.items()
        }
        if "data.frame" not in self.classes:
            return parts
        columns = {name: getattr(part, "array", part) for name, part in parts.items()}
        return pd.DataFrame(columns, self.row_names and list(self.row_names))


def from_r_object(value: Any) -> Any:
    if isinstance(value, list):
        return [from_r_object(item) for item in value]
    if not isinstance(value, dict) or _TAG not in value:
        return value
    (kind,), bare, classes = value[_TAG], value["value"], tuple(value["classes"] or ())
    axes = tuple(axis and tuple(axis) for axis in value.get("axes") or ())
    if kind == "list":
        named = RList()
        for place, (name, part) in enumerate(zip(value["names"] or (), bare, strict=True), start=1):
            named[f"{name}[[{place}]]" if name in named else name] = from_r_object(part)
        named.classes, named.row_names = classes, value.get("rows") and tuple(value["rows"])
        return named
    if kind == "text":
        text = RText(bare)
        text.dimnames, text.ordered = axes, "ordered" in classes
        text.levels = None if value["levels"] is None else tuple(value["levels"])
        text.shape = None if value["shape"] is None else tuple(value["shape"].tolist())
        return text
    return _named(bare + 1j * value["imaginary"] if kind == "complex" else bare, axes, classes)


def for_r(value: Any, name: str) -> tuple[Any, Labels]:
    """The bare value, and what R needs in order to dress it. `name` is for messages."""
    if isinstance(value, RArray) and value.ndim > 2:
        return np.asarray(value), {"kind": "array", "axes": list(value.dimnames)}
    if isinstance(value, RList) and "data.frame" in value.classes:
        return _frame(value.to_pandas(), name)
    if hasattr(type(value), "to_pandas") and not isinstance(value, RList):
        value = value.to_pandas()
    if isinstance(value, pd.DataFrame):
        return _table(value, name)
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        bare, labels = _column(pd.Series(value), name)
        names = _axis(value.index) if isinstance(value, pd.Series) else None
        return bare, {"kind": "array", **(labels or {}), "axes": [names]} if names else labels
    if hasattr(type(value), "toarray"):
        return value.toarray(), None
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "biuf":
        labels = {"kind": "array", "mode": _MODES.get(value.dtype.kind)}
        return (
            (np.ma.filled(value.astype(float), np.nan), labels)
            if value.mask.any()
            else (value.data, None)
        )
    if isinstance(value, np.ndarray) and value.dtype.kind in "OUTM":
        bare, labels = _column(pd.Series(value.ravel("F")), name)
        if value.ndim > 1 and isinstance(bare, list):
            return bare, {"kind": "text", **(labels or {}), "shape": value.shape}
        return bare.reshape(value.shape, order="F") if value.ndim > 1 else bare, labels
    if isinstance(value, Mapping | list | tuple):
        items = value.items() if isinstance(value, Mapping) else enumerate(value)
        parts = {key: for_r(item, name or str(key)) for key, item in items}
        bare = {key: part for key, (part, _) in parts.items()}
        described = [labels for _, labels in parts.values()]
        labels = {"kind": "list", "parts": described} if any(described) else None
        return bare if isinstance(value, Mapping) else list(bare.values()), labels
    return value, None


def _axis(labels: "pd.Index[Any]") -> list[str] | None:
    """Whole numbers are positions, which R would count differently."""
    return None if labels.dtype.kind in "iu" or labels.empty else list(map(str, labels))


def _table(table: pd.DataFrame, name: str) -> tuple[Any, Labels]:
    columns = [_column(column, name, label) for label, column in table.items()]
    plain = all(isinstance(a, np.ndarray) and (not b or b["kind"] == "array") for a, b in columns)
    if not columns or not plain:
        return _frame(table, name)
    matrix = np.column_stack([bare for bare, _ in columns])
    rows, names = _axis(table.index), _axis(table.columns)
    # R calls a matrix symmetric only if its names are, and huge goes by that.
    if rows is None and np.array_equal(matrix, matrix.T):
        rows = names
    return matrix, {"kind": "table", "axes": [rows, names] if rows or names else None}


def _frame(table: pd.DataFrame, name: str) -> tuple[Any, Labels]:
    columns = [_column(column, name, label) for label, column in table.items()]
    return {str(place): bare for place, (bare, _) in enumerate(columns)}, {
        "kind": "frame",
        "parts": [labels for _, labels in columns],
        "columns": list(map(str, table.columns)),
        "rows": _axis(table.index) if table.index.is_unique else None,
        "count": len(table),
    }


def _column(column: "pd.Series[Any]", name: str, label: Hashable = None) -> tuple[Any, Labels]:
    missing = column.isna().to_numpy()
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = list(map(str, column.cat.categories))
        labels = {"kind": "factor", "levels": levels, "ordered": bool(column.cat.ordered)}
        return column.cat.codes.to_numpy(np.int64) + 1, labels
    held = pd.api.types.infer_dtype(column)
    if held in ("datetime64", "datetime", "date"):
        since = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
        return since.dt.total_seconds().to_numpy(np.float64, na_value=np.nan), {"kind": "time"}
    if held == "timedelta64":
        column, held = column.dt.total_seconds(), "floating"
    if held in ("string", "empty", "period", "interval"):
        texts = ["" if gap else str(item) for item, gap in zip(column, missing, strict=True)]
        return texts, {"kind": "text", "missing": missing} if missing.any() or not texts else None
    kinds = {"boolean": np.bool_, "integer": np.int64}
    if held not in (*kinds, "floating", "decimal", "mixed-integer-float", "integer-na"):
        what = name if label is None else f"the column {label!r} of {name}"
        raise InputError(
            f"cannot pass {what} to R: its values are of the type {held!r}; "
            "use numbers, text, categories or dates"
        )
    if not missing.any():
        return column.to_numpy(kinds.get(held, np.float64)), None
    values = np.where(missing, np.nan, column.to_numpy(object)).astype(np.float64)
    small = held in kinds and np.nanmax(np.abs(values), initial=0) < 2**31
    return values, {"kind": "array", "mode": _MODES[held[0]] if small else None}
