"""Reading a table as counts and covariates."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Matrix, Vector, locked
from workbench.data.observations import Observations
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint

# Doubles tell neighbouring counts apart, and keep the digits of their probabilities, up to here.
_LARGEST_COUNT = 1e9
_ROWS_FOR_A_PARAMETER = 5


class Covariates(NamedTuple):
    """The columns that counts are regressed on."""

    names: tuple[str, ...]
    values: Matrix

    @classmethod
    def of(cls, data: Observations, columns: list[int]) -> "Covariates":
        names, values = tuple(data.names[column] for column in columns), data.raw[:, columns]
        if (gaps := np.isnan(values).any(axis=0)).any():
            raise InputError(
                f"the covariate {names[gaps.argmax()]!r} has missing values; leave those rows "
                "out, with table.dropna() or --missing complete"
            )
        return cls(names, values)

    @property
    def terms(self) -> tuple[str, ...]:
        return ("intercept", *self.names)

    def shortage(self, counts: Vector, inflated: bool) -> str:
        """A clause on rows so few that the posterior can have several peaks; else empty."""
        rows, size = int((~np.isnan(counts)).sum()), 2 * len(self.terms) + inflated
        if self.names and rows < _ROWS_FOR_A_PARAMETER * size:
            return (
                f"{size} parameters need {_ROWS_FOR_A_PARAMETER * size} rows, and there are {rows}"
            )
        return ""

    def design(self, standardize: bool) -> Matrix:
        """The intercept and then the covariates, on the scale of the prior."""
        return np.column_stack([np.ones(len(self.values)), self.values]) @ self.units(standardize)

    def units(self, standardize: bool) -> Matrix:
        """It takes coefficients from the prior's scale to the covariates' own units."""
        change = np.eye(len(self.terms))
        if standardize:
            # A resample can hold one value of a covariate, which then only has its prior.
            spread = np.where(np.ptp(self.values, axis=0) > 0, self.values.std(axis=0), 1.0)
            change[0, 1:] = -self.values.mean(axis=0)
            change[:, 1:] /= spread
        return change


class CountRows(Observations):
    """Counts, whose rows keep their covariates through resampling and grouping."""

    adjusted_for: Covariates

    @classmethod
    def split(cls, data: Observations, covariates: Sequence[str]) -> "CountRows":
        """A covariate of text stands for all of its indicators, such as "site=north"."""
        if data.adjustment:
            raise InputError(
                "within and the covariates of wb.Observations leave residuals, which are no "
                "counts; give the covariates to this method itself"
            )
        chosen: list[int] = []
        for covariate in dict.fromkeys(covariates):
            own = [j for j, name in enumerate(data.names) if name == covariate]
            own = own or [j for j, n in enumerate(data.names) if n.startswith(f"{covariate}=")]
            if not own:
                raise InputError(
                    f"covariates names {covariate!r}, which is not one of {listed(data.names)}"
                )
            chosen += own
        if not (rest := [j for j in range(data.p) if j not in chosen]):
            raise InputError("every column is a covariate, which leaves no counts")
        table = data.to_frame().iloc[:, rest]
        counts = Observations(table, names=table.columns, missing=data.missing)
        names, values = Covariates.of(data, chosen)
        found = cls._of(counts, Covariates(names, values[counts.source_rows]))
        found.source_rows = locked(data.source_rows[counts.source_rows])
        found.dropped_rows += data.dropped_rows
        return found

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.like(self.raw).fingerprint, *self.adjusted_for)

    def take(self, rows: Array, table: Matrix | None = None) -> "CountRows":
        names, values = self.adjusted_for
        return self._of(super().take(rows, table), Covariates(names, values[rows]))

    @classmethod
    def _of(cls, counts: Observations, covariates: Covariates) -> "CountRows":
        rows = cls.__new__(cls)
        vars(rows).update(vars(counts), adjusted_for=covariates)
        return rows


def require_counts(values: Matrix, names: Sequence[str], advice: str) -> None:
    """Missing cells pass."""
    cells = np.nan_to_num(values)
    for wrong, problem in (
        (cells < 0, "negative values"),
        (cells != np.floor(cells), "fractions"),
        (cells > _LARGEST_COUNT, f"values above {_LARGEST_COUNT:,.0f}"),
    ):
        if wrong.any():
            columns = listed(np.array(names, object)[wrong.any(axis=0)])
            raise InputError(
                f"counts are whole numbers from 0, but there are {problem} in {columns}; {advice}"
            )
