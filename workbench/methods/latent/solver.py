"""Minimise tr(R (A - L)) - log det(A - L) + sum w_ij |A_ij| + sum m_i L_ii, with L semidefinite.

Given A, the best L comes from the leading eigenvectors of R - diag(m) in A's metric. What is left
is a function of A, below the objective of a graphical lasso on R less the hidden variables' share.
Each step solves that lasso, and Anderson's extrapolation of the steps is kept if it does not climb.
"""

from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Matrix, Vector, diagonal_units, symmetrized, to_correlation
from workbench.core.result import Convergence
from workbench.data.factors import root_or_none
from workbench.errors import ConvergenceError
from workbench.methods.graphical_lasso.solver import graphical_lasso
from workbench.runtime.memory import require_memory

_MEMORY = 6
_ROUNDING, _FINEST = 1e-13, 1e-9


class Problem(NamedTuple):
    """`weights` has a zero diagonal."""

    correlation: Matrix
    weights: Matrix
    trace_weights: Vector


class _Point(NamedTuple):
    """L is `factor` factor', and the covariance is `inverse` + `hidden`."""

    sparse: Matrix
    factor: Matrix
    inverse: Matrix
    hidden: Matrix
    objective: float
    residual: float


def latent_graphical_lasso(
    problem: Problem, tol: float, max_iter: int, start: Matrix | None = None
) -> tuple[Matrix, Matrix, Convergence]:
    """A and L, to a residual of at most `tol`. `start` is the A of a nearby problem."""
    p = len(problem.correlation)
    require_memory(20 * p * p, f"the latent graphical lasso on {p:,} variables")
    point = _profile(problem, np.eye(p) if start is None else start)
    history: list[tuple[Matrix, Matrix]] = []
    damping, anchor = 0.0, point
    for step in range(max_iter + 1):
        if point is None or anchor is None:
            break
        # A large entry of A magnifies the residual in whatever is computed from the fit.
        if point.residual <= max(tol / max(point.sparse.max() / 3, 1) ** 2, min(tol, _FINEST)):
            low_rank = symmetrized(point.factor @ point.factor.T)
            return point.sparse, low_rank, Convergence(step, point.residual)
        # The lasso needs a definite matrix. Leaning towards the present fit keeps it a bound.
        rest = problem.correlation - point.hidden
        while root_or_none(rest + damping * point.inverse) is None:
            damping, history = max(2 * damping, 1 / 64), []
        image = _lasso(rest + damping * point.inverse, problem.weights, point.residual)
        image = image * (1 + damping)
        move = image - point.sparse
        history = [*history[-_MEMORY:], (image, move)]
        trial = _profile(problem, _extrapolated(history)) if len(history) > 1 else None
        if not _descends(trial, point):
            trial, history = _profile(problem, image), history[-1:]
        point = trial
        if point is not None and step % _MEMORY == _MEMORY - 1:
            if point.residual > anchor.residual / 2:
                point = _followed(problem, point, point.sparse - anchor.sparse)
            anchor = point
    raise ConvergenceError(
        f"the latent graphical lasso did not reach tol={tol:g} in {step:,} steps; raise the "
        "penalties, tol or max_iter"
    )


def _followed(problem: Problem, point: _Point, drift: Matrix) -> _Point:
    """Where A and L can be traded at a nearly constant rate, only ever longer strides help."""
    best, stride = point, 1.0
    while trial := _profile(problem, _ahead(point.sparse, drift, stride)):
        if not trial.objective < best.objective:
            break
        best, stride = trial, 2 * stride
    return best


def _descends(trial: _Point | None, point: _Point) -> bool:
    slack = _ROUNDING * np.abs(point.sparse).sum()
    return trial is not None and trial.objective <= point.objective + slack


def _lasso(covariance: Matrix, weights: Matrix, residual: float) -> Matrix:
    units, tol = diagonal_units(covariance), max(min(residual, 0.1) / 300, _ROUNDING)
    return graphical_lasso(to_correlation(covariance), weights / units, tol=tol).precision() / units


def _extrapolated(history: list[tuple[Matrix, Matrix]]) -> Matrix:
    """The mixture of the last images whose moves most nearly cancel, on the newest one's graph."""
    last, move = history[-1]
    changes = np.array([(move - earlier).ravel() for _, earlier in history[:-1]])
    shares = np.linalg.lstsq(changes @ changes.T, changes @ move.ravel(), rcond=1e-12)[0]
    shift = sum(share * (image - last) for share, (image, _) in zip(shares, history, strict=False))
    return _ahead(last, np.asarray(shift), 1.0)


def _ahead(image: Matrix, move: Matrix, stride: float) -> Matrix:
    moved = image + stride * move
    return np.where(moved * image > 0, moved, 0.0)


def _profile(problem: Problem, sparse: Matrix) -> _Point | None:
    """The best L for this A, which meets L's optimality conditions but for rounding."""
    correlation, weights, trace_weights = problem
    root, failed = scipy.linalg.lapack.dpotrf(sparse, lower=True)
    if failed or not np.isfinite(root).all():
        return None
    # This is root' (R - diag(m)) root, in its lower triangle.
    turned = scipy.linalg.lapack.dsygst(correlation - np.diag(trace_weights), root, 2, True)[0]
    values, vectors = scipy.linalg.eigh(turned, subset_by_value=(1, np.inf), check_finite=False)
    loadings = scipy.linalg.solve_triangular(root.T, vectors * np.sqrt(values - 1))
    inverse = scipy.linalg.lapack.dpotri(root, lower=True)[0]
    inverse, hidden = inverse + np.tril(inverse, -1).T, loadings @ loadings.T
    slack = inverse + hidden - correlation
    excess = np.abs(slack - weights * np.sign(sparse)) - weights * (sparse == 0)
    objective = np.vdot(correlation, sparse) + np.vdot(weights, np.abs(sparse))
    objective += np.sum(1 + np.log(values) - values) - 2 * np.log(np.diag(root)).sum()
    factor = root @ vectors * np.sqrt(1 - 1 / values)
    return _Point(sparse, factor, inverse, hidden, float(objective), float(excess.max()))
