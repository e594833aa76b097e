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
from workbench.kernels.small_products import TILE_COLUMNS, TILE_ROWS, small_product

# Up to these sizes it is as quick as the sweeps: along a path, and even for one penalty.
MOST_TRACKED, MOST_FROM_COLD = 64, 32
# The columns of `outcomes`. The loss is tr(S K) - log det K.
LOSS, EDGES, RESIDUAL, STEPS = range(4)

# The padded matrices of the work space, which the kernels see as `squares` and as `flat` rows.
_S, _LIMITS, _BEST, _TARGET, _K, _INVERSE, _PULL, _SIGNS, _DIRECTION, _PRODUCT, _HALF = range(11)
# A step is solved to this share of the residual, since new edges will spoil a finer one.
_FORCING = 0.02
_MOST_STEPS, _MOST_ITERATIONS = 60, 500
# Above this residual most violations are echoes of the largest, so only those within this share of
# it enter. Each edge that has to leave again costs a restart of the conjugate gradients.
_FAR, _WORST_SHARE = 0.03, 0.3
# Where there is no optimum, K grows without end while the residual falls like 1 / tr K. So their
# product must be small too.
_SETTLED = 0.01
# The residual moves the loss in proportion to K. So beyond this mean diagonal it must be smaller
# in that proportion, as far as rounding allows.
_LARGE_DIAGONAL = 10
# After this many steps one more costs little, and leaves the answer far within the tolerance.
_LONG_SOLVE, _FINER = 4, 0.01
_SHORTEST_STEP, _ROUNDING = 1e-3, 1e-14


class Optimum(NamedTuple):
    precision: Matrix
    steps: int
    residual: float


def polished(
    cov: Matrix, limits: Matrix, start: Matrix | None, tol: float, max_steps: int
) -> Optimum | None:
    """The optimum at the weights `limits`, from a positive definite `start`; None if that fails."""
    if start is None:
        start = np.diag(1 / (1 + limits.diagonal()))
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
    height, width = p + -p % TILE_ROWS, p + -p % TILE_COLUMNS
    space = np.empty((_HALF + 1) * height * width + TILE_COLUMNS)
    for e in range(len(space)):
        space[e] = 0.0
    # Rows that start on a cache line are read twice as fast.
    space = space[-(np.int64(space.ctypes.data) // 8) % TILE_COLUMNS :][: len(space) - TILE_COLUMNS]
    squares, flat = space.reshape(-1, height, width), space.reshape(-1, height * width)
    for at in range(first, len(penalties)):
        for i in range(p):
            for j in range(p):
                squares[_S, i, j], squares[_LIMITS, i, j] = cov[i, j], penalties[at] * weights[i, j]
        _predict(precisions, penalties, at, squares[_BEST], squares[_TARGET])
        ceiling = outcomes[at - 1, LOSS] + _penalty(flat[_LIMITS], flat[_BEST]) if at else np.inf
        if not _minimize(p, ceiling, tol, max_steps, outcomes[at], squares, flat):
            return at
        for i in range(p):
            for j in range(p):
                precisions[at, i, j] = squares[_BEST, i, j]
    return len(penalties)


@inner_kernel
def _predict(found: Array, penalties: Vector, at: int, latest: Matrix, guess: Matrix) -> None:
    """Copy the optimum before position `at` to `latest`, and extrapolate the last three to `guess`.

    The path has a kink wherever the graph changes, and after one the extrapolation is linear.
    """
    last, older, oldest = max(at - 1, 0), max(at - 2, 0), max(at - 3, 0)
    ahead, behind = penalties[at] - penalties[last], penalties[last] - penalties[older]
    earlier, kinks, p = penalties[older] - penalties[oldest], 0, found.shape[1]
    for i in range(p):
        for j in range(i):
            kinks += (found[last, i, j] == 0) != (found[oldest, i, j] == 0)
    reach, bend = ahead / behind if behind else 0.0, 0.0
    if behind and earlier and not kinks:
        curve = ahead * (ahead + behind) / (behind + earlier)
        reach, bend = reach + curve / behind, curve / earlier
    for i in range(p):
        for j in range(i + 1):
            k, before = found[last, i, j], found[older, i, j]
            value = k + reach * (k - before) - bend * (before - found[oldest, i, j])
            latest[i, j] = latest[j, i] = k
            guess[i, j] = guess[j, i] = value if value * k > 0 else 0.0


@inner_kernel
def _penalty(limits: Vector, k: Vector) -> float:
    total = 0.0
    for e in range(len(k)):
        total += limits[e] * abs(k[e]) if k[e] != 0.0 else 0.0
    return total


@inner_kernel
def _minimize(
    p: int,
    ceiling: float,
    tol: float,
    max_steps: int,
    outcome: Vector,
    squares: Array,
    flat: Matrix,
) -> bool:
    """Improve the best matrix, whose objective is `ceiling`, by steps towards a moving target."""
    s, limits, best, target = flat[_S], flat[_LIMITS], flat[_BEST], flat[_TARGET]
    k, w, pull, signs = flat[_K], flat[_INVERSE], flat[_PULL], flat[_SIGNS]
    taken, most, length, refined = 0, min(max_steps, _MOST_STEPS), 1.0, False
    while taken <= most:
        loss = trace = residual = 0.0
        for e in range(len(k)):
            k[e] = w[e] = (1 - length) * best[e] + length * target[e]
            loss += s[e] * k[e]
        for i in range(p):
            trace += squares[_K, i, i]
        loss -= _invert(squares[_INVERSE], p, squares[_HALF, 0])
        objective = loss + _penalty(limits, k)
        if not objective <= ceiling + _ROUNDING * p * p * trace:
            if length < _SHORTEST_STEP:
                break
            # The first target is only a guess, and is not worth a search.
            length = length / 2 if taken else 0.0
            continue
        entries = 0
        for e in range(len(k)):
            slack = w[e] - s[e]
            sign = math.copysign(1.0, k[e] if k[e] != 0.0 else slack)
            moves = (k[e] != 0.0) | (abs(slack) > limits[e])
            signs[e], pull[e] = (sign, slack - sign * limits[e]) if moves else (0.0, 0.0)
            best[e] = target[e] = k[e]
            entries += k[e] != 0.0
        for e in range(len(k)):
            residual = max(residual, abs(pull[e]))
        scaled = max(tol * _LARGE_DIAGONAL * p / trace, _ROUNDING * trace)
        goal = min(tol, _SETTLED / trace, scaled)
        if _FINER * goal < residual <= goal and _LONG_SOLVE <= taken < most and not refined:
            goal, refined = _FINER * goal, True
        if residual <= goal:
            outcome[LOSS], outcome[EDGES] = loss, (entries - p) / 2
            outcome[RESIDUAL], outcome[STEPS] = residual, taken
            return True
        for e in range(len(k) if residual > _FAR else 0):
            if k[e] == 0.0 and abs(pull[e]) < _WORST_SHARE * residual:
                signs[e] = pull[e] = 0.0
        _newton_target(p, max(0.7 * goal, _FORCING * residual), squares, flat)
        ceiling, taken, length = objective, taken + 1, 1.0
    return False


@inner_kernel
def _newton_target(p: int, accuracy: float, squares: Array, flat: Matrix) -> None:
    """Move the target by the D that solves W D W = the pull, on the entries with a sign.

    These are conjugate gradients. K R K would be the solution if every entry had a sign, and serves
    as the preconditioner. An entry that reaches zero loses its sign, and the rest start afresh:
    between nearly collinear variables, cutting it off afterwards would ruin the step.
    """
    target, limits, r, signs = flat[_TARGET], flat[_LIMITS], flat[_PULL], flat[_SIGNS]
    d, q, width, earlier = flat[_DIRECTION], flat[_PRODUCT], squares.shape[2], np.inf
    for e in range(len(d)):
        d[e] = 0.0
    for _ in range(_MOST_ITERATIONS):
        _sandwich(squares, _K, _PULL, p)
        size = curvature = 0.0
        blocked = crossing = left = 0
        for e in range(len(d)):
            size += r[e] * q[e]
        if not size > 0:
            return
        for e in range(len(d)):
            d[e] = abs(signs[e]) * q[e] + size / earlier * d[e]
        _mirror(squares[_DIRECTION], p)
        for e in range(len(d)):
            blocked += (target[e] == 0.0) & (d[e] * signs[e] < 0) & (limits[e] > 0)
        if blocked:
            for e in range(len(d)):
                if target[e] == 0.0 and d[e] * signs[e] < 0 and limits[e] > 0:
                    signs[e] = r[e] = 0.0
            earlier = np.inf
            continue
        _sandwich(squares, _INVERSE, _DIRECTION, p)
        for e in range(len(d)):
            curvature += d[e] * q[e]
        length, earlier, blocking = size / curvature, size, -1
        for e in range(len(d)):
            crossing += ((target[e] + length * d[e]) * signs[e] < 0) & (limits[e] > 0)
        for e in range(len(d) if crossing else 0):
            if (target[e] + length * d[e]) * signs[e] < 0 and limits[e] > 0:
                length, blocking = -target[e] / d[e], e
        for e in range(len(d)):
            target[e] += length * d[e]
            r[e] -= length * abs(signs[e]) * q[e]
            left += abs(r[e]) > accuracy
        if blocking >= 0:
            e, mirrored, earlier = blocking, blocking % width * width + blocking // width, np.inf
            target[e] = target[mirrored] = signs[e] = signs[mirrored] = r[e] = r[mirrored] = 0.0
        if not left:
            return


@inner_kernel
def _sandwich(squares: Array, outer: int, inner: int, p: int) -> None:
    """Write A B A to the product, where A and B are the matrices `outer` and `inner`."""
    small_product(squares[outer], squares[inner], squares[_HALF], p)
    small_product(squares[_HALF], squares[outer], squares[_PRODUCT], p)


@inner_kernel
def _mirror(matrix: Matrix, p: int) -> None:
    """Copy the lower triangle to the upper one, so that rounding leaves the matrix symmetric."""
    for i in range(np.uint64(p)):
        for j in range(i):
            matrix[j, i] = matrix[i, j]


@inner_kernel
def _invert(matrix: Matrix, p: int, lead: Vector) -> float:
    """In place, by Gauss-Jordan elimination. Returns log det, or NaN unless it is definite."""
    logarithm = 0.0
    for pivot in range(p):
        size = matrix[pivot, pivot]
        if not size > 0:
            return np.nan
        logarithm += math.log(size)
        for j in range(len(lead)):
            lead[j] = matrix[pivot, j] / size
        for i in range(p):
            factor = matrix[i, pivot]
            for j in range(len(lead)):
                matrix[i, j] -= factor * lead[j]
            matrix[i, pivot] = -factor / size
        for j in range(len(lead)):
            matrix[pivot, j] = lead[j]
        matrix[pivot, pivot] = 1 / size
    _mirror(matrix, p)
    return logarithm
