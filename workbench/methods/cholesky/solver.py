"""The modified Cholesky form X = A X + e, in which each variable is regressed on earlier ones."""

import numpy as np
import scipy

from workbench.arrays import Matrix, Vector, symmetrized
from workbench.errors import ConvergenceError
from workbench.kernels.gram_lasso import solve_lasso, workspace
from workbench.runtime.threads import checkpoint

_MOST_RESTARTS = 8


def regressions(root: Matrix) -> tuple[Matrix, Vector]:
    """A and the variances of e, from the covariance's lower Cholesky factor."""
    return 0.0 - np.tril(unit_inverse(root / np.diag(root)), -1), np.diag(root) ** 2


def unit_inverse(lower: Matrix) -> Matrix:

    inverse: Matrix = scipy.linalg.solve_triangular(
        lower, np.eye(len(lower)), lower=True, unit_diagonal=True
    )
    return inverse


def implied_covariance(coefficients: Matrix, innovations: Vector) -> Matrix:
    root = unit_inverse(-coefficients) * np.sqrt(innovations)
    return symmetrized(root @ root.T)


def banded_regressions(correlation: Matrix, bandwidth: int) -> tuple[Matrix, Vector]:
    """Least squares on the nearest predecessors. Every band's block must be positive definite."""

    p = len(correlation)
    coefficients, innovations = np.zeros((p, p)), np.ones(p)
    for j in range(1, p if bandwidth else 0):
        first = max(j - bandwidth, 0)
        root = np.linalg.cholesky(correlation[first : j + 1, first : j + 1])
        coefficients[j, first:j] = scipy.linalg.solve_triangular(root[:-1, :-1].T, root[-1, :-1])
        innovations[j] = root[-1, -1] ** 2
    return coefficients, innovations


def lasso_regressions(
    correlation: Matrix, weights: Matrix, tol: float, start: Matrix | None = None
) -> Matrix:
    """A, with row j the lasso on all predecessors under the penalties `weights[j]`."""
    p = len(correlation)
    gram = np.array(correlation, order="C")
    coefficients, work = np.zeros((p, p)), workspace(p)
    for j in range(1, p):
        checkpoint()
        limits = np.where(np.arange(p) < j, weights[j], np.inf)
        members = np.flatnonzero(start[j]) if start is not None else np.empty(0, np.int64)
        size = len(members)
        work.members[:size] = members
        work.coefficients[:size] = 0.0 if start is None else start[j, members]
        for restart in range(_MOST_RESTARTS):
            size = solve_lasso(gram, gram[j], limits, -1, size, tol / 10 ** (restart + 1), work)
            members, values = work.members[:size], work.coefficients[:size]
            pull = gram[j] - work.fitted
            violation = np.abs(pull) - limits
            violation[members] = np.abs(pull[members] - np.copysign(limits[members], values))
            if violation.max() <= tol:
                break
        else:
            raise ConvergenceError(
                f"the lasso of variable {j + 1} did not reach tol={tol:g}; raise tol or the penalty"
            )
        coefficients[j, members] = values
    return coefficients


def residual_variances(correlation: Matrix, coefficients: Matrix) -> Vector:
    whitener = np.eye(len(correlation)) - coefficients
    variances: Vector = np.sum(whitener @ correlation * whitener, axis=1)
    return variances
