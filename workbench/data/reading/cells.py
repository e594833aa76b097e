"""What the text of a cell means: a number, a missing value or a name."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Vector
from workbench.errors import InputError

TEXT = "string[pyarrow]"
MISSING = frozenset(
    ["", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"]
)

_LOGICAL = {"TRUE": "1", "True": "1", "true": "1", "FALSE": "0", "False": "0", "false": "0"}
_SIGN = "[-+−]?"
_SPACES = " '’\u00a0\u2009\u202f"
_RUN_AS_FORMULA = ("=", "+", "-", "@")


def _plain(mark: str) -> str:
    digits = rf"(?:[0-9]+\.?|[0-9]*[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    return rf"{_SIGN}(?:{digits}|[Ii]nf|Infinity)"


def _grouped(mark: str, between: str) -> str:
    return rf"{_SIGN}[1-9][0-9]{{0,2}}(?:[{between}][0-9]{{3}})+(?:[{mark}][0-9]+)?"


_ANY_NUMBER = re.compile("|".join([_plain(".,"), _grouped(".,", ".," + _SPACES), *_LOGICAL]))


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return _ANY_NUMBER.fullmatch(cell.strip()) is not None


def is_whole(cell: str) -> bool:
    return re.fullmatch(r"\s*-?[0-9]{1,18}\s*", cell) is not None


def guarded(text: str) -> str:
    """With an apostrophe first, if a spreadsheet would run it or a reader would trim it."""
    bare = text.lstrip("'")
    return f"'{text}" if bare.startswith(_RUN_AS_FORMULA) or bare != bare.strip() else text


def as_name(cell: str) -> str:
    """Trim a cell, or undo `guarded`."""
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell.strip()


class Numbers(NamedTuple):
    values: Vector  # NaN where a cell is missing or text
    text: Mask


def parse_numbers(
    cells: "pd.Series[Any]", decimal: str | None, na: tuple[str, ...], *, commas_likely: bool
) -> Numbers:
    """All of a table's cells at once, since they share one decimal mark."""
    cells = cells.str.strip()
    absent = cells.isin([*MISSING, *na]).to_numpy(bool)
    if (logical := cells.isin(list(_LOGICAL))).any():
        cells = cells.mask(logical, cells[logical].map(_LOGICAL))
    mark = decimal or decimal_mark(cells[~absent], commas_likely=commas_likely)
    other = "," if mark == "." else "."
    number = _matching(cells, _plain(mark)) & ~absent
    if (odd := ~number & ~absent).any():
        # A lone 1,234 among decimal points may as well be a slip as a thousand.
        proven = decimal or _matching(cells[odd], _proof_of_thousands(mark, other)).any()
        between = _SPACES + (other if proven else "")
        grouped = odd & _matching(cells, _grouped(mark, between))
        cells = cells.mask(grouped, cells[grouped].str.replace(f"[{between}]", "", regex=True))
        number |= grouped
    digits = cells[number].str.replace(",", ".", regex=False).str.replace("−", "-", regex=False)
    values = np.full(len(cells), np.nan)
    values[number] = digits.astype("float64[pyarrow]").to_numpy(np.float64)
    return Numbers(values, ~number & ~absent)


def _proof_of_thousands(mark: str, other: str) -> str:
    group = f"[{other}][0-9]{{3}}"
    return f"{_SIGN}[1-9][0-9]{{0,2}}(?:{group})+(?:{group}|[{mark}][0-9]+)"


def decimal_mark(cells: "pd.Series[Any]", *, commas_likely: bool) -> str:
    """`commas_likely` puts even 1.234 in doubt, where no other cell shows the mark."""
    if not commas_likely and not cells.str.contains(",", regex=False).any():
        return "."
    votes, doubtful = {}, []
    for mark, other in (".,", ",."):
        marked = cells[cells.str.contains(mark, regex=False).to_numpy(bool)]
        either = _matching(marked, rf"{_SIGN}[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}")
        grouped = _grouped(mark, other + _SPACES)
        votes[mark] = (_matching(marked, f"{_plain(mark)}|{grouped}") & ~either).sum()
        doubtful += list(marked[either][:1])
    if doubtful and not any(votes.values()):
        raise InputError(
            f"the mark in {doubtful[-1]!r} may be a decimal mark or group thousands; "
            "name the decimal mark with --decimal , or --decimal ."
        )
    return "," if votes[","] > votes["."] else "."


def _matching(cells: "pd.Series[Any]", pattern: str) -> Mask:
    return cells.str.fullmatch(f"(?:{pattern})").to_numpy(bool)
