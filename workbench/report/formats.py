"""Strict JSON and safe CSV, in which every command writes its results."""

import csv
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.data.reading.cells import guarded


def to_json(value: object) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(_plain(value), allow_nan=False)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        clean = value.dtype.kind in "biu" or (value.dtype.kind == "f" and np.isfinite(value).all())
        return value.tolist() if clean else _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_csv(table: pd.DataFrame) -> bytes:
    """A file that `read_table` reads back exactly, and in which a spreadsheet runs nothing.

    Text is quoted, and gets a leading apostrophe if it could be taken for a formula.
    """
    text_columns = [name for name, kind in table.dtypes.items() if kind.kind not in "biuf"]
    safe = table.astype({name: int for name, kind in table.dtypes.items() if kind.kind == "b"})
    for name in text_columns:
        safe[name] = safe[name].map(_as_text)
    safe = safe.rename(index=_as_text, columns=_as_text)
    safe.index.names = [_as_text(name) for name in safe.index.names]
    labelled = not isinstance(table.index, pd.RangeIndex) or table.index.name is not None
    text = safe.to_csv(index=labelled, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    # Without a byte-order mark, Excel assumes the system's code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _as_text(value: Any) -> Any:
    return guarded(value) if isinstance(value, str) else value
