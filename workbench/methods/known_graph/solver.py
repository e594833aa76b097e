"""Maximum likelihood on a known graph: W equals R on it, and its inverse vanishes off it.

Sweeps of regressions on each node's neighbours (Hastie, Tibshirani and Friedman 2009, algorithm
17.1) do nearly all the work. Where they fail or crawl, Newton's method on the precision either
finds the estimate or proves that there is none.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from workbench.arrays import Indices, Mask, Matrix, Vector, symmetrized
from workbench.errors import ConvergenceError
from workbench.kernels.compiled import kernel
from workbench.kernels.gram_lasso import combine_rows
from workbench.kernels.interior_point import pair_products
from workbench.runtime.threads import checkpoint

# No estimate exists, to working accuracy, if no W can have a smallest eigenvalue above this.
_DEPENDENT = 1e-7

_MOST_NEWTON_UNKNOWNS = 3000
_MOST_NEWTON_STEPS = 200
_SWEEPS_BEFORE_NEWTON = 300
_SETTLED = 1e-4
# Multiplications between returns to Python.
_WORK_PER_CALL = 1e8


class Estimate(NamedTuple):
    precision: Matrix
    iterations: int
    residual: float


class NoEstimate(ArithmeticError):
    """The likelihood is unbounded along a combination of the variables `involved`."""

    def __init__(self, involved: Indices) -> None:
        self.involved = involved


def fit_graph(correlation: Matrix, graph: Mask, tol: float, max_iter: int) -> Estimate:
    p = len(graph)
    rows, columns = np.nonzero(graph)
    newton_fits = p + len(rows) // 2 <= _MOST_NEWTON_UNKNOWNS
    most = min(max_iter, _SWEEPS_BEFORE_NEWTON) if newton_fits else max_iter
    starts = np.searchsorted(rows, np.arange(p + 1))
    estimate = _by_sweeps(correlation, graph, starts, np.ascontiguousarray(columns), tol, most)
    if estimate.residual > 0.9 * tol and newton_fits and estimate.iterations < max_iter:
        estimate = _by_newton(correlation, graph, tol)
    if not estimate.residual <= 0.9 * tol:
        advice = (
            "raise tol or max_iter"
            if np.isfinite(estimate.residual)
            else "the estimate may not exist for so dense a graph"
        )
        raise ConvergenceError(
            f"the fit to the graph stopped at a residual of {estimate.residual:.1e} after "
            f"{estimate.iterations:,} iterations, short of tol={tol:g}; {advice}"
        )
    return estimate


def _by_sweeps(
    correlation: Matrix, graph: Mask, starts: Indices, neighbors: Indices, tol: float, most: int
) -> Estimate:
    p, degrees = len(graph), np.diff(starts)
    per_call = max(1, int(_WORK_PER_CALL / (p * (len(neighbors) + p) + (degrees**3).sum() / 6)))
    # From a singular start, nodes with few neighbours raise the rank for those with many.
    order = np.argsort(degrees, kind="stable")
    dual, precision = correlation.copy(), np.zeros((p, p))
    sweeps, residual, settled = 0, np.inf, tol / 10
    while sweeps < most and settled > 1e-17:
        checkpoint()
        taken, change, skipped = _sweep(
            dual, order, starts, neighbors, precision, settled, min(per_call, most - sweeps)
        )
        sweeps += taken
        if change <= settled or sweeps == most:
            if skipped:
                break
            residual = _residual(correlation, graph, symmetrized(precision))
            if residual <= 0.9 * tol:
                break
            settled /= 100
    return Estimate(symmetrized(precision), sweeps, residual)


def _residual(correlation: Matrix, graph: Mask, precision: Matrix) -> float:
    factor, failed = lapack.dpotrf(precision, lower=True)
    if failed:
        return np.inf
    gap = np.abs(lapack.dpotri(factor, lower=True, overwrite_c=True)[0] - correlation)
    return float(max(np.tril(gap * graph).max(), np.diag(gap).max()))


def _by_newton(correlation: Matrix, graph: Mask, tol: float) -> Estimate:
    p = len(graph)
    rows, columns = np.nonzero(np.triu(graph) | np.eye(p, dtype=bool))

    def objective(precision: Matrix) -> float:
        factor, failed = lapack.dpotrf(precision)
        if failed:
            return np.inf
        return float(np.vdot(precision, correlation) - 2 * np.log(np.diag(factor)).sum())

    precision, steps, decrement = np.eye(p), 0, 0.0
    while steps < _MOST_NEWTON_STEPS:
        checkpoint()
        # Every W that equals R on the graph has tr(K W) = tr(K R), which bounds its eigenvalues.
        if np.vdot(precision, correlation) <= _DEPENDENT * np.trace(precision):
            growth = np.diag(precision)
            raise NoEstimate(np.flatnonzero(growth > 1e-3 * growth.max()))
        dual = symmetrized(np.linalg.inv(precision))
        descent = 2 * (dual - correlation)[rows, columns]
        # On nearly dependent columns the residual is small long before the likelihood has settled.
        if np.abs(descent).max() <= tol and decrement <= _SETTLED:
            break
        hessian = pair_products(dual, rows, columns)
        # The ridge outweighs rounding, which would otherwise end a divergence too early.
        hessian[np.diag_indices_from(hessian)] *= 1 + 1e-15 * len(rows) ** 0.5
        _, solved, failed = lapack.dposv(hessian.T, descent, overwrite_a=True)
        if failed:
            break
        step = np.zeros((p, p))
        step[rows, columns] = solved
        step += step.T
        length, decrement, before = 1.0, float(solved @ descent), objective(precision)
        # Below a decrement of 1/16 a full step is safe, and rounding hides the gain.
        while decrement > 1 / 16 and (
            objective(precision + length * step) > before - 0.1 * length * decrement
        ):
            length /= 2
        precision, steps = precision + length * step, steps + 1
    return Estimate(precision, steps, _residual(correlation, graph, precision))


@kernel
def _sweep(
    dual: Matrix,
    order: Indices,
    starts: Indices,
    neighbors: Indices,
    precision: Matrix,
    settled: float,
    most: int,
) -> tuple[int, float, int]:
    """Returns the sweeps taken, and the last one's largest change and count of singular nodes."""
    p, widest = len(dual), starts[order[-1] + 1] - starts[order[-1]]
    factor, beta, fitted = np.empty((widest, widest)), np.empty(p), np.empty(p)
    sweeps, change, skipped = 0, np.inf, 0
    while sweeps < most and change > settled:
        sweeps, change, skipped = sweeps + 1, 0.0, 0
        for node in order:
            members = neighbors[starts[node] : starts[node + 1]]
            variance = _regress(dual, node, members, factor, beta)
            if not variance > _DEPENDENT:
                skipped += 1
                continue
            combine_rows(dual, members, beta, len(members), fitted)
            fitted[node], precision[node, node] = 1.0, 1 / variance
            for a in range(len(members)):
                fitted[members[a]] = dual[node, members[a]]
                precision[node, members[a]] = -beta[a] / variance
            for k in range(p):
                change = max(change, abs(fitted[k] - dual[node, k]))
                dual[node, k] = dual[k, node] = fitted[k]
    return sweeps, change, skipped


@kernel
def _regress(dual: Matrix, node: int, members: Indices, factor: Matrix, beta: Vector) -> float:
    """Leaves the coefficients in `beta`; returns the residual variance, or 0 if singular."""
    variance = 1.0
    for a in range(len(members)):
        row = dual[members[a]]
        for b in range(a + 1):
            entry = row[members[b]]
            for c in range(b):
                entry -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = entry * factor[b, b]
            elif entry > _DEPENDENT:
                factor[a, a] = 1 / np.sqrt(entry)
            else:
                return 0.0
        value = row[node]
        for c in range(a):
            value -= factor[a, c] * beta[c]
        beta[a] = value * factor[a, a]
        variance -= beta[a] ** 2
    for a in range(len(members) - 1, -1, -1):
        value = beta[a] * factor[a, a]
        beta[a] = value
        for c in range(a):
            beta[c] -= factor[a, c] * value
    return variance
