"""Penalised regressions of a node on the other variables, from their correlation matrix.

Coefficients b are on the correlation scale. The penalty applies to b_k units[node] / units[k], and
the loss is multiplied by units[node]^2; units of 1 give the standardised problem.
"""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.kernels.compiled import kernel
from workbench.kernels.gram_lasso import Workspace, solve_lasso

# A residual variance this small, relative to the variable's own, is an exact fit.
EXACT_FIT = 1e-8
# Rounding leaves coefficients of this size on the second of two equal columns.
ROUNDING = 1e-14
# Among nearly collinear predictors, a violation far below tol can hide a large error. There it is
# brought down to this.
_DECISIVE = 1e-12
_NEAR_COPY = 0.9999


class Stage(NamedTuple):
    """One problem for `solve_node`: a penalty's profile, the kind of loss, and when to stop."""

    height: float
    knee: float
    reach: float
    square_root: bool
    tol: float
    max_iter: int


@kernel
def solve_nodes(
    gram: Matrix,
    nodes: Indices,
    units: Vector,
    stage: Stage,
    pilots: Matrix,
    starts: Indices,
    members: Indices,
    values: Vector,
    work: Workspace,
) -> tuple[Indices, Indices, Vector, Vector, Vector, int]:
    """Solve each node from its row of a sparse start. `pilots` has no columns unless adaptive.

    Returns sparse rows, the residual variances, the optimality residuals and the most steps taken.
    """
    count, p = len(nodes), len(gram)
    ends = np.zeros(count + 1, np.int64)
    found, coefficients = np.empty(count * p, np.int64), np.empty(count * p)
    variances, residuals, weights = np.empty(count), np.empty(count), np.empty(p)
    most = 0
    for row in range(count):
        size = starts[row + 1] - starts[row]
        for a in range(size):
            work.members[a] = members[starts[row] + a]
            work.coefficients[a] = values[starts[row] + a]
        size, variances[row], residuals[row], steps = solve_node(
            gram, nodes[row], units, stage, pilots[row], size, weights, work
        )
        most = max(most, steps)
        end = ends[row]
        for a in range(size):
            if abs(work.coefficients[a]) > ROUNDING:
                found[end], coefficients[end] = work.members[a], work.coefficients[a]
                end += 1
        ends[row + 1] = end
    return ends, found[: ends[count]], coefficients[: ends[count]], variances, residuals, most


@kernel
def solve_node(
    gram: Matrix,
    node: int,
    units: Vector,
    stage: Stage,
    pilot: Vector,
    size: int,
    weights: Vector,
    work: Workspace,
) -> tuple[int, float, float, int]:
    """Weighted lassos, each with the slopes at the last one's answer, until that is stationary.

    The square-root loss is the lasso whose penalty is scaled by its own residual deviation.
    """
    target = gram[node]
    inner_tol, residual, variance, steps = 0.3 * stage.tol, np.inf, 1.0, 0
    guess, low, high, last_guess, last_excess = 1.0, 0.0, 1.0, 0.0, 0.0
    if stage.square_root and size:
        guess = _start_variance(gram, node, size, work)
    _set_weights(node, units, stage, np.sqrt(guess), pilot, size, weights, work)
    while steps < stage.max_iter:
        steps += 1
        size = solve_lasso(gram, target, weights, node, size, inner_tol * np.sqrt(guess), work)
        variance = 1.0
        for a in range(size):
            k = work.members[a]
            variance -= work.coefficients[a] * (2 * target[k] - work.fitted[k])
        residual = _violation(target, size, weights, work) / np.sqrt(guess)
        doubtful = not stage.square_root and (
            _misses_a_predictor(target, size, weights, work)
            or (residual > _DECISIVE and _has_near_copies(gram, size, work))
        )
        inexact = doubtful or not residual <= 0.6 * stage.tol
        if stage.square_root or stage.reach < np.inf:
            deviation = np.sqrt(max(variance, EXACT_FIT / 4)) if stage.square_root else 1.0
            _set_weights(node, units, stage, deviation, pilot, size, weights, work)
            residual = _violation(target, size, weights, work) / deviation
        if (residual <= 0.9 * stage.tol and not doubtful) or (inexact and inner_tol < 1e-16):
            break
        if inexact:
            inner_tol *= 0.2
        if stage.square_root:
            # The variance is piecewise linear in the guess, so secant steps end exactly.
            excess = variance - guess
            if excess < 0 and guess < EXACT_FIT:
                break
            if not inexact:
                low, high = (guess, high) if excess > 0 else (low, guess)
            secant = guess - excess * (guess - last_guess) / (excess - last_excess)
            last_guess, last_excess = guess, excess
            if steps > 1 and secant < high and (secant > low or low == 0):
                guess = max(secant, guess / 10)
            else:
                guess = max(variance, EXACT_FIT / 4)
            _set_weights(node, units, stage, np.sqrt(guess), pilot, size, weights, work)
    return size, max(variance, 0.0), residual, steps


@kernel
def _start_variance(gram: Matrix, node: int, size: int, work: Workspace) -> float:
    variance = 1.0
    for a in range(size):
        row, fitted = gram[work.members[a]], 0.0
        for b in range(size):
            fitted += row[work.members[b]] * work.coefficients[b]
        variance -= work.coefficients[a] * (2 * row[node] - fitted)
    return min(max(variance, EXACT_FIT), 1.0)


@kernel
def _set_weights(
    node: int,
    units: Vector,
    stage: Stage,
    factor: float,
    pilot: Vector,
    size: int,
    weights: Vector,
    work: Workspace,
) -> None:
    height = factor * stage.height / units[node]
    for k in range(len(weights)):
        weights[k] = height / units[k]
    for k in range(len(pilot)):
        weights[k] = height / (units[node] * abs(pilot[k])) if pilot[k] != 0 else np.inf
    weights[node] = np.inf
    if stage.reach < np.inf:
        for a in range(size):
            k = work.members[a]
            stated = abs(work.coefficients[a]) * units[node] / units[k]
            weights[k] *= min(max((stage.reach - stated) / (stage.reach - stage.knee), 0.0), 1.0)


@kernel
def _misses_a_predictor(target: Vector, size: int, weights: Vector, work: Workspace) -> bool:
    fitted, count = work.fitted, 0
    for k in range(len(target)):
        count += abs(target[k] - fitted[k]) - weights[k] > _DECISIVE
    for k in work.members[:size]:
        count -= abs(target[k] - fitted[k]) - weights[k] > _DECISIVE
    return count > 0


@kernel
def _has_near_copies(gram: Matrix, size: int, work: Workspace) -> bool:
    for a in range(size):
        row = gram[work.members[a]]
        for b in range(a):
            if abs(row[work.members[b]]) > _NEAR_COPY:
                return True
    return False


@kernel
def _violation(target: Vector, size: int, weights: Vector, work: Workspace) -> float:
    fitted, worst = work.fitted, 0.0
    for a in range(size):
        k = work.members[a]
        pull = weights[k] if work.coefficients[a] > 0 else -weights[k]
        error = abs(target[k] - fitted[k] - pull)
        if not error <= worst:
            worst = error
    # A count vectorises where a maximum does not, and it is nearly always zero.
    worse = 0
    for k in range(len(target)):
        worse += abs(target[k] - fitted[k]) - weights[k] > worst
    for k in range(len(target) if worse else 0):
        worst = max(worst, abs(target[k] - fitted[k]) - weights[k])
    return worst
