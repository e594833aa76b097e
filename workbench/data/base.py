"""What every estimator may ask of its input, rows or not."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import NEARLY_SINGULAR, Indices, Matrix, Vector, locked, outer, vanishing
from workbench.data.definite import Repair
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.runtime.public import Public


class Data(ABC, Public):
    """Validated input: `Observations` or a `Covariance`. Its arrays are read-only."""

    names: tuple[str, ...]
    n: int | None

    @property
    def p(self) -> int:
        return len(self.names)

    @property
    @abstractmethod
    def correlation(self) -> Matrix:
        """Symmetric and positive semidefinite, with a unit diagonal."""

    @property
    @abstractmethod
    def scale(self) -> Vector:
        """Standard deviations, with divisor n."""

    @property
    @abstractmethod
    def repair(self) -> Repair | None:
        """What it took to make the correlation matrix valid, if anything."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of the values, the names and how they are to be read."""

    @cached_property
    def covariance(self) -> Matrix:
        """S, with divisor n."""
        return locked(self.correlation * self.units)

    @property
    def effective_n(self) -> int | None:
        """The sample size that criteria, tests and posteriors use."""
        return self.n

    @property
    def units(self) -> Matrix:
        """The products of the standard deviations, which turn a correlation into a covariance."""
        return outer(self.scale)

    @property
    def row_labels(self) -> "pd.Index[Any] | None":
        return None

    @property
    def mean_known(self) -> bool:
        return False

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the input that its user should know."""
        return () if self.repair is None else (str(self.repair),)

    @cached_property
    def is_invertible(self) -> bool:
        """Whether the inverse of S is accurate enough to build on."""
        if self.n is not None and self.n < self.p + (not self.mean_known):
            return False
        return bool(np.linalg.eigvalsh(self.correlation)[0] > NEARLY_SINGULAR)

    def require_n(self, purpose: str) -> int:
        """`effective_n`, which must be known."""
        if (n := self.effective_n) is None:
            raise InputError(
                f"{purpose} needs the sample size: pass wb.Covariance(S, n=...) or --n"
            )
        return n

    def degrees_of_freedom(self, purpose: str) -> int:
        """Those of the scatter matrix n S: n, less one for an estimated mean."""
        return self.require_n(purpose) - (not self.mean_known)

    def scatter(self, purpose: str, *, standardize: bool = False) -> tuple[Matrix, int]:
        """n S, or n times the correlation matrix, and its degrees of freedom."""
        matrix = self.correlation if standardize else self.covariance
        return self.require_n(purpose) * matrix, self.degrees_of_freedom(purpose)

    def require_full_rank(self, purpose: str, advice: str) -> None:
        """Raise, naming the columns at fault, if the covariance is singular."""
        needed = self.p + (not self.mean_known)
        if (n := self.effective_n) is not None and n < needed:
            got = f"n={n}" if n == self.n else f"{self.n} rows that are worth n={n}"
            raise InputError(
                f"{purpose} needs n >= {needed} for {self.p} variables, got {got}; {advice}"
            )
        if columns := self.dependent_among(np.arange(self.p)):
            raise InputError(
                f"{purpose} needs an invertible covariance, but columns {columns} are "
                f"linearly dependent; {advice}"
            )

    def dependent_among(self, columns: Indices) -> str:
        """The names of those that are linearly dependent; empty if there are none."""
        values, vectors = np.linalg.eigh(self.correlation[np.ix_(columns, columns)])
        involved = np.linalg.norm(vectors[:, vanishing(values)], axis=1) > 1e-4
        return listed(self.names[column] for column in columns[involved])

    def __repr__(self) -> str:
        return f"{type(self).__name__}(n={self.n}, p={self.p})"


def once_for_each(measure: Callable[[Data], float]) -> Callable[[Data], float]:
    """Keep a measure of the data for as long as they live, since they cannot change."""
    known = weakref.WeakKeyDictionary[Data, float]()

    @wraps(measure)
    def kept(data: Data) -> float:
        if data not in known:
            known[data] = measure(data)
        return known[data]

    return kept
