"""Sorting a file's columns into variables, row labels and those left out."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from workbench.data.identifiers import KEPT, is_edge_list, remedy, suspects
from workbench.data.tables import listed, placeholder_names, require_distinct
from workbench.errors import InputError

# The key in `DataFrame.attrs` of the positions of the file's columns that are no variables.
LEFT_OUT = "left out"
Columns = str | int | Iterable[str | int]

_DATE = re.compile(
    r"(\d{4}[-/.] ?\d\d?[-/.] ?\d\d?\.?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|\d{4}-\d\d|\d{4}-?Q\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ](\d\d){1,2}|\d{4}년.*)([ T]\d\d?:\d\d.*)?"
)
# Such as 12%, $1,200, (3.5) and 4.1 kg: measurements to mend, not names.
_DRESSED_NUMBER = re.compile(r"(\W*|[A-Z]{3} )\d[\d\W]*(\s?[^\W\d]{1,4}\W*)?")


def positions(names: Sequence[str], wanted: Columns) -> list[int]:
    """Columns by name, or else by their number from 1."""
    found = []
    for column in [wanted] if isinstance(wanted, str | int) else wanted:
        named = [index for index, name in enumerate(names) if name == column]
        if not named and str(column).isdecimal() and 1 <= int(column) <= len(names):
            named = [int(column) - 1]
        if not named:
            raise InputError(f"there is no column {column!r}; the columns are {listed(names)}")
        found += named
    return found


def arranged(
    table: pd.DataFrame, drop: Columns, keep: Columns, notes: list[str], *, transpose: bool
) -> pd.DataFrame:
    """`table` without the dropped columns, and with labels, identifiers and dates as its index."""
    names, misspelt = [str(name) for name in table.columns], table.attrs.pop("misspelt", {})
    dropped, kept = set(positions(names, drop)), set(() if transpose else positions(names, keep))
    table = table.set_axis(range(len(names)), axis=1)
    dropped |= {k for k, name in enumerate(names) if not name and table[k].isna().all()}
    rest = [index for index in range(len(names)) if index not in dropped]
    if is_edge_list(names):
        kept = set(rest)
    labels = {}
    for index, kind in enumerate(table.dtypes):
        if kind.kind not in "biuf" and index not in kept | dropped:
            labels[index] = _text_role(table[index], names[index], first=index == rest[0])
    labels = {index: role for index, role in labels.items() if role}
    rest = [index for index in rest if index not in labels]
    for suspect in suspects(table[rest].set_axis([names[index] for index in rest], axis=1)):
        index = rest[suspect.position]
        if index in kept:
            continue
        advice = remedy(names[index], table[index]) if "identifiers" in suspect.reason else ""
        if names[index] and (advice or not suspect.certain):
            raise InputError(
                f"column {names[index]!r} {suspect.reason}; leave it out with "
                f"--drop {names[index]!r}, or make it a variable with --keep {names[index]!r}"
                + advice
            )
        labels[index] = suspect.reason
    rest = [index for index in rest if index not in labels]
    for index in rest:
        if (row := misspelt.get(index)) is not None:
            raise InputError(
                f"row {row + 1}, column {names[index]!r} holds {table[index].iloc[row]!r}, whose "
                "mark differs from the others'; mend it, or if it groups thousands, name the "
                "decimal mark with --decimal"
            )
        if not names[index] and index not in kept:
            raise InputError(
                f"column {index + 1} has no name; leave it out with --drop {index + 1}, "
                f"or make it a variable with --keep {index + 1}"
            )
        names[index] = names[index] or f"V{index + 1}"
    require_distinct([names[index] for index in rest])
    notes += [
        f"column {names[index]!r} {role}, so it is no variable (--keep makes it one)"
        for index, role in labels.items()
        if names[index] and not transpose
    ]
    variables = table[rest].set_axis([names[index] for index in rest], axis=1)
    if labels:
        variables.index = pd.Index(table[min(labels)])
        variables.index.name = names[min(labels)] or None
    if transpose:
        return _transposed(variables, keep)
    left_out = sorted(dropped | labels.keys())
    variables.attrs = {KEPT: [names[index] for index in sorted(kept)], LEFT_OUT: left_out}
    return variables


def _transposed(table: pd.DataFrame, keep: Columns) -> pd.DataFrame:
    for name in table.select_dtypes(exclude=["number", "bool"]):
        raise InputError(
            f"column {name!r} holds text, but no distinct name for each variable; "
            f"mend it, or leave it out with --drop {name!r}"
        )
    names = placeholder_names(len(table)) if isinstance(table.index, pd.RangeIndex) else table.index
    variables = table.T.set_axis(list(map(str, names)), axis=1)
    variables.attrs = {KEPT: list(variables.columns[positions(list(variables.columns), keep)])}
    return variables


def _text_role(column: "pd.Series[Any]", name: str, *, first: bool) -> str | None:
    cells = column.dropna()
    if first and not name:
        return "labels the rows"
    if cells.empty or getattr(column.dtype, "ordered", False):
        return None
    if column.dtype.kind == "M" or all(_DATE.fullmatch(str(cell)) for cell in cells):
        return "holds dates"
    words = (isinstance(cell, str) and not _DRESSED_NUMBER.fullmatch(cell) for cell in cells)
    identifying = first or re.search(r"(?i)(^|[\W_])id$", name)
    return "labels the rows" if identifying and all(words) and cells.is_unique else None
