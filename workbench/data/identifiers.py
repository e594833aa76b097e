"""Columns of numbers that are no measurements: row numbers, identifiers and dates."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.arrays import Matrix, Vector

# The key in `DataFrame.attrs` of the columns that the user has declared to be variables.
KEPT = "kept"

_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|(subj|subject|patient|sample|user|record|row|case)_?id"
    r"|unnamed: \d+(\.\d+)?|row[._ ]?names?|\.\.\.1|__index_level_\d+__|아이디|학번)|.*[a-z]I[Dd]"
)
_SERIAL = re.compile(
    r"(?i)(.*[\W_])?(index|idx|no\.?|nr\.?|#|row|obs|case|code|key|subject|patient|participant"
    r"|respondent|sample|student|level_0)|.*번호|순번|연번"
)
# These name a person even where the numbers repeat, as they do for several visits.
_PERSON = re.compile(
    r"(?i)(subj|subject|patient|participant|respondent|student|person)([\W_]?(no\.?|nr|num|number))?"
    r"|sub|[prsu]id|ppt?n?"
)
_DATE = re.compile(r"(?i:(.*[\W_])?(date|datetime|timestamp)|date[\W_].*|날짜|.*일자)|.*[a-z]Date")
_YEAR = re.compile(r"(?i)(.*[\W_])?(year|yr)|연도|년도")
_FIRST_DAY, _LAST_DAY = 1900_00_00, 2100_00_00
_ROWS_TO_TELL = 6
_ROWS_TO_TELL_AN_ORDER = 12


class Suspect(NamedTuple):
    position: int
    reason: str
    certain: bool


def remedy(name: str, values: "pd.Series[Any]") -> str:
    """Advice for a column of identifiers that repeat, and otherwise ""."""
    if values.is_unique:
        return ""
    return (
        f". If it says whose row each is, give within={name!r} or --within {name!r}: without that, "
        "the differences between persons make false edges (--subject pairs two groups by it)"
    )


def is_edge_list(names: Sequence[str]) -> bool:
    return list(names[:2]) == ["source", "target"]


def suspects(
    table: pd.DataFrame, kinds: Sequence[Any] = (), cells: Matrix | None = None
) -> Iterator[Suspect]:
    """Certain where the name and the values both say so. A symmetric matrix has none.

    A caller that has the columns' types, or all the cells as floats, can pass them in.
    """
    numeric = [index for index, kind in enumerate(kinds or table.dtypes) if kind.kind in "iuf"]
    if not numeric or not len(table):
        return
    values = cells
    if values is None or len(numeric) < values.shape[1]:
        values = table.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    if len(values) == len(numeric) and np.allclose(values[0], values[:, 0]):
        return
    # The first rows clear most columns at once: only its name can tell against one with repeats.
    head = np.sort(values[:20], axis=0)
    whole = ((head == np.rint(head)) | np.isnan(head)).all(axis=0)
    repeats = (head[1:] == head[:-1]).any(axis=0) & (head[0] < _FIRST_DAY)
    names = table.columns.tolist()
    for column, position in enumerate(numeric):
        name = str(names[position]).strip()
        if _is_telling(name) or (whole[column] and not repeats[column]):
            seen = values[:, column][np.isfinite(values[:, column])]
            if seen.size and (found := _judge(name, seen, first=position == 0)):
                yield Suspect(position, *found)


@functools.lru_cache(maxsize=1024)
def _is_telling(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_IDENTIFIER, _PERSON, _DATE, _YEAR))


def _judge(name: str, values: Vector, *, first: bool) -> tuple[str, bool] | None:
    if _DATE.fullmatch(name):
        return "looks like dates", bool(values.min() > 10_000 and (values == np.rint(values)).all())
    if (values != np.rint(values)).any():
        return None
    distinct = bool(np.ptp(values) + 1 >= len(values)) and len(np.unique(values)) == len(values)
    if _IDENTIFIER.fullmatch(name):
        return "looks like identifiers", distinct or name.lower() == "id"
    if _are_calendar_days(values) or (_YEAR.fullmatch(name) and values.min() > 1000):
        return "looks like dates", False
    steps = np.diff(values)
    if distinct and _SERIAL.fullmatch(name):
        return "looks like identifiers", bool((steps == 1).all())
    if _PERSON.fullmatch(name):
        return "looks like identifiers", False
    if len(values) >= _ROWS_TO_TELL and (steps == 1).all():
        return "counts the rows", name == "X" and first and values[0] == 1
    if (
        distinct
        and values.min() > 1
        and np.ptp(values) + 1 == len(values) >= _ROWS_TO_TELL_AN_ORDER
    ):
        return "holds consecutive numbers in another order, as identifiers do", False
    if first and len(values) >= _ROWS_TO_TELL_AN_ORDER and (steps > 0).all():
        return "rises from row to row, as identifiers and times do", False
    return None


def _are_calendar_days(values: Vector) -> bool:
    """Such as 20240131."""
    if not _FIRST_DAY < values.min() <= values.max() < _LAST_DAY:
        return False
    days = pd.to_datetime(values.astype(np.int64).astype(str), format="%Y%m%d", errors="coerce")
    return bool(days.notna().all())
