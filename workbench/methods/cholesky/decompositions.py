"""The Cholesky, modified Cholesky and spectral decompositions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.core.estimator import backend
from workbench.core.result import NATIVE
from workbench.data.base import Data
from workbench.data.factors import cholesky_root
from workbench.data.square import as_symmetric_table
from workbench.methods.cholesky.result import DecomposedFit
from workbench.methods.cholesky.solver import regressions
from workbench.methods.multivariate.analysis import CovarianceAnalysis
from workbench.methods.multivariate.solver import signs
from workbench.r import classical as r


class ModifiedCholesky(NamedTuple):
    coefficients: Matrix
    innovations: Vector


class Spectrum(NamedTuple):
    values: Vector
    vectors: Matrix


def cholesky(matrix: object) -> Matrix:
    """Lower triangular C with a positive diagonal and C C' = `matrix`. R's `chol` gives C'."""
    return cholesky_root(as_symmetric_table(matrix, "the matrix").values, "the matrix")


def modified_cholesky(matrix: object) -> ModifiedCholesky:
    """Strictly lower triangular A, and D, such that the inverse is (I - A)' D^-1 (I - A)."""
    return ModifiedCholesky(*regressions(cholesky(matrix)))


def spectral(matrix: object) -> Spectrum:
    """Decreasing eigenvalues, and vectors in columns whose largest entries are positive."""
    values, vectors = np.linalg.eigh(as_symmetric_table(matrix, "the matrix").values)
    return Spectrum(values[::-1], (vectors * signs(vectors))[:, ::-1])


@dataclass(frozen=True, repr=False)
class CholeskyDecomposition(CovarianceAnalysis[DecomposedFit]):
    """The Cholesky and modified Cholesky decompositions of any covariance estimate.

    `estimator`'s covariance is C C', with C lower triangular. Each variable's regression on its
    predecessors gives a row of A and a residual variance in D, and C = (I - A)^-1 D^(1/2).
    """

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> DecomposedFit:
        estimate, covariance = self._invertible_estimate(data, seed)
        coefficients, innovations = regressions(np.linalg.cholesky(covariance))
        return DecomposedFit(
            data=data,
            estimates=(estimate,),
            covariance=covariance,
            coefficients=coefficients,
            innovations=innovations,
        )

    @backend("stats")
    def _stats(self, data: Data, seed: int) -> DecomposedFit:
        estimate, _ = self._invertible_estimate(data, seed)
        covariance = self._for_script(estimate)
        answer = r.ask("cholesky", "decomposed", covariance=covariance)
        return DecomposedFit(data=data, estimates=(estimate,), covariance=covariance, **answer)
