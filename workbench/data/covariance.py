"""A covariance or correlation matrix given in place of observations."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Matrix, Vector, locked, to_correlation
from workbench.data.base import Data
from workbench.data.definite import Repair, checked_floor, is_semidefinite, repaired
from workbench.data.square import as_symmetric_table
from workbench.data.tables import as_frame, kept_as_typed
from workbench.data.typed import completed
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint
from workbench.runtime.replicates import blas_threads_for
from workbench.runtime.settings import require_count


class Covariance(Data):
    """A covariance or correlation matrix S from `n` observations.

    Parameters
    ----------
    matrix : DataFrame or array
        S, which is used as given, and read as centred with divisor n. It may be typed from a paper:
        one triangle, stars, an empty diagonal or mirrored entries that differ in their last digit.
    n : int, optional
        The sample size, which criteria, tests and posteriors need.
    names : sequence of str, optional
        The variables' names. By default they are the matrix's labels.
    repair : bool
        Whether to repair an indefinite matrix, which is otherwise an error. That moves the
        correlations as little as it can, and keeps the variances.
    eigenvalue_floor : float, optional
        The smallest eigenvalue that a repair leaves. By default it is the size of the matrix's
        sampling error.

    Examples
    --------
    >>> given = wb.Covariance([[1.0, 0.5], [0.5, 1.0]], n=100)
    >>> wb.GraphicalLasso(0.1).fit(given).edge_count
    1
    """

    _typed: tuple[pd.DataFrame, list[object] | None] | None = None

    def __init__(
        self,
        matrix: object,
        n: int | None = None,
        *,
        names: Iterable[object] | None = None,
        repair: bool = False,
        eigenvalue_floor: float | None = None,
    ) -> None:
        self.n = None if n is None else require_count("n", n, at_least=2)
        names, typed = None if names is None else list(names), matrix
        matrix, self._typing_notes = completed(matrix)
        table = as_symmetric_table(matrix, "the covariance matrix", names)
        self.names = table.names
        self._given = locked(table.values)
        # The referee reads a whole matrix of numbers again, but not one that had to be completed.
        whole = (frame := as_frame(typed)).shape == self._given.shape and not self._typing_notes
        if whole and all(kind.kind in "iuf" for kind in set(frame.dtypes)):
            self._typed = kept_as_typed(frame, self._given), names
        variances = np.diag(self._given)
        if (variances <= 0).any():
            column = int(np.argmax(variances <= 0))
            raise InputError(
                f"column {self.names[column]!r} has variance {variances[column]:g}; "
                "it must be positive"
            )
        correlation = self._given if (variances == 1).all() else to_correlation(self._given)
        self._repair, self._floor = None, eigenvalue_floor
        floor = checked_floor(eigenvalue_floor)
        with blas_threads_for(self.p):
            valid = is_semidefinite(correlation, self.n)
        if not valid:
            if not repair:
                raise InputError(
                    "the covariance matrix is not positive semidefinite: its smallest eigenvalue "
                    f"is {np.linalg.eigvalsh(self._given)[0]:.3g}; wb.Covariance(S, repair=True) "
                    "or --repair takes the nearest valid matrix"
                )
            correlation, self._repair = repaired(correlation, self.n, floor)
        self._correlation = locked(correlation)

    def as_typed(self) -> tuple[pd.DataFrame | None, dict[str, Any]]:
        """The matrix as the user gave it, if that was kept, and the options."""
        table, names = self._typed or (None, None)
        options = {"matrix": self._given, "n": self.n, "eigenvalue_floor": self._floor}
        return table, options | {"names": names, "as_given": table is not None}

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_typed"}

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self._typing_notes, *super().notes)

    @property
    def correlation(self) -> Matrix:
        return self._correlation

    @cached_property
    def scale(self) -> Vector:
        return locked(np.sqrt(np.diag(self._given)))

    @cached_property
    def covariance(self) -> Matrix:
        return self._given if self._repair is None else super().covariance

    @property
    def repair(self) -> Repair | None:
        return self._repair

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint("covariance", self._given, self.names, self.n)
