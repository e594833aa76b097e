"""The joint graphical lasso, by block ascent on its dual, one column of all groups at a time.

Given the rest of the dual matrices W, a column k of the precisions and their diagonal entry d
minimise sum_g w_g (k'Wk / d + 2 s'k + s_jj d - log d) plus the penalties. Each entry of W is then
written from the subgradient at K's entry. So the gap between W and K's inverse bounds the residual.
"""

from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Array, Indices, Mask, Matrix, Vector, outer
from workbench.core.result import Convergence
from workbench.errors import ConvergenceError
from workbench.kernels.compiled import inner_kernel, kernel
from workbench.kernels.components import bundled_components
from workbench.methods.joint.proximal import Entry, entry_buffers, solve_entry
from workbench.runtime.memory import require_memory
from workbench.runtime.threads import checkpoint

_BUNDLE = 40
# Momentum has no proof of convergence, so plain passes finish what it has not.
_QUICK_PASSES, _MOST_CARRIED, _MOST_PASSES = 6, 2000, 100_000
# A column is solved to this share of the last sweep's change, and of W's least eigenvalue.
_INNER = 0.02
_ROUNDING = 1e-15
# A solve that outlasts the quick sweeps leaps ahead after every few, if its states are small.
_QUICK_SWEEPS, _MEMORY, _MOST_REMEMBERED = 8, 6, 10**5


class Problem(NamedTuple):
    """`covariances` is (group, variable, variable), and `weights` holds each group's w."""

    covariances: Array
    weights: Vector
    lasso: float
    joint: float
    fused: bool


def joint_graphical_lasso(
    problem: Problem, tol: float, max_sweeps: int
) -> tuple[Array, Convergence]:
    """Solve to a residual of at most `tol` on each group's correlation scale."""
    groups, p, _ = problem.covariances.shape
    require_memory(6 * groups * p * p, f"the joint graphical lasso on {p:,} variables")
    precisions, found, joined = np.zeros((groups, p, p)), [], np.zeros((p, p), bool)
    _screen(problem, entry_buffers(groups), joined)
    for nodes in bundled_components(joined, _BUNDLE):
        block = np.ix_(np.arange(groups), nodes, nodes)
        part = problem._replace(covariances=problem.covariances[block])
        precisions[block], *progress = _solve_block(part, tol, max_sweeps)
        found.append(progress)
    return precisions, Convergence(*(max(column) for column in zip(*found, strict=True)))


def _solve_block(problem: Problem, tol: float, max_sweeps: int) -> tuple[Array, int, float]:
    covariances, weights = problem.covariances, problem.weights
    variances, identity = np.einsum("gii->gi", covariances), np.eye(covariances.shape[1])
    scales = np.sqrt(variances)
    units, off_diagonal = np.array(list(map(outer, scales))), covariances * (1 - identity)
    # The covariances, shrunk towards their diagonals as far as the lasso allows, are feasible.
    largest = float(np.abs(off_diagonal * weights[:, None, None]).max())
    share = problem.lasso / largest if largest > problem.lasso else 1.0
    dual, precisions = covariances - share * off_diagonal, identity / variances[:, None]
    least = share if share > 0.01 else np.linalg.eigvalsh(dual / units)[:, 0].min()
    finest = max(1e-3 * tol * least, _ROUNDING)
    entry, change, due = entry_buffers(len(weights)), 1.0, tol
    history: list[Array] = []
    for sweep in range(1, max_sweeps + 1):
        checkpoint()
        if sweep > _QUICK_SWEEPS and dual.size <= _MOST_REMEMBERED:
            history.append(np.stack([dual, precisions]))
        if len(history) > _MEMORY:
            dual, precisions = _extrapolated(np.array(history), units)
            history = [np.stack([dual, precisions])]
        inner = max(_INNER * min(change, least), finest)
        change = _sweep(problem, scales, dual, precisions, inner, entry)
        if not np.isfinite(change):
            break
        if change <= due:
            if (residual := _gap(precisions * units, dual / units)) <= tol:
                return precisions, sweep, residual
            if change <= _ROUNDING and inner == finest:
                break
            due = max(change / 2, _ROUNDING)
    raise ConvergenceError(
        f"the joint graphical lasso did not reach tol={tol:g} in {sweep:,} sweeps; raise the "
        "penalty, tol or max_iter"
    )


def _extrapolated(history: Array, units: Array) -> Array:
    """The mixture of the last states (W, K) whose moves in W most nearly cancel (Anderson 1965).

    It is the last state if that mixture would take any W more than half way to being singular.
    """
    moves = np.diff(history[:, 0] / units, axis=0).reshape(len(history) - 1, -1)
    shares = np.linalg.lstsq((moves[-1] - moves[:-1]).T, moves[-1], rcond=1e-8)[0]
    last: Array = history[-1]
    mixed: Array = last + np.tensordot(shares, history[1:-1] - last, 1)
    # The product may round an entry and its mirror image differently.
    mixed = (mixed + mixed.mT) / 2
    is_safe = np.linalg.eigvalsh((mixed[0] - last[0] / 2) / units).min() > 0
    return mixed if is_safe and np.einsum("gii->gi", mixed[1]).min() > 0 else last


def _gap(precisions: Array, dual: Array) -> float:
    gaps = []
    for precision, matrix in zip(precisions, dual, strict=True):
        root, failed = scipy.linalg.lapack.dpotrf(precision)
        if failed:
            return np.inf
        gaps.append(np.abs(np.triu(scipy.linalg.lapack.dpotri(root)[0] - matrix)).max())
    return float(np.max(gaps))


@kernel
def _screen(problem: Problem, entry: Entry, joined: Mask) -> None:
    """Two parts are apart at the optimum exactly if zero is optimal for each pair between them."""
    for i in range(len(joined)):
        for j in range(i):
            largest = 0.0
            for g in range(len(problem.weights)):
                entry.pull[g] = problem.weights[g] * problem.covariances[g, i, j]
                largest = max(largest, abs(entry.pull[g]))
            if largest > problem.lasso:
                joined[i, j] = solve_entry(entry, problem.lasso, problem.joint, problem.fused)


@kernel
def _sweep(
    problem: Problem, scales: Matrix, dual: Array, precisions: Array, tol: float, entry: Entry
) -> float:
    """Update every column, and return the largest change in W on the correlation scale."""
    groups, p = scales.shape
    members, active = np.empty(p, np.int64), np.empty(p, np.bool_)
    column, earlier, change = np.empty((groups, p)), np.zeros((2, groups, p)), 0.0
    for j in range(p):
        size = 0
        for i in range(p):
            active[i] = i == j
            for g in range(groups):
                if precisions[g, j, i] != 0 and not active[i]:
                    members[size], active[i], size = i, True, size + 1
        while True:
            run = 0
            for count in range(_MOST_PASSES):
                step = _pass(problem, scales, dual, precisions, j, members[:size], entry, column)
                if not step > tol:
                    break
                if _QUICK_PASSES <= count < _MOST_CARRIED:
                    # Passes in one order spiral inwards, and with momentum could spiral outwards.
                    for a in range(size // 2):
                        members[a], members[size - 1 - a] = members[size - 1 - a], members[a]
                    if count % 2 == 0:
                        run = _carry_on(scales, precisions, j, earlier, run)
            grown = _admit(problem, dual, precisions, j, members, size, active, entry, column)
            if grown == size:
                break
            size = grown
        for g in range(groups):
            for i in range(p):
                moved = abs(column[g, i] - dual[g, j, i]) / (scales[g, i] * scales[g, j])
                change = max(change, moved) if moved == moved else np.inf
                dual[g, j, i] = dual[g, i, j] = column[g, i]
            for i in members[:size]:
                precisions[g, i, j] = precisions[g, j, i]
    return change


@inner_kernel
def _carry_on(scales: Matrix, precisions: Array, j: int, earlier: Array, run: int) -> int:
    """Move column j on in the direction of its last change, with Nesterov's momentum.

    Between nearly collinear variables, plain passes take thousands of short steps the same way.
    `earlier` holds the column before and after the last call. `run` counts the calls since the
    passes turned back (O'Donoghue and Candès 2015), and its next value is returned.
    """
    (groups, p), agreement = scales.shape, 0.0
    for g in range(groups):
        for i in range(p):
            value, unit = precisions[g, j, i], scales[g, i] * scales[g, j]
            agreement += (value - earlier[0, g, i]) * (value - earlier[1, g, i]) * unit**2
        # The diagonal entry must stay positive.
        if 2 * precisions[g, j, j] <= earlier[0, g, j]:
            run = 0
    run = run if agreement > 0 else 0
    for g in range(groups):
        for i in range(p):
            value = precisions[g, j, i]
            precisions[g, j, i] += run / (run + 3) * (value - earlier[0, g, i])
            earlier[0, g, i], earlier[1, g, i] = value, precisions[g, j, i]
    return run + 1


@inner_kernel
def _pass(
    problem: Problem,
    scales: Matrix,
    dual: Array,
    precisions: Array,
    j: int,
    members: Indices,
    entry: Entry,
    column: Matrix,
) -> float:
    """Descend once over `members` and the diagonal. Their new entries of W go in `column`."""
    covariances, weights, largest = problem.covariances, problem.weights, 0.0
    for at in range(len(members) + 1):
        i = members[at] if at < len(members) else j
        for g in range(len(weights)):
            weight, diagonal, fitted = weights[g], precisions[g, j, j], 0.0
            if i == j:
                # `column` holds -W k / d, as it stood when each member was updated.
                for k in members:
                    fitted -= column[g, k] * precisions[g, j, k]
                implied = (1 + max(fitted, 0.0)) / diagonal
                # A Newton step, cut short where it could take d below half its value.
                curvature = max(2 * implied - 1 / diagonal, 2 * (covariances[g, j, j] - implied))
                entry.curvature[g] = weight * curvature / diagonal
            else:
                for k in members:
                    fitted += dual[g, i, np.uint64(k)] * precisions[g, j, np.uint64(k)]
                implied, entry.curvature[g] = -fitted / diagonal, weight * dual[g, i, i] / diagonal
            slope = weight * (covariances[g, j, i] - implied)
            entry.pull[g] = entry.curvature[g] * precisions[g, j, i] - slope
        if i == j:
            solve_entry(entry, 0.0, problem.joint * problem.fused, True)
        else:
            solve_entry(entry, problem.lasso, problem.joint, problem.fused)
        for g in range(len(weights)):
            weight = weights[g]
            step = entry.curvature[g] * abs(entry.value[g] - precisions[g, j, i]) / weight
            largest = max(largest, step / (scales[g, i] * scales[g, j]))
            subgradient = entry.pull[g] - entry.curvature[g] * entry.value[g]
            precisions[g, j, i] = entry.value[g]
            column[g, i] = covariances[g, j, i] + subgradient / weight
    return largest


@kernel
def _admit(
    problem: Problem,
    dual: Array,
    precisions: Array,
    j: int,
    members: Indices,
    size: int,
    active: Mask,
    entry: Entry,
    column: Matrix,
) -> int:
    """Fill in the rest of `column`, and add to `members` the pairs at which zero is not optimal."""
    groups, p = column.shape
    implied = np.zeros((groups, p))
    for g in range(groups):
        for k in members[:size]:
            factor = precisions[g, j, k] / precisions[g, j, j]
            for i in range(p):
                implied[g, i] -= factor * dual[g, k, i]
    for i in range(p):
        if active[i]:
            continue
        largest = 0.0
        for g in range(groups):
            column[g, i] = implied[g, i]
            entry.pull[g] = problem.weights[g] * (implied[g, i] - problem.covariances[g, j, i])
            largest = max(largest, abs(entry.pull[g]))
        if largest > problem.lasso and solve_entry(
            entry, problem.lasso, problem.joint, problem.fused
        ):
            members[size], active[i], size = i, True, size + 1
    return size
