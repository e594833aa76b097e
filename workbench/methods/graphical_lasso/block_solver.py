"""Dual block descent on one connected component of a graphical lasso problem."""

import contextlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from workbench.arrays import Indices, Matrix, Vector, read_only
from workbench.errors import ConvergenceError
from workbench.kernels.gram_lasso import workspace
from workbench.kernels.sparse_rows import SparseRows
from workbench.methods.graphical_lasso.sweeps import (
    precision_entries,
    radius_bound,
    residual_bound,
    soft_threshold,
    sweep,
)
from workbench.runtime.threads import checkpoint

# Up to this size an exact inverse is as cheap as the sweeps that a bound would cost.
_EXACT_CHECK_SIZE = 48
_SAFELY_DEFINITE = 1e-6
_STALLED_SWEEPS = 200
# Looser lassos than this share of the last sweep's change slow the sweeps' convergence.
_INNER_SHARE = 0.001
_FINEST = 1e-15
_BOLDNESS = 0.75
# Sweeps that converge at least this fast gain nothing from over-relaxation.
_FAST_RATE = 0.15


@dataclass(frozen=True, slots=True)
class Problem:
    """`cov` is a correlation matrix; `weights` is a matrix, or one row that all rows share."""

    cov: Matrix
    weights: Matrix
    diagonal_weights: Vector

    def restricted(self, nodes: Indices) -> "Problem":
        if len(nodes) == len(self.cov):
            return self
        grid = np.ix_(nodes, nodes)
        shared = len(self.weights) == 1
        weights = self.weights[:, : len(nodes)].copy() if shared else self.weights[grid]
        return Problem(read_only(self.cov[grid]), weights, self.diagonal_weights[nodes])


@dataclass(frozen=True, slots=True)
class BlockSolution:
    off_diagonal: SparseRows
    diagonal: Vector
    dual: Matrix
    sweeps: int
    residual: float


class Dual(NamedTuple):
    matrix: Matrix
    definite: bool  # whether it is known to be; plain sweeps keep it so


class WarmStart(NamedTuple):
    dual: Matrix
    coefficients: SparseRows


def solve_block(
    problem: Problem, tol: float, max_sweeps: int, start: WarmStart | None
) -> BlockSolution:
    """Try a warm start with over-relaxation, which is quick. If it fails, descend plainly."""
    with contextlib.suppress(ConvergenceError):
        if start is not None and (dual := _feasible(problem, start.dual)) is not None:
            return _descend(problem, dual, start.coefficients, tol, max_sweeps, relax=True)
        return _descend(problem, *_cold_start(problem), tol, max_sweeps, relax=True)
    return _descend(problem, *_cold_start(problem), tol, max_sweeps, relax=False)


def _cold_start(problem: Problem) -> tuple[Dual, SparseRows]:
    """S soft-thresholded if that is plainly definite, else shrunk as far as the weights allow."""
    dual = np.empty_like(problem.cov)
    starts, members, values, radius = soft_threshold(problem.cov, problem.weights, dual)
    if radius < 1 + problem.diagonal_weights.min() - _SAFELY_DEFINITE:
        np.fill_diagonal(dual, 1 + problem.diagonal_weights)
        return Dual(dual, definite=True), SparseRows(starts, members, values)
    if len(problem.weights) == 1:
        shrinkage = min(1.0, float(problem.weights[0, 0]))
    else:
        with np.errstate(divide="ignore", invalid="ignore"):
            room = problem.weights / np.abs(problem.cov)
        np.fill_diagonal(room, 1.0)
        shrinkage = float(np.nanmin(room))
    np.multiply(problem.cov, 1 - shrinkage, out=dual)
    np.fill_diagonal(dual, 1 + problem.diagonal_weights)
    definite = shrinkage + problem.diagonal_weights.min() > _SAFELY_DEFINITE
    return Dual(dual, definite), SparseRows.empty(len(dual))


def _feasible(problem: Problem, earlier: Matrix) -> Dual | None:
    """Pull an earlier dual inside this problem's box: descent from outside it can diverge."""
    gap = earlier - problem.cov
    np.fill_diagonal(gap, 0.0)
    for clip in (True, False):
        if clip:
            dual = np.minimum(np.maximum(gap, -problem.weights), problem.weights)
        else:
            with np.errstate(divide="ignore", invalid="ignore"):
                dual = gap * np.fmin.reduce(problem.weights / np.abs(gap), axis=None, initial=1.0)
        dual += problem.cov
        np.fill_diagonal(dual, 1 + problem.diagonal_weights)
        if _smallest_pivot(dual) > _SAFELY_DEFINITE:
            return Dual(dual, definite=True)
    return None


def _smallest_pivot(matrix: Matrix) -> float:
    factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=False)
    return 0.0 if failed else float(np.diag(factor).min() ** 2)


def _descend(
    problem: Problem, start: Dual, rows: SparseRows, tol: float, max_sweeps: int, *, relax: bool
) -> BlockSolution:
    dual, p = start.matrix, len(start.matrix)
    work, schur = workspace(p), np.empty(p)
    # A nearly singular start has no margin for loose lassos to use up.
    inner_tol = 3e-3 if relax or start.definite else 1e-10
    relaxation, check_below = 1.0, tol
    residual, least_change, least_at = np.inf, np.inf, 0
    changes: list[float] = []  # those made at the present relaxation
    for sweeps in range(1, max_sweeps + 1):
        checkpoint()
        starts, members, values, change = sweep(
            problem.cov, problem.weights, dual, *rows, schur, inner_tol, relaxation, work
        )
        rows = SparseRows(starts, members[: starts[-1]], values[: starts[-1]])
        if np.isnan(change):
            raise ConvergenceError(
                "the graphical lasso has no positive definite optimum here that doubles can hold: "
                "the covariance is singular where the penalty is zero or tiny; raise the penalty"
            )
        if change < 0.999 * least_change:
            least_change, least_at = change, sweeps
        stalled = sweeps - least_at > (
            _STALLED_SWEEPS if relaxation == 1 else _STALLED_SWEEPS // 10
        )
        # What is left to go is about the next sweep's change, until a check has measured it.
        rate = change / changes[-1] if residual == np.inf and changes and changes[-1] else 1.0
        if change * min(1.0, rate) <= check_below or stalled or sweeps == max_sweeps:
            entries = rows._replace(values=precision_entries(*rows, schur))
            if p <= _EXACT_CHECK_SIZE or check_below < tol / 1000 or stalled:
                residual = exact_residual(problem, _dense(entries, schur))
            else:
                residual = residual_bound(problem.cov, problem.weights, dual, *entries, schur, work)
                proven = start.definite and relaxation == 1
                if residual <= tol and not (
                    proven or _dominant(entries, schur) or _smallest_pivot(dual)
                ):
                    residual = np.inf
            # The margin leaves room for the rounding in anyone else's check.
            if residual <= 0.9 * tol:
                return BlockSolution(entries, 1 / schur, dual, sweeps, residual)
            if stalled:
                break
            check_below = change * max(0.01, 0.9 * tol / residual)
        changes.append(change)
        if relax and (raised := _better_relaxation(relaxation, changes)) > relaxation:
            relaxation, changes = raised, []
        floor = min(inner_tol / 4, _INNER_SHARE * check_below)
        inner_tol = max(min(inner_tol, _INNER_SHARE * change), floor, _FINEST)
    raise ConvergenceError(
        f"the graphical lasso stopped at a residual of {residual:.1e} after {sweeps:,} sweeps, "
        f"short of tol={tol:g}; raise the penalty, tol or max_iter"
    )


def _better_relaxation(relaxation: float, changes: list[float]) -> float:
    """The over-relaxation that suits the rate of convergence just seen."""
    if len(changes) < 3 or not changes[-3] > changes[-2] > changes[-1]:
        return relaxation
    rate = changes[-1] / changes[-2]
    if rate < max(_FAST_RATE, (relaxation - 1) ** 0.6):
        return relaxation
    # Young's relation gives the rate of plain sweeps. His optimum is too timid here.
    plain_rate = min(1.0, (rate + relaxation - 1) ** 2 / (rate * relaxation**2))
    return 1 + _BOLDNESS * plain_rate


def _dominant(entries: SparseRows, schur: Vector) -> bool:
    """Whether the precision's diagonal outweighs the rest, which makes it positive definite."""
    relative = entries._replace(values=entries.values * schur[entries.row_indices()])
    return radius_bound(*relative) < 1 - _SAFELY_DEFINITE


def _dense(rows: SparseRows, schur: Vector) -> Matrix:
    precision = np.diag(1 / schur)
    precision[rows.row_indices(), rows.members] = rows.values
    return precision


def exact_residual(problem: Problem, precision: Matrix) -> float:
    factor, failed = lapack.dpotrf(precision.T, lower=True)
    if failed:
        return np.inf
    slack = lapack.dpotri(factor, lower=True, overwrite_c=True)[0] - problem.cov
    signed = np.abs(slack - np.copysign(problem.weights, precision))
    violation = np.where(precision != 0, signed, np.abs(slack) - problem.weights)
    np.fill_diagonal(violation, np.abs(np.diag(slack) - problem.diagonal_weights))
    return float(np.tril(violation).max())
