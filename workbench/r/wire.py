"""Python values to and from the worker's plain form."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Array
from workbench.errors import InputError

_INTEGER_LIMIT = 2**31
_STORAGE = {"d": np.float64, "i": np.int32, "b": np.int32}


def normalized(value: object) -> Any:
    """Reduce to None, text, arrays, lists and dicts. A list of numbers is a vector."""
    if value is None or isinstance(value, str):
        if value and "\0" in value:
            raise InputError(f"R cannot hold the null character in {value!r}")
        return value if value is None else str(value)
    if isinstance(value, Mapping):
        return {normalized(str(name)): normalized(item) for name, item in value.items()}
    if isinstance(value, list | tuple) and not (value and all(map(_is_number, value))):
        return [normalized(item) for item in value]
    array = np.asarray(value)
    if array.dtype.kind in "biuf":
        return array
    if array.ndim == 1 and pd.api.types.infer_dtype(array, skipna=False) == "string":
        return [normalized(item) for item in array]
    raise InputError(f"cannot pass {type(value).__name__} to R: use numbers, text, lists or dicts")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)


def encoded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: encoded(item) for name, item in value.items()}
    if isinstance(value, list):
        return [encoded(item) for item in value]
    if not isinstance(value, np.ndarray):
        return value
    whole = value.dtype.kind in "iu" and bool((np.abs(value) < _INTEGER_LIMIT).all())
    kind = "b" if value.dtype.kind == "b" else "i" if whole else "d"
    shape = value.shape if value.ndim > 1 else None
    return kind, shape, value.astype(_STORAGE[kind], copy=False).tobytes(order="F")


def decoded(value: Any) -> Any:
    """R has no scalars: numbers come back as arrays, and text as lists."""
    if isinstance(value, dict):
        return {name: decoded(item) for name, item in value.items()}
    if isinstance(value, list):
        return [decoded(item) for item in value]
    if not isinstance(value, tuple):
        return value
    kind, shape, content = value
    array = np.frombuffer(content, _STORAGE[kind]).reshape(shape or -1, order="F")
    values: Array = np.array(
        array, {"d": np.float64, "i": np.int64, "b": np.bool_}[kind], order="C"
    )
    if kind == "d":
        # R's NA is a signalling NaN, on which arithmetic warns.
        values[np.isnan(values)] = np.nan
    return values
