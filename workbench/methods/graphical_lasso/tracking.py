"""Following a small graphical lasso from one optimum to a nearby one, by Newton's method.

On a few dozen variables, whole matrix products are quicker than a sweep over the columns. Each step
inverts K exactly, which gives its optimality residual and its determinant as well.
"""

import math

import numpy as np

from workbench.arrays import Array, Indices, Matrix, Vector
from workbench.kernels.compiled import inner_kernel, kernel

MOST_TRACKED = 64
# A step is solved to this share of the residual, since new edges will spoil a finer one.
_FORCING = 0.02
_MOST_STEPS, _MOST_ITERATIONS = 12, 40


@kernel
def track_optima(
    cov: Matrix,
    weights: Matrix,
    penalties: Vector,
    precisions: Array,
    outcomes: Matrix,
    steps: Indices,
    first: int,
    tol: float,
) -> int:
    """Solve at each of `penalties` times `weights`, from position `first` on, until one fails.

    Each starts from the `precisions` before it. A row of `outcomes` takes log det K and the
    residual. Returns the first position that was not solved.
    """
    work = np.empty((8, len(cov), len(cov)))
    for at in range(first, len(penalties)):
        last, older = precisions[at - 1].ravel(), precisions[max(at - 2, 0)].ravel()
        before = math.log(penalties[at - 1] / penalties[max(at - 2, 0)])
        ahead = min(math.log(penalties[at] / penalties[at - 1]) / before, 2.0) if before else 0.0
        guess, limits = precisions[at].ravel(), penalties[at] * weights
        for reach in (ahead, 0.0):
            for e in range(len(guess)):
                value = last[e] + reach * (last[e] - older[e])
                guess[e] = value if value * last[e] > 0 else 0.0
            outcomes[at, 0], outcomes[at, 1], steps[at] = polish(
                cov, limits, precisions[at], tol, work
            )
            if steps[at] or outcomes[at, 1] <= tol:
                break
        if not outcomes[at, 1] <= tol:
            return at
    return len(penalties)


@kernel
def polish(
    cov: Matrix, limits: Matrix, precision: Matrix, tol: float, work: Array
) -> tuple[float, float, int]:
    """Improve `precision` in place. Returns log det K, the residual and the steps taken."""
    p, inverse, residuals, signs, step = len(cov), work[0], work[1], work[2], work[3]
    s, w, k, limit = cov.ravel(), inverse.ravel(), precision.ravel(), limits.ravel()
    pull, sign, least = residuals.ravel(), signs.ravel(), np.inf
    for taken in range(_MOST_STEPS + 1):
        logarithm = _invert(precision, inverse)
        for e in range(p * p):
            slack = w[e] - s[e]
            entering = np.sign(slack) if abs(slack) > limit[e] else 0.0
            sign[e] = np.sign(k[e]) if k[e] != 0.0 else entering
            pull[e] = slack - sign[e] * limit[e] if sign[e] != 0.0 else 0.0
        residual = _largest(pull)
        if math.isnan(logarithm) or not residual < 4 * least:
            break
        if residual <= tol:
            return logarithm, residual, taken
        least = min(least, residual)
        _newton_direction(precision, max(0.7 * tol, _FORCING * residual), work)
        for i in range(p):
            for j in range(i + 1):
                value = precision[i, j] + (step[i, j] + step[j, i]) / 2
                kept = value * signs[i, j] > 0 or limits[i, j] == 0
                precision[i, j] = precision[j, i] = value if kept else 0.0
    return 0.0, np.inf, taken


@kernel
def _newton_direction(precision: Matrix, accuracy: float, work: Array) -> None:
    """Solve W D W = the residuals on the entries with a sign, by conjugate gradients.

    K R K would solve it exactly if every entry had one, and serves as the preconditioner.
    """
    inverse, residuals, direction, half, product = work[0], work[1], work[4], work[5], work[6]
    r, sign, step, d, q = (
        residuals.ravel(), work[2].ravel(), work[3].ravel(), direction.ravel(), product.ravel(),
    )  # fmt: skip
    step[:], d[:], earlier = 0.0, 0.0, np.inf
    for _ in range(_MOST_ITERATIONS):
        np.dot(np.dot(precision, residuals, half), precision, product)
        size = curvature = 0.0
        for e in range(len(r)):
            size += r[e] * q[e]
        for e in range(len(r)):
            d[e] = abs(sign[e]) * q[e] + size / earlier * d[e]
        np.dot(np.dot(inverse, direction, half), inverse, product)
        for e in range(len(r)):
            curvature += d[e] * q[e]
        length, earlier, left = size / curvature, size, 0
        for e in range(len(r)):
            step[e] += length * d[e]
            r[e] -= length * abs(sign[e]) * q[e]
            left += abs(r[e]) > accuracy
        if not left:
            return


@inner_kernel
def _largest(values: Vector) -> float:
    largest = 0.0
    for value in values:
        largest = max(largest, abs(value))
    return largest


@kernel
def _invert(matrix: Matrix, out: Matrix) -> float:
    """By Gauss-Jordan elimination. Returns the log determinant, or NaN unless it is definite."""
    p, logarithm = len(matrix), 0.0
    # Rows padded to whole vectors leave the compiled loop no scalar remainder.
    width = (p + 7) // 8 * 8
    table, lead = np.zeros((p, width)), np.empty(width)
    for i in range(p):
        for j in range(p):
            table[i, j] = matrix[i, j]
    for pivot in range(p):
        size = table[pivot, pivot]
        if not size > 0:
            return np.nan
        logarithm += math.log(size)
        for j in range(width):
            lead[j] = table[pivot, j] / size
        lead[pivot] = 1 + 1 / size
        for i in range(p):
            factor = table[i, pivot]
            for j in range(width):
                table[i, j] -= factor * lead[j]
        lead[pivot] = 1 / size
        for j in range(width):
            table[pivot, j] = lead[j]
    for i in range(p):
        for j in range(p):
            out[i, j] = (table[i, j] + table[j, i]) / 2
    return logarithm
