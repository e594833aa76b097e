"""The equations that the modified Cholesky lasso and a known graph's estimate must satisfy."""

import numpy as np

from workbench.arrays import Mask, Matrix, Vector
from workbench.referee.ruling import Ruling


def judge_regressions(
    correlation: Matrix, coefficients: Matrix, innovations: Vector, weights: Matrix, tol: float
) -> Ruling:
    """Each row's lasso optimality conditions, and its residual variance."""
    criterion = "optimality residual"
    if np.triu(coefficients).any():
        return Ruling(criterion, np.inf, tol, remark="regresses on later variables")
    pull = correlation - coefficients @ correlation
    active = np.abs(pull - np.copysign(weights, coefficients))
    violation = np.tril(np.where(coefficients != 0, active, np.abs(pull) - weights), -1)
    misfit = np.abs(np.diag(pull) - np.sum(pull * coefficients, axis=1) - innovations)
    return Ruling(criterion, float(np.max([violation.max(), misfit.max()])), tol)


def judge_completion(correlation: Matrix, fitted: Matrix, graph: Mask, tol: float) -> Ruling:
    """The estimate equals S on the graph and diagonal, with no partial covariance elsewhere."""
    criterion = "likelihood equations' residual"
    if not np.isfinite(fitted).all() or np.linalg.eigvalsh(fitted)[0] <= 0:
        return Ruling(criterion, np.inf, tol, remark="is not positive definite")
    residual, precision = fitted - correlation, np.linalg.inv(fitted)
    i, j = np.nonzero(~graph & ~np.eye(len(graph), dtype=bool))
    # The partial covariance: how far the entry is from the value that the rest imply.
    residual[i, j] = precision[i, j] / (precision[i, i] * precision[j, j] - precision[i, j] ** 2)
    return Ruling(criterion, float(np.abs(residual).max()), tol)
