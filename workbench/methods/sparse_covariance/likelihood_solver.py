"""Penalised likelihood on the covariance, by descent on one column at a time.

Everything here is on a scale where S has a unit diagonal.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Array, Matrix, Vector, symmetrized
from workbench.errors import ConvergenceError
from workbench.methods.sparse_covariance.column_descent import stationarity, update_columns
from workbench.runtime.threads import checkpoint, thread_map

# The second start must beat the first by more than rounding.
_BETTER = 1e-9
_STEPS_BETWEEN_CHECKPOINTS = 10**7
_WORTH_THREADS = 60
# While the weights still move, each weighted problem need only be solved this much further.
_INNER_SHARE = 0.01
# Column descent crawls when S is nearly singular; Newton's method then finishes the work.
_SWEEPS_BEFORE_NEWTON, _NEWTON_STEPS, _MOST_NEWTON_ENTRIES = 30, 20, 2000
# Updates keep K and K S K accurate for many sweeps, unless their entries are large.
_SWEEPS_ON_UPDATES, _STEEP = 16, 1e3
_HALVINGS, _OBJECTIVE_ROUNDING = 20, 1e-11


class Solution(NamedTuple):
    covariance: Matrix
    sweeps: int
    residual: float


def penalized_likelihood(
    cov: Matrix, slopes: Callable[[Matrix], Matrix], tol: float, max_sweeps: int
) -> Solution:
    """A stationary point of log det X + tr(X^-1 S) + a penalty with these `slopes` at X.

    Solves the lasso with the slopes at zero from diag(S) and from S, keeps the better, and then
    reweights until the slopes settle. An infinite slope holds an entry at zero.
    """
    identity = np.eye(len(cov))
    weights = slopes(identity)
    starts = identity, _feasible(cov, weights)
    each = thread_map if len(cov) >= _WORTH_THREADS else map
    best, other = each(lambda start: weighted_lasso(cov, weights, start, tol, max_sweeps), starts)
    sweeps = best.sweeps + other.sweeps
    if _objective(cov, other.covariance, weights) < (
        _objective(cov, best.covariance, weights) - _BETTER
    ):
        best = other
    estimate = best.covariance
    for _ in range(max_sweeps):
        weights = slopes(estimate)
        residual = stationarity(estimate, *_gradient_terms(cov, estimate), weights)
        if residual <= tol:
            return Solution(estimate, sweeps, residual)
        step = weighted_lasso(cov, weights, estimate, max(tol, _INNER_SHARE * residual), max_sweeps)
        estimate, sweeps = step.covariance, sweeps + step.sweeps
    raise _stalled(residual, max_sweeps)


def weighted_lasso(
    cov: Matrix, weights: Matrix, start: Matrix, tol: float, max_sweeps: int
) -> Solution:
    """Descend from `start`; no step raises the objective or leaves the positive definite cone."""
    p, cov, estimate = len(cov), cov.copy(), start.copy()
    columns = max(_STEPS_BETWEEN_CHECKPOINTS // p**2, 1)
    precision, sandwich = _gradient_terms(cov, estimate)
    for sweep in range(max_sweeps + 1):
        if newton := sweep and sweep % (_SWEEPS_BEFORE_NEWTON + p * p // 10) == 0:
            estimate = _newton(cov, weights, estimate, tol)
        residual = stationarity(estimate, precision, sandwich, weights)
        drifting = sweep % _SWEEPS_ON_UPDATES == 0 or sandwich.diagonal().max() > _STEEP
        # Only terms that were computed afresh can end the descent.
        if sweep and (newton or drifting or not residual > tol):
            precision, sandwich = _gradient_terms(cov, estimate)
            residual = stationarity(estimate, precision, sandwich, weights)
        if residual <= tol:
            return Solution(estimate, sweep, residual)
        for first in range(0, p, columns):
            checkpoint()
            last = min(first + columns, p)
            update_columns(cov, weights, estimate, precision, sandwich, first, last)
    raise _stalled(residual, max_sweeps)


def _newton(cov: Matrix, weights: Matrix, estimate: Matrix, tol: float) -> Matrix:
    """Damped Newton steps in the nonzero entries, each ending where one of them reaches zero."""
    for _ in range(_NEWTON_STEPS):
        checkpoint()
        free = np.nonzero(np.triu(estimate))
        precision, sandwich = _gradient_terms(cov, estimate)
        gradient = (precision - sandwich + np.copysign(weights, estimate))[free]
        if len(gradient) > _MOST_NEWTON_ENTRIES or np.abs(gradient).max() <= tol:
            break
        direction = _newton_direction(precision, sandwich, free, gradient)
        if direction is None:
            break
        entries = estimate[free]
        crossing = (weights[free] > 0) & (entries * direction < 0)
        room = np.divide(-entries, direction, out=np.full(len(entries), np.inf), where=crossing)
        ceiling = _objective(cov, estimate, weights) + _OBJECTIVE_ROUNDING
        for length in min(room.min(), 1.0) * 0.5 ** np.arange(_HALVINGS):
            trial = np.zeros_like(estimate)
            trial[free] = trial.T[free] = np.where(room > length, entries + length * direction, 0)
            if _objective(cov, trial, weights) <= ceiling:
                estimate = trial
                break
        else:
            break
    return estimate


def _newton_direction(
    precision: Matrix, sandwich: Matrix, free: tuple[Array, ...], gradient: Vector
) -> Vector | None:
    """By the Hessian, or by the expected one where that is not positive definite."""

    rows, columns = free

    def paired(a: Matrix, b: Matrix) -> Matrix:
        straight = a[np.ix_(rows, rows)] * b[np.ix_(columns, columns)]
        return np.asarray(straight + a[np.ix_(rows, columns)] * b[np.ix_(columns, rows)])

    for curved in (2 * sandwich - precision, precision):
        try:
            factor = scipy.linalg.cho_factor(
                (paired(precision, curved) + paired(curved, precision)) / 2
            )
        except np.linalg.LinAlgError:
            continue
        return np.asarray(-scipy.linalg.cho_solve(factor, gradient) * (1 + (rows == columns)))
    return None


def _stalled(residual: float, max_sweeps: int) -> ConvergenceError:
    return ConvergenceError(
        f"the penalised covariance has a stationarity residual of {residual:.1e} after "
        f"{max_sweeps:,} sweeps; raise max_iter, or give a nearly singular S a larger ridge"
    )


def _feasible(cov: Matrix, weights: Matrix) -> Matrix:
    """S; if entries are forced to zero, S without them and made positive definite again."""
    if np.isfinite(weights).all():
        return cov
    start = np.where(np.isinf(weights), 0.0, cov)
    shortfall = np.linalg.eigvalsh(cov)[0] - np.linalg.eigvalsh(start)[0]
    return np.asarray(start + max(shortfall, 0.0) * np.eye(len(cov)))


def _gradient_terms(cov: Matrix, estimate: Matrix) -> tuple[Matrix, Matrix]:
    """K = X^-1 and K S K, whose difference is the likelihood's gradient."""
    precision = symmetrized(np.linalg.inv(estimate))
    return precision, symmetrized(precision @ cov @ precision)


def _objective(cov: Matrix, estimate: Matrix, weights: Matrix) -> float:
    try:
        root = np.linalg.cholesky(estimate)
    except np.linalg.LinAlgError:
        return np.inf
    penalty = np.vdot(weights[estimate != 0], np.abs(estimate[estimate != 0]))
    fit = 2 * np.log(np.diag(root)).sum() + np.trace(np.linalg.solve(estimate, cov))
    return float(fit + penalty)
