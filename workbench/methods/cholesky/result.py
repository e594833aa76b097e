"""A covariance in modified Cholesky form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Matrix, Vector, locked, symmetrized
from workbench.core.covariance_fit import CovarianceFit
from workbench.core.sparse import HeldSparsely
from workbench.core.tuned_fit import PenalizedFit
from workbench.methods.multivariate.result import AnalysisFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CholeskyFit(CovarianceFit, PenalizedFit):
    """X = A X + e: row j of `coefficients`, A, regresses variable j on its predecessors.

    `innovations` are the variances D of e. The precision is (I - A)' D^-1 (I - A), and `factor` is
    the covariance's lower Cholesky factor.
    """

    quantity_names = ("covariance", "precision", "coefficients", "innovations", "factor")

    coefficients: HeldSparsely = HeldSparsely()
    innovations: Vector

    @cached_property
    def precision(self) -> Matrix:
        return locked(symmetrized(self._whitener.T @ self._whitener))

    @cached_property
    def factor(self) -> Matrix:

        return locked(
            scipy.linalg.solve_triangular(
                self._whitener, np.eye(self.data.p), lower=True, check_finite=False
            )
        )

    @property
    def _whitener(self) -> Matrix:
        return (np.eye(self.data.p) - self.coefficients) / np.sqrt(self.innovations)[:, None]

    def facts(self) -> dict[str, object]:
        return {**super().facts(), "nonzero coefficients": int(np.count_nonzero(self.coefficients))}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DecomposedFit(CholeskyFit, AnalysisFit):
    """Another estimator's covariance in that form."""

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {name.capitalize(): self.to_frame(name) for name in ("factor", "coefficients")}
