"""Removing persons' means and covariates from the rows, and counting what that uses up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Indices, Mask, Matrix, Vector
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.runtime.public import Public

# Fewer persons than this are fixed groups, within which the rows are resampled one by one.
FEWEST_PERSONS = 10
_MOST_INDICATORS = 200
# Residuals are rounded to this share of their spread, so that equal ones stay tied.
_GRID = 2.0**-40


@dataclass(frozen=True, eq=False)
class Adjustment(Public):
    """What is removed from each column by least squares.

    `persons` numbers each row's person, and is all zeros without `within`. A person who is drawn
    twice in a resample has two numbers there, and one in `origins`. `design` holds the covariates,
    with an indicator for each level of one that is text. `given` holds the rows as they were.
    """

    within: str | None
    covariates: tuple[str, ...]
    persons: Indices
    origins: Indices
    design: Matrix
    given: Matrix

    @property
    def is_known(self) -> Mask:
        """The rows that have a person and all their covariates."""
        return np.asarray((self.persons >= 0) & ~np.isnan(self.design).any(axis=1))

    @cached_property
    def person_count(self) -> int:
        return int(self.persons.max()) + 1

    @property
    def residuals(self) -> Matrix:
        """Each column's, about its mean, and scaled so that their mean square has no bias."""
        return self._fitted[0]

    @property
    def kept_share(self) -> float:
        """The share of the rows' information that the fitted means and slopes leave."""
        return float(self._fitted[1].mean())

    @property
    def removed(self) -> str:
        """In words."""
        means = f"the means within {self.within!r} ({self.person_count:,} levels)"
        parts = [means] if self.within else []
        parts += [f"the effects of {listed(self.covariates, 30)}"] if self.covariates else []
        return " and ".join(parts)

    def of_rows(self, rows: Indices) -> "Adjustment":
        persons = self.persons[rows]
        if self.person_count >= FEWEST_PERSONS:
            copies = pd.Series(rows).groupby(rows).cumcount().to_numpy()
            persons = persons + copies * self.person_count
        return replace(
            self,
            persons=pd.factorize(persons)[0],
            origins=self.origins[rows],
            design=self.design[rows],
            given=self.given[rows],
        )

    @cached_property
    def _fitted(self) -> tuple[Matrix, Vector]:
        seen = ~np.isnan(self.given)
        residuals, shares = np.full(seen.shape, np.nan), np.ones(seen.shape[1])
        blocks = [slice(None)] if seen.all() else [slice(j, j + 1) for j in range(len(shares))]
        for block in (block for block in blocks if seen[:, block].any()):
            rows = seen[:, block][:, 0]
            own = self.given[rows, block]
            left, rank = _least_squares(own, self.persons[rows], self.design[rows])
            # One degree of freedom is charged for the mean anyway.
            shares[block] = (len(own) - rank + 1) / len(own)
            step = _GRID * np.maximum(own.std(axis=0), 1e-300)
            left = np.round(left / step / np.sqrt(shares[block])) * step
            residuals[rows, block] = left + own.mean(axis=0)
        return residuals, shares


def split_off(
    frame: pd.DataFrame, within: object, covariates: Iterable[str] | str
) -> tuple[pd.DataFrame, Adjustment | None]:
    """The variables of the table, and what is to be removed from them."""
    names = (covariates,) if isinstance(covariates, str) else tuple(covariates)
    if within is None and not names:
        return frame, None
    if not isinstance(within, str | None) or not all(isinstance(name, str) for name in names):
        raise InputError("within takes the name of a column, and covariates a list of such names")
    persons = np.zeros(len(frame), np.int64)
    if within is not None:
        persons = pd.factorize(_column(frame, within, "within"))[0]
    columns = (_as_numbers(_column(frame, name, "covariates"), name) for name in names)
    design = np.column_stack([np.empty((len(frame), 0)), *columns])
    variables = frame.drop(columns=[name for name in (within, *names) if name in frame.columns])
    return variables, Adjustment(within, names, persons, persons, design, design[:, :0])


def _column(frame: pd.DataFrame, name: str, setting: str) -> "pd.Series[Any]":
    if name in frame.index.names and name not in frame.columns:
        return pd.Series(frame.index.get_level_values(name))
    if list(frame.columns).count(name) != 1:
        raise InputError(
            f"{setting} names {name!r}, which is not one column of the table; the columns are "
            f"{listed(frame.columns)}"
        )
    return frame[name]


def _as_numbers(column: "pd.Series[Any]", name: str) -> Matrix:
    if column.dtype.kind in "biuf":
        if np.isinf(numbers := column.to_numpy(np.float64, na_value=np.nan)).any():
            raise InputError(f"the covariate {name!r} is infinite in some rows")
        return numbers[:, None]
    codes, levels = pd.factorize(column)
    numeric = pd.to_numeric(pd.Series(levels.astype(str)), errors="coerce").notna()
    if column.dtype != "category" and numeric.mean() > 0.5 and not numeric.all():
        raise InputError(
            f"the covariate {name!r} holds numbers and also {levels[int(numeric.argmin())]!r}; "
            "mend that, or declare it missing (--na)"
        )
    if len(levels) > _MOST_INDICATORS:
        raise InputError(
            f"the covariate {name!r} is not a number, and has {len(levels):,} different values; "
            "make it a number, or remove their means with within= or --within"
        )
    return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(levels)))


def _least_squares(rows: Matrix, persons: Indices, design: Matrix) -> tuple[Matrix, int]:
    """The residuals, and the number of parameters that were fitted."""
    both = pd.DataFrame(np.column_stack([design, rows]))
    centred = (both - both.groupby(persons).transform("mean")).to_numpy()
    slopes, left = np.hsplit(centred, [design.shape[1]])
    # A covariate that is constant within persons is gone with their means.
    lengths = np.linalg.norm(design - design.mean(axis=0), axis=0)
    basis, sizes, _ = np.linalg.svd(slopes / np.where(lengths > 0, lengths, np.inf), False)
    basis = basis[:, sizes > 1e-8]
    return left - basis @ (basis.T @ left), len(np.unique(persons)) + basis.shape[1]
