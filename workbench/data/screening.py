"""Cells and rows that are no observations: codes for missing values, and summaries."""

import itertools
import math
import shlex
from collections.abc import Collection

import numpy as np

from workbench.arrays import Mask, Matrix, Vector
from workbench.data.tables import Table, listed
from workbench.errors import InputError

# "SD" and "All" are missing because they also name a state and a leukaemia. Values give them away.
_SUMMARY_LABELS = frozenset([
    "total", "totals", "grand total", "subtotal", "overall", "sum", "mean", "means", "average",
    "median", "std", "stdev", "std dev", "standard deviation", "variance", "합계", "총계", "평균",
    "minimum", "maximum", "summe", "mittelwert",
])  # fmt: skip
# Alone, each of these could name an observation. Two of them among the last rows do not.
_SHORT_LABELS = frozenset(["m", "sd", "se", "n", "min", "max", "count", "var"])
_NINES = [10**digits - k for digits in range(2, 8) for k in (1, 2, 3)]
_EITHER_SIGN = [77, 88, 777, 888, 99.9, 99.99, 999.9, 999.99, 9999.9, *_NINES]
_CODES = frozenset([-9, -8, -7, -1, *_EITHER_SIGN, *(-code for code in _EITHER_SIGN)])
_SORTED_CODES = np.array(sorted(_CODES))
_FEWEST_OTHERS = 5
_LEAST_ODDS, _FEWEST_AT_A_FLOOR = 200, 8
# Where outliers are common, as in counts, a few of them fall on a code by chance.
_LEAST_SHARE_OF_OUTLIERS = 0.2
_LAST_ROWS, _COLUMNS_COMPARED = 4, 30
_COINCIDENCE = 1e-5
_DECLARE = "wb.Observations(table, names=table.columns)"


def refuse_missing_codes(table: Table, kept: Collection[str]) -> None:
    """Raise on a customary code, such as -999, that stands apart from the rest of its column."""
    values = table.values
    ends = zip(np.fmin.reduce(values).tolist(), np.fmax.reduce(values).tolist(), strict=True)
    if not (columns := [k for k, pair in enumerate(ends) if not _CODES.isdisjoint(pair)]):
        return
    signed = not _are_codes(values[values < 0]).all()
    found = {
        column: code
        for column in columns
        if table.names[column] not in kept
        and (code := _stray_code(values[:, column], signed=signed))
    }
    if found and len(found) >= _LEAST_SHARE_OF_OUTLIERS * _columns_with_an_outlier(values):
        raise InputError(_advice_on_code(table, found))


def _are_codes(cells: Vector) -> Mask:
    return np.asarray(_SORTED_CODES.take(_SORTED_CODES.searchsorted(cells), mode="clip") == cells)


def _advice_on_code(table: Table, found: dict[int, float]) -> str:
    """It advises a code for every column only if it stands apart wherever it occurs."""
    column, code = next(iter(found.items()))
    name, holds = table.names[column], table.values == code
    cell = table.cell(holds & (np.arange(len(table.names)) == column))
    alike = [other for other in found if found[other] == code]
    code = int(code) if code.is_integer() else code
    also = ""
    if alike[1:]:
        also = f". It stands apart in {listed(table.names[other] for other in alike[1:])} too"
        if len(alike) == holds.any(axis=0).sum():
            also += f", and is in no other column, so --na {code} declares it for all"
    return (
        f"{cell} holds {code}, far from the column's other values, so it looks like a code for a "
        f"missing value; declare it for that column with --na {shlex.quote(f'{name}={code}')} or "
        f"table.replace({{{name!r}: {code}}}, np.nan), or if it was measured, pass "
        f"--keep {name!r} or {_DECLARE}{also}"
    )


def _stray_code(column: Vector, *, signed: bool) -> float | None:
    """`signed` says that the table has negative values which are no codes."""
    column = column[~np.isnan(column)]
    for code in map(float, {column.min(), column.max()}.intersection(_CODES)):
        # Surveys often use several neighbouring codes, such as 998 and 999.
        others = column[~(_are_codes(column) & (column / code > 0.7))]
        if len(others) < _FEWEST_OTHERS or not np.ptp(others):
            continue
        gap = max(others.min() - code, code - others.max())
        if gap > 2 * np.ptp(others):
            return code
        if code < 0 <= others.min():
            # A measured value could as well have fallen on any whole number in the gap.
            log_odds = (column == code).sum() * math.log(gap)
            # A tail thins out, whereas a scale has many answers just above its floor.
            at_floor = (others < others.min() + gap - 1).sum() >= _FEWEST_AT_A_FLOOR
            if log_odds >= math.log(_LEAST_ODDS) or (at_floor and not signed):
                return code
    return None


def _columns_with_an_outlier(values: Matrix) -> int:
    ordered = np.sort(np.where(np.isnan(values), np.nanmedian(values, axis=0), values), axis=0)
    high = ordered[-1] - ordered[-2] > 2 * (ordered[-2] - ordered[0])
    low = ordered[1] - ordered[0] > 2 * (ordered[-1] - ordered[1])
    return int((high | low).sum())


def refuse_summary_rows(table: Table) -> None:
    """Raise on a row that is labelled as a summary, or that equals one at either end."""
    advice = (
        "delete it, or leave its line out with --skip, which counts the header as a line; if it "
        f"was observed, pass {_DECLARE}"
    )
    if table.index.inferred_type in ("string", "mixed", "mixed-integer"):
        short = {at for at in table.index[-_LAST_ROWS:] if _plain_label(at) in _SHORT_LABELS}
        for label in table.index:
            if is_summary_label(label) or (label in short and len(short) > 1):
                raise InputError(f"the row labelled {label!r} looks like a summary; {advice}")
    values, n = table.values[:, :_COLUMNS_COMPARED], len(table.values)
    if n <= _FEWEST_OTHERS + _LAST_ROWS:
        return
    for row in (*range(n - _LAST_ROWS, n), 0):
        others, cells = values[:row] if row else values[1:], values[row].tolist()
        # Whole numbers can only be a total.
        whole = not any(cell % 1 for cell in cells)
        if all(map(_may_summarize, others.T, cells, itertools.repeat(whole))) and (
            summary := _summary_of(others, values[row])
        ):
            raise InputError(
                f"row {row + 1} holds the {summary} of the rows {'above' if row else 'below'} it, "
                f"so it looks like a summary; {advice}"
            )


def is_summary_label(label: object) -> bool:
    return _plain_label(label) in _SUMMARY_LABELS


def _plain_label(label: object) -> str:
    return str(label).partition("(")[0].strip(" :").lower()


def _may_summarize(column: Vector, cell: float, only_total: bool) -> bool:
    """A column or two clear most rows at little cost."""
    if math.isnan(total := float(column.sum())):
        total = float((column := column[~np.isnan(column)]).sum())
    if math.isnan(cell) or len(column) < 2:
        return True
    due = [total]
    if not only_total:
        centred = column - (mean := total / len(column))
        due += mean, math.sqrt(centred @ centred / (len(column) - 1)), column.min(), column.max()
    decimals = next((d for d in range(9) if round(cell, d) == cell), 9)
    return min(abs(value - cell) for value in due) <= 0.51 * 10.0**-decimals + 1e-12 * abs(cell)


def _summary_of(others: Matrix, row: Vector) -> str | None:
    used = ~np.isnan(row) & ((~np.isnan(others)).sum(axis=0) > 1)
    others, row = others[:, used], row[used]
    decimals = next((d for d in range(9) if np.array_equal(row.round(d), row)), 9)
    rounding = 0.51 * 10.0**-decimals + 1e-12 * np.abs(row)
    spread = np.nanstd(others, axis=0, ddof=1)
    # A row of ratings often equals the rounded means; such a match shows nothing.
    blurred = np.prod(np.minimum(2 * rounding / np.maximum(spread, 1e-300), 1)) > _COINCIDENCE
    sums = np.nansum(others, axis=0)
    if row.size and (np.abs(row - sums) <= rounding).all():
        outside = (row > np.nanmax(others, axis=0) + spread).all()
        if row.any() and (outside or not blurred):
            return "totals"
    summaries = {"means": np.nanmean(others, axis=0), "standard deviations": spread}
    if not (others == row).all(axis=1).any():
        summaries |= {"minima": np.nanmin(others, axis=0), "maxima": np.nanmax(others, axis=0)}
    matching = (name for name, due in summaries.items() if (np.abs(row - due) <= rounding).all())
    # Designed experiments have runs at the centre, which is a round number.
    return None if blurred or not decimals else next(matching, None)
