"""One response's penalised regressions along a whole sequence of penalties."""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Matrix, Vector, read_only
from workbench.kernels.compiled import kernel
from workbench.kernels.gram_lasso import Workspace, workspace
from workbench.kernels.regression import ROUNDING, Stage, solve_node
from workbench.methods.penalized.shaped import Shaping


class PathSolution(NamedTuple):
    """One row for each penalty, on the correlation scale, with zeros in the response's column."""

    coefficients: Matrix
    lasso: Matrix  # the first stage, where there is one
    variances: Vector
    residuals: Vector
    iterations: Indices


def regress_along(
    correlation: Matrix,
    response: int,
    problem: Shaping,
    units: Vector,
    penalties: Vector,
    pilot: Vector | None,
    start: Vector,
) -> PathSolution:
    """Each penalty starts from the last one's convex stage, so order them from large to small.

    Without a `pilot`, the adaptive weights come from the lasso at the same penalty.
    """
    count, p = len(penalties), len(correlation)
    solution = PathSolution(
        np.zeros((count, p)), np.zeros((count, p)), np.empty(count), np.empty(count),
        np.empty(count, np.int64),
    )  # fmt: skip
    solution.lasso[0] = start
    _walk(
        read_only(correlation), response, units, np.array(penalties, np.float64),
        problem.lasso_stage(1.0), problem.final_stage(1.0), problem.shape == "adaptive",
        np.empty(0) if pilot is None else np.array(pilot), solution, workspace(p),
    )  # fmt: skip
    problem.require_accuracy(solution.residuals.max())
    return solution


@kernel
def _walk(
    gram: Matrix,
    response: int,
    units: Vector,
    penalties: Vector,
    first: Stage,
    second: Stage,
    adaptive: bool,
    pilot: Vector,
    out: PathSolution,
    work: Workspace,
) -> None:
    """`first` and `second` are the stages at a penalty of 1."""
    weights, none = np.empty(len(gram)), np.empty(0)
    for at in range(len(penalties)):
        penalty, convex = penalties[at], out.lasso[at]
        size = _load(out.lasso[max(at - 1, 0)], work)
        size, variance, residual, steps = solve_node(
            gram, response, units, _scaled(first, penalty), pilot if penalty > 0 else none,
            size, weights, work,
        )  # fmt: skip
        _store(size, work, convex)
        if penalty > 0 and (second.reach < np.inf or (adaptive and not len(pilot))):
            size, variance, later, steps = solve_node(
                gram, response, units, _scaled(second, penalty), convex if adaptive else none,
                _load(convex, work), weights, work,
            )  # fmt: skip
            residual = max(later, residual)
        _store(size, work, out.coefficients[at])
        out.variances[at], out.residuals[at], out.iterations[at] = variance, residual, steps


@kernel
def _scaled(stage: Stage, penalty: float) -> Stage:
    reach = penalty if stage.reach < np.inf else 1.0
    return Stage(
        penalty * stage.height, reach * stage.knee, reach * stage.reach, False, stage.tol,
        stage.max_iter,
    )  # fmt: skip


@kernel
def _load(row: Vector, work: Workspace) -> int:
    size = 0
    for k in range(len(row)):
        if row[k] != 0:
            work.members[size], work.coefficients[size] = k, row[k]
            size += 1
    return size


@kernel
def _store(size: int, work: Workspace, row: Vector) -> None:
    for k in range(len(row)):
        row[k] = 0.0
    for a in range(size):
        if abs(work.coefficients[a]) > ROUNDING:
            row[work.members[a]] = work.coefficients[a]
