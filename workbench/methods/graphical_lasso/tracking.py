"""Following a small graphical lasso from one optimum to the next, by Newton's method.

On a few dozen variables, whole matrix products are quicker than a sweep over the columns. Each step
inverts K exactly, which gives its optimality residual and its determinant as well. A step keeps K
positive definite, takes no entry across zero and lowers the objective, so any start will do.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Matrix, Vector, read_only
from workbench.kernels.compiled import inner_kernel, kernel

MOST_TRACKED = 64
# The columns of `outcomes`. The loss is tr(S K) - log det K.
LOSS, EDGES, RESIDUAL, STEPS = range(4)

# The matrices of the work space, which the kernels see both as `squares` and as `flat` rows.
_K, _TARGET, _LIMITS, _INVERSE, _PULL, _SIGNS, _DIRECTION, _PRODUCT, _HALF = range(9)
# A step is solved to this share of the residual, since new edges will spoil a finer one.
_FORCING = 0.02
_MOST_STEPS, _MOST_ITERATIONS = 60, 500
# Above this residual most violations are echoes of the largest, so only those within this share of
# it enter. Each edge that has to leave again costs a restart of the conjugate gradients.
_FAR, _WORST_SHARE = 0.03, 0.3
# Where there is no optimum, K grows without end while the residual falls like 1 / tr K. So their
# product must be small too.
_SETTLED = 0.01
_SHORTEST_STEP, _ROUNDING = 1e-3, 1e-14


class Optimum(NamedTuple):
    precision: Matrix
    steps: int
    residual: float


def polished(
    cov: Matrix, limits: Matrix, start: Matrix, tol: float, max_steps: int
) -> Optimum | None:
    """The optimum at the weights `limits`, from a positive definite `start`; None if that fails."""
    precisions, outcomes = np.array([start], order="C"), np.empty((1, 4))
    problem = read_only(cov), read_only(limits), np.ones(1)
    if not track_optima(*problem, precisions, outcomes, 0, tol, max_steps):
        return None
    return Optimum(precisions[0], int(outcomes[0, STEPS]), float(outcomes[0, RESIDUAL]))


@kernel
def track_optima(
    cov: Matrix,
    weights: Matrix,
    penalties: Vector,
    precisions: Array,
    outcomes: Matrix,
    first: int,
    tol: float,
    max_steps: int,
) -> int:
    """Solve at each of `penalties` times `weights`, from position `first` on, until one fails.

    Each starts from the `precisions` before it, and position 0 from the matrix that it holds.
    Returns the first position that was not solved.
    """
    p = len(cov)
    squares = np.empty((_HALF + 1, p, p))
    # Rows padded to whole vectors leave the compiled loops of the inversion no scalar remainder.
    table = np.empty((p + 1, (p + 7) // 8 * 8))
    flat, found = squares.reshape(len(squares), p * p), precisions.reshape(len(precisions), p * p)
    s, weight = cov.reshape(p * p), weights.reshape(p * p)
    for at in range(first, len(penalties)):
        for e in range(p * p):
            flat[_LIMITS, e] = penalties[at] * weight[e]
        _predict(found, penalties, at, flat[_TARGET])
        ceiling = outcomes[at - 1, LOSS] + _penalty(flat[_LIMITS], found[at]) if at else np.inf
        if not _minimize(s, found[at], ceiling, tol, max_steps, outcomes[at], squares, flat, table):
            return at
    return len(penalties)


@inner_kernel
def _predict(found: Matrix, penalties: Vector, at: int, guess: Vector) -> None:
    """Copy the last optimum to row `at`, and extrapolate the last three to `guess`.

    The path has a kink wherever the graph changes, and after one the extrapolation is linear.
    """
    last, older, oldest = max(at - 1, 0), max(at - 2, 0), max(at - 3, 0)
    ahead, behind = penalties[at] - penalties[last], penalties[last] - penalties[older]
    earlier, kinks = penalties[older] - penalties[oldest], 0
    for e in range(len(guess)):
        kinks += (found[last, e] == 0) != (found[oldest, e] == 0)
    reach, bend = ahead / behind if behind else 0.0, 0.0
    if behind and earlier and not kinks:
        curve = ahead * (ahead + behind) / (behind + earlier)
        reach, bend = reach + curve / behind, curve / earlier
    for e in range(len(guess)):
        k, before = found[last, e], found[older, e]
        value = k + reach * (k - before) - bend * (before - found[oldest, e])
        found[at, e], guess[e] = k, value if value * k > 0 else 0.0


@inner_kernel
def _penalty(limits: Vector, k: Vector) -> float:
    total = 0.0
    for e in range(len(k)):
        total += limits[e] * abs(k[e]) if k[e] != 0.0 else 0.0
    return total


@inner_kernel
def _minimize(
    s: Vector,
    best: Vector,
    ceiling: float,
    tol: float,
    max_steps: int,
    outcome: Vector,
    squares: Array,
    flat: Matrix,
    table: Matrix,
) -> bool:
    """Improve `best`, whose objective is `ceiling`, by steps towards one target after another."""
    k, target, limits, w = flat[_K], flat[_TARGET], flat[_LIMITS], flat[_INVERSE]
    pull, signs, p = flat[_PULL], flat[_SIGNS], len(table) - 1
    taken, length = 0, 1.0
    while taken <= min(max_steps, _MOST_STEPS):
        loss = trace = residual = 0.0
        for e in range(p * p):
            k[e] = (1 - length) * best[e] + length * target[e]
            loss += s[e] * k[e]
        for i in range(p):
            trace += k[i * p + i]
        loss -= _invert(squares[_K], squares[_INVERSE], table)
        objective = loss + _penalty(limits, k)
        if not objective <= ceiling + _ROUNDING * p * p * trace:
            if length < _SHORTEST_STEP:
                break
            # The first target is only a guess, and is not worth a search.
            length = length / 2 if taken else 0.0
            continue
        entries = 0
        for e in range(p * p):
            slack = w[e] - s[e]
            sign = math.copysign(1.0, k[e] if k[e] != 0.0 else slack)
            moves = (k[e] != 0.0) | (abs(slack) > limits[e])
            signs[e], pull[e] = (sign, slack - sign * limits[e]) if moves else (0.0, 0.0)
            best[e] = target[e] = k[e]
            entries += k[e] != 0.0
        for e in range(p * p):
            residual = max(residual, abs(pull[e]))
        goal = min(tol, _SETTLED / trace)
        if residual <= goal:
            outcome[LOSS], outcome[EDGES] = loss, (entries - p) / 2
            outcome[RESIDUAL], outcome[STEPS] = residual, taken
            return True
        for e in range(p * p if residual > _FAR else 0):
            if k[e] == 0.0 and abs(pull[e]) < _WORST_SHARE * residual:
                signs[e] = pull[e] = 0.0
        _newton_target(max(0.7 * goal, _FORCING * residual), squares, flat)
        ceiling, taken, length = objective, taken + 1, 1.0
    return False


@inner_kernel
def _newton_target(accuracy: float, squares: Array, flat: Matrix) -> None:
    """Move the target by the D that solves W D W = the pull, on the entries with a sign.

    These are conjugate gradients. K R K would be the solution if every entry had a sign, and serves
    as the preconditioner. An entry that reaches zero loses its sign, and the rest start afresh:
    between nearly collinear variables, cutting it off afterwards would ruin the step.
    """
    target, limits, r, signs = flat[_TARGET], flat[_LIMITS], flat[_PULL], flat[_SIGNS]
    d, q, p, earlier = flat[_DIRECTION], flat[_PRODUCT], squares.shape[1], np.inf
    for e in range(p * p):
        d[e] = 0.0
    for _ in range(_MOST_ITERATIONS):
        _sandwich(squares[_K], squares[_PULL], squares[_HALF], squares[_PRODUCT])
        size = curvature = 0.0
        blocked = crossing = left = 0
        for e in range(p * p):
            size += r[e] * q[e]
        if not size > 0:
            return
        for e in range(p * p):
            d[e] = abs(signs[e]) * q[e] + size / earlier * d[e]
        _mirror(squares[_DIRECTION])
        for e in range(p * p):
            blocked += (target[e] == 0.0) & (d[e] * signs[e] < 0) & (limits[e] > 0)
        if blocked:
            for e in range(p * p):
                if target[e] == 0.0 and d[e] * signs[e] < 0 and limits[e] > 0:
                    signs[e] = r[e] = 0.0
            earlier = np.inf
            continue
        _sandwich(squares[_INVERSE], squares[_DIRECTION], squares[_HALF], squares[_PRODUCT])
        for e in range(p * p):
            curvature += d[e] * q[e]
        length, earlier, blocking = size / curvature, size, -1
        for e in range(p * p):
            crossing += ((target[e] + length * d[e]) * signs[e] < 0) & (limits[e] > 0)
        for e in range(p * p if crossing else 0):
            if (target[e] + length * d[e]) * signs[e] < 0 and limits[e] > 0:
                length, blocking = -target[e] / d[e], e
        for e in range(p * p):
            target[e] += length * d[e]
            r[e] -= length * abs(signs[e]) * q[e]
            left += abs(r[e]) > accuracy
        if blocking >= 0:
            e, mirrored, earlier = blocking, blocking % p * p + blocking // p, np.inf
            target[e] = target[mirrored] = signs[e] = signs[mirrored] = r[e] = r[mirrored] = 0.0
        if not left:
            return


@kernel
def _sandwich(outer: Matrix, inner: Matrix, half: Matrix, out: Matrix) -> None:
    np.dot(outer, inner, half)
    np.dot(half, outer, out)


@inner_kernel
def _mirror(matrix: Matrix) -> None:
    """Copy the lower triangle to the upper one, so that rounding leaves the matrix symmetric."""
    for i in range(np.uint64(len(matrix))):
        for j in range(i):
            matrix[j, i] = matrix[i, j]


@inner_kernel
def _invert(matrix: Matrix, out: Matrix, table: Matrix) -> float:
    """By Gauss-Jordan elimination. Returns the log determinant, or NaN unless it is definite."""
    p, width, logarithm = len(matrix), table.shape[1], 0.0
    lead = table[p]
    for i in range(p):
        for j in range(width):
            table[i, j] = matrix[i, j] if j < p else 0.0
    for pivot in range(p):
        size = table[pivot, pivot]
        if not size > 0:
            return np.nan
        logarithm += math.log(size)
        for j in range(width):
            lead[j] = table[pivot, j] / size
        lead[pivot] = 0.0
        for i in range(p):
            factor = table[i, pivot]
            for j in range(width):
                table[i, j] -= factor * lead[j]
            table[i, pivot] = -factor / size
        lead[pivot] = 1 / size
        for j in range(width):
            table[pivot, j] = lead[j]
    for i in range(p):
        for j in range(p):
            out[i, j] = (table[i, j] + table[j, i]) / 2
    return logarithm
