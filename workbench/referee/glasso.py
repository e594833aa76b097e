"""Optimality of a precision matrix for min tr(S K) - log det K + sum w_ij |K_ij|."""

import numpy as np

from workbench.arrays import Matrix
from workbench.referee.ruling import Ruling

CRITERION = "optimality residual"


def kkt_residual(cov: Matrix, precision: Matrix, weights: Matrix) -> float:
    """Largest violation of the optimality conditions."""
    slack = np.linalg.inv(precision) - cov
    active = np.abs(slack - np.copysign(weights, precision))
    inactive = np.maximum(np.abs(slack) - weights, 0.0)
    return float(np.where(precision != 0, active, inactive).max())


def objective(cov: Matrix, precision: Matrix, weights: Matrix) -> float:
    used = precision != 0
    penalty = np.sum(weights[used] * np.abs(precision[used]))
    return float(np.sum(cov * precision) - np.linalg.slogdet(precision)[1] + penalty)


def judge_precision(cov: Matrix, precision: Matrix, weights: Matrix, tol: float) -> Ruling:
    """The residual is on the correlation scale, and the objective in the problem's own units."""
    units = np.sqrt(np.outer(np.diag(cov), np.diag(cov)))
    scaled = precision * units
    if not np.isfinite(scaled).all():
        return Ruling(CRITERION, np.inf, tol, remark="has entries that are not finite")
    if np.abs(scaled - scaled.T).max() > tol * np.abs(scaled).max():
        return Ruling(CRITERION, np.inf, tol, remark="is not symmetric")
    if (smallest := np.linalg.eigvalsh(scaled)[0]) <= 0:
        return Ruling(CRITERION, np.inf, tol, remark=f"has an eigenvalue of {smallest:.3g}")
    residual = kkt_residual(cov / units, scaled, weights / units)
    return Ruling(CRITERION, residual, tol, {"objective": objective(cov, precision, weights)})


def sensitivity(precision: Matrix) -> tuple[Matrix, float]:
    """How far a residual of 1 can move the precision's entries, and the covariance's.

    A result with residual r is the exact optimum for some S + E with |E| <= r. To first order
    that moves K by K E K when no entry is held at zero, so by r (|K| 1)(|K| 1)' at most. The
    covariance moves by E on the graph; off it, each entry is completed by regressions on the two
    nodes' neighbours, whose coefficients multiply the error.
    """
    movement = np.abs(precision).sum(axis=1)
    return np.outer(movement, movement), float((movement / np.diag(precision)).max() ** 2)
