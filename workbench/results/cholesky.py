"""A covariance in modified Cholesky form."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.arrays import Matrix, Vector, locked, symmetrized
from workbench.results.covariance import CovarianceFit
from workbench.results.multivariate import UseFit
from workbench.results.tuning import PenalizedFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CholeskyFit(CovarianceFit, PenalizedFit):
    """X = A X + e: row j of `coefficients`, A, regresses variable j on its predecessors.

    `innovations` are the variances D of e. The precision is (I - A)' D^-1 (I - A), and `factor` is
    the covariance's lower Cholesky factor.
    """

    quantity_names = ("covariance", "precision", "coefficients", "innovations", "factor")

    coefficients: Matrix
    innovations: Vector
    bandwidth: int | None = None

    @cached_property
    def precision(self) -> Matrix:
        return locked(symmetrized(self._whitener.T @ self._whitener))

    @cached_property
    def factor(self) -> Matrix:
        from scipy.linalg import solve_triangular

        return locked(
            solve_triangular(self._whitener, np.eye(self.data.p), lower=True, check_finite=False)
        )

    @property
    def _whitener(self) -> Matrix:
        return (np.eye(self.data.p) - self.coefficients) / np.sqrt(self.innovations)[:, None]

    def facts(self) -> dict[str, object]:
        facts = super().facts()
        if self.bandwidth is not None:
            facts["bandwidth"] = self.bandwidth
            if self.tuning is not None:
                facts["chosen by"] = f"{self.tuning.criterion}, among {len(self.tuning.values)}"
        return {**facts, "nonzero coefficients": int(np.count_nonzero(self.coefficients))}

    def plot(self, **options: Any) -> "Figure":
        """A heat map of the coefficients between standardised variables."""
        from workbench.report.plots.matrices import plot_matrix

        scale = self.data.scale
        table = self._labelled("coefficients", self.coefficients * scale / scale[:, None])
        return plot_matrix(table, title=f"{self.model!r}: standardised coefficients", **options)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DecomposedFit(CholeskyFit, UseFit):
    """Another estimator's covariance in that form."""

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {name.capitalize(): self.to_frame(name) for name in ("factor", "coefficients")}
