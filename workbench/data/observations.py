"""Rows of observations, and their moments."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Array, Matrix, Vector, locked
from workbench.data.base import Data
from workbench.data.definite import Repair, repaired
from workbench.data.pairwise import pairwise_correlation
from workbench.data.tables import Table, as_table, listed
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import require_choice

Missing = Literal["error", "complete", "pairwise"]

# Variances and precisions must both stay within the range of doubles.
_SCALE_LIMIT = 1e100


class Observations(Data):
    """One row for each observation and one column for each variable.

    `mean` is the known mean, one number or one for each column; by default it is estimated.
    `missing` says what to do about empty cells: raise an "error", keep the "complete" rows, or take
    "pairwise" correlations, repaired to the nearest valid matrix when they need it.
    """

    n: int

    def __init__(
        self,
        table: object,
        *,
        names: Iterable[object] | None = None,
        mean: ArrayLike | None = None,
        missing: Missing = "error",
    ) -> None:
        require_choice("missing", missing, get_args(Missing))
        parsed = as_table(table, names)
        self.names = parsed.names
        self.missing: Missing = missing
        self.known_mean = None if mean is None else _known_mean(mean, self.names)
        self.values: Matrix = locked(_usable_rows(parsed, missing))
        self.n = len(self.values)
        self.dropped_rows = len(parsed.values) - self.n
        self._require_variation()

    @property
    def mean_known(self) -> bool:
        return self.known_mean is not None

    @cached_property
    def has_gaps(self) -> bool:
        return self.missing != "error" and bool(np.isnan(self.values).any())

    @cached_property
    def mean(self) -> Vector:
        """The known mean, or else the sample mean."""
        return locked(self._average(self.values)) if self.known_mean is None else self.known_mean

    @cached_property
    def scale(self) -> Vector:
        with np.errstate(over="ignore"):
            return locked(np.sqrt(self._average(self.centred() ** 2)))

    @property
    def correlation(self) -> Matrix:
        return self._correlation_and_repair[0]

    @property
    def repair(self) -> Repair | None:
        return self._correlation_and_repair[1] if self.has_gaps else None

    @property
    def notes(self) -> tuple[str, ...]:
        dropped = (f"Rows left out for missing values: {self.dropped_rows}.",)
        return (dropped if self.dropped_rows else ()) + super().notes

    @cached_property
    def fingerprint(self) -> str:
        # NaN has many bit patterns.
        values = np.nan_to_num(self.values, nan=np.inf) if self.has_gaps else self.values
        gaps = self.missing if self.has_gaps else None
        return fingerprint("observations", values, self.names, self.known_mean, gaps)

    def centred(self) -> Matrix:
        return self.values - self.mean

    def standardized(self) -> Matrix:
        """Centred columns whose mean square is 1."""
        return self.centred() / self.scale

    def take(self, rows: Array) -> "Observations":
        """Some of the rows, read in the same way."""
        return Observations(
            self.values[rows], names=self.names, mean=self.known_mean, missing=self.missing
        )

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, columns=list(self.names), copy=True)

    def _average(self, values: Matrix) -> Vector:
        average: Vector = np.nanmean(values, axis=0) if self.has_gaps else values.mean(axis=0)
        return average

    @cached_property
    def _correlation_and_repair(self) -> tuple[Matrix, Repair | None]:
        require_memory(self.p**2, f"the correlation matrix of {self.p:,} variables")
        rows = self.standardized()
        if self.has_gaps:
            pairwise = pairwise_correlation(rows, self.names, recentre=not self.mean_known)
            correlation, repair = repaired(pairwise)
            return locked(correlation), repair
        rows /= np.sqrt(self.n)
        correlation = rows.T @ rows
        np.fill_diagonal(correlation, 1.0)
        return locked(correlation), None

    def _require_variation(self) -> None:
        if self.n < 2:
            kind = "complete rows" if self.dropped_rows else "rows"
            raise InputError(f"at least 2 {kind} are needed, got {self.n}")
        top, bottom = np.fmax.reduce(self.values), np.fmin.reduce(self.values)
        self._refuse(np.isnan(top), "has no values; drop it")
        # A spread of a few units in the last place is rounding, not variation.
        rounding = 4 * np.spacing(np.maximum(np.abs(top), np.abs(bottom)))
        self._refuse(top - bottom <= rounding, "is constant; drop it")
        extreme = ~((self.scale < _SCALE_LIMIT) & (self.scale > 1 / _SCALE_LIMIT))
        self._refuse(extreme, "has a standard deviation outside 1e-100 to 1e100; rescale it")

    def _refuse(self, columns: Array, problem: str) -> None:
        if columns.any():
            first, *others = (self.names[column] for column in np.flatnonzero(columns))
            also = f" (likewise {listed(others)})" if others else ""
            raise InputError(f"column {first!r} {problem}{also}")


def _usable_rows(table: Table, missing: Missing) -> Matrix:
    gaps = np.isnan(table.values)
    if not gaps.any():
        return table.values
    if missing == "error":
        choices = " or ".join(f'"{choice}"' for choice in get_args(Missing)[1:])
        raise InputError(
            f"{table.cell(gaps)} is missing ({gaps.sum()} missing in all); choose "
            f"wb.Observations(table, missing=...) or --missing: {choices}"
        )
    unusable = gaps.any(axis=1) if missing == "complete" else gaps.all(axis=1)
    usable: Matrix = table.values[~unusable]
    return usable


def _known_mean(mean: ArrayLike, names: tuple[str, ...]) -> Vector:
    if isinstance(mean, pd.Series) and not isinstance(mean.index, pd.RangeIndex):
        mean = mean.rename(str).reindex(names)
    problem = InputError(f"mean must be one finite number, or one for each of {len(names)} columns")
    try:
        vector = np.broadcast_to(np.asarray(mean, dtype=np.float64), len(names)).copy()
    except (TypeError, ValueError):
        raise problem from None
    if not np.isfinite(vector).all():
        raise problem
    return locked(vector)
