"""Dual block descent on one connected component of a graphical lasso problem."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from workbench.arrays import Indices, Matrix, Vector
from workbench.errors import ConvergenceError
from workbench.native.precision.glasso_kernels import precision_entries, residual_bound, sweep
from workbench.native.precision.gram_lasso import Workspace, workspace
from workbench.runtime.threads import checkpoint

# Up to this size an exact inverse is as cheap as the sweeps that a bound would cost.
_EXACT_CHECK_SIZE = 120
_SAFELY_DEFINITE = 1e-6
_STALLED_SWEEPS = 200


class SparseRows(NamedTuple):
    starts: Indices
    members: Indices
    values: Vector

    @classmethod
    def empty(cls, p: int) -> "SparseRows":
        return cls(np.zeros(p + 1, np.int64), np.empty(0, np.int64), np.empty(0))

    def row_indices(self) -> Indices:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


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
        cov = self.cov[grid]
        # One array type means one compilation.
        cov.setflags(write=False)
        return Problem(cov, weights, self.diagonal_weights[nodes])


@dataclass(frozen=True, slots=True)
class BlockSolution:
    off_diagonal: SparseRows
    diagonal: Vector
    dual: Matrix
    sweeps: int
    residual: float


class WarmStart(NamedTuple):
    dual: Matrix
    coefficients: SparseRows


def solve_block(
    problem: Problem, tol: float, max_sweeps: int, start: WarmStart | None
) -> BlockSolution:
    """A warm start that leads nowhere is dropped for a cold one."""
    if start is not None and (dual := _feasible(problem, start.dual)) is not None:
        try:
            return _descend(problem, dual, start.coefficients, tol, max_sweeps, definite=True)
        except ConvergenceError:
            pass
    dual, margin = _cold_dual(problem)
    nothing = SparseRows.empty(len(dual))
    return _descend(problem, dual, nothing, tol, max_sweeps, definite=margin > _SAFELY_DEFINITE)


def _cold_dual(problem: Problem) -> tuple[Matrix, float]:
    """S shrunk towards its diagonal as far as the weights allow, and a floor on its eigenvalues."""
    if len(problem.weights) == 1:
        shrinkage = min(1.0, float(problem.weights[0, 0]))
    else:
        with np.errstate(divide="ignore", invalid="ignore"):
            room = problem.weights / np.abs(problem.cov)
        np.fill_diagonal(room, 1.0)
        shrinkage = float(np.nanmin(room))
    dual = problem.cov * (1 - shrinkage)
    np.fill_diagonal(dual, 1 + problem.diagonal_weights)
    return dual, shrinkage + float(problem.diagonal_weights.min())


def _feasible(problem: Problem, earlier: Matrix) -> Matrix | None:
    """Pull an earlier dual inside this problem's box: descent from outside it can diverge."""
    gap = earlier - problem.cov
    np.fill_diagonal(gap, 0.0)
    clipped = np.clip(gap, -problem.weights, problem.weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        fraction = float(np.fmin.reduce(problem.weights / np.abs(gap), axis=None, initial=1.0))
    for step in (clipped, fraction * gap):
        dual = problem.cov + step
        np.fill_diagonal(dual, 1 + problem.diagonal_weights)
        factor, failed = lapack.dpotrf(dual.T, lower=True, clean=False)
        if not failed and np.diag(factor).min() ** 2 > _SAFELY_DEFINITE:
            return dual
    return None


def _descend(
    problem: Problem, dual: Matrix, rows: SparseRows, tol: float, max_sweeps: int, *, definite: bool
) -> BlockSolution:
    p = len(dual)
    work, schur = workspace(p), np.empty(p)
    inner_tol, check_below = 1e-2, tol
    residual, least_change, least_at = np.inf, np.inf, 0
    for sweeps in range(1, max_sweeps + 1):
        checkpoint()
        starts, members, values, change = sweep(
            problem.cov, problem.weights, dual, *rows, schur, inner_tol, work
        )
        rows = SparseRows(starts, members[: starts[-1]], values[: starts[-1]])
        if np.isnan(change):
            raise ConvergenceError(
                "the graphical lasso has no positive definite optimum here that doubles can hold: "
                "the covariance is singular where the penalty is zero or tiny; raise the penalty"
            )
        if change < 0.999 * least_change:
            least_change, least_at = change, sweeps
        stalled = sweeps - least_at > _STALLED_SWEEPS
        if change <= check_below or stalled or sweeps == max_sweeps:
            entries = rows._replace(values=precision_entries(*rows, schur))
            exact = not definite or p <= _EXACT_CHECK_SIZE or check_below < tol / 1000 or stalled
            residual = _residual(problem, dual, entries, schur, work, exact=exact)
            # The margin leaves room for the rounding in anyone else's check.
            if residual <= 0.9 * tol:
                return BlockSolution(entries, 1 / schur, dual, sweeps, residual)
            if stalled:
                break
            check_below = change * max(0.01, 0.7 * tol / residual)
        inner_tol = max(
            min(inner_tol, 0.01 * change), min(inner_tol / 4, 0.01 * check_below), 1e-15
        )
    raise ConvergenceError(
        f"the graphical lasso stopped at a residual of {residual:.1e} after {sweeps:,} sweeps, "
        f"short of tol={tol:g}; raise the penalty, tol or max_iter"
    )


def _residual(
    problem: Problem, dual: Matrix, rows: SparseRows, schur: Vector, work: Workspace, *, exact: bool
) -> float:
    if not exact:
        return residual_bound(problem.cov, problem.weights, dual, *rows, schur, work)
    precision = np.diag(1 / schur)
    precision[rows.row_indices(), rows.members] = rows.values
    return exact_residual(problem, precision)


def exact_residual(problem: Problem, precision: Matrix) -> float:
    factor, failed = lapack.dpotrf(precision.T, lower=True)
    if failed:
        return np.inf
    slack = lapack.dpotri(factor, lower=True, overwrite_c=True)[0] - problem.cov
    signed = np.abs(slack - np.copysign(problem.weights, precision))
    violation = np.where(precision != 0, signed, np.abs(slack) - problem.weights)
    np.fill_diagonal(violation, np.abs(np.diag(slack) - problem.diagonal_weights))
    return float(np.tril(violation).max())
