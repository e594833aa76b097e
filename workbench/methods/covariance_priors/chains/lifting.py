"""The repair of many banded draws, and the normal densities that they give.

Each function reads only the entries with |i - j| <= `width`, so a narrow band costs little.
"""

import math

import numpy as np

from workbench.arrays import Array, Matrix, Vector
from workbench.kernels.compiled import inner_kernel, kernel
from workbench.kernels.entrywise import banded
from workbench.kernels.vectors import dot

# Rounding apart, a lifted eigenvalue misses the floor by at most this share of it.
_ACCURACY = 1e-7
_STEPS_BETWEEN_LOOKS, _MOST_STEPS, _MOST_HALVINGS = 6, 150, 60


def shortfalls(draws: Array, width: int, floor: float) -> Vector:
    """For each draw, the least multiple of I that lifts the eigenvalues of its band to `floor`."""
    found = _proven_shortfalls(draws, width, floor)
    if (unproven := np.isnan(found)).any():
        smallest = np.linalg.eigvalsh(banded(draws[unproven], width))[:, 0]
        found[unproven] = np.maximum(floor - smallest, 0.0)
    return found


@kernel
def log_densities(draws: Array, width: int, shifts: Vector, columns: Matrix) -> Matrix:
    """Of each column under N(0, band + shift I), as (draw, column), without the 2 pi."""
    p, count = columns.shape
    logs, factor, solved = np.zeros((len(draws), count)), np.empty((p, p)), np.empty((p, count))
    for d in range(len(draws)):
        if not _factorize(draws[d], width, shifts[d], factor):
            logs[d] = -math.inf
            continue
        for i in range(p):
            for m in range(count):
                solved[i, m] = columns[i, m]
            for k in range(max(i - width, 0), i):
                weight = factor[i, k]
                for m in range(count):
                    solved[i, m] -= weight * solved[k, m]
            reciprocal, log = factor[i, i], math.log(factor[i, i])
            for m in range(count):
                solved[i, m] *= reciprocal
                logs[d, m] += log - solved[i, m] ** 2 / 2
    return logs


@inner_kernel
def _factorize(matrix: Matrix, width: int, shift: float, factor: Matrix) -> bool:
    """Whether band + shift I has a Cholesky factor. Its diagonal is stored as reciprocals."""
    p = len(matrix)
    # Going down a column, no entry waits for the one before.
    for j in range(p):
        first = max(j - width, 0)
        pivot = matrix[j, j] + shift - dot(factor[j, first:j], factor[j, first:j])
        if not pivot > 0:
            return False
        factor[j, j] = reciprocal = 1 / math.sqrt(pivot)
        for i in range(j + 1, min(j + width + 1, p)):
            first = max(i - width, 0)
            factor[i, j] = reciprocal * (matrix[j, i] - dot(factor[i, first:j], factor[j, first:j]))
    return True


@kernel
def _proven_shortfalls(draws: Array, width: int, floor: float) -> Vector:
    """Lanczos's method bounds the smallest eigenvalue from above, and a factor from below.

    NaN where the two do not meet.
    """
    p, margin = draws.shape[1], _ACCURACY * floor
    found, factor = np.full(len(draws), np.nan), np.empty((p, p))
    steps = min(p, _MOST_STEPS)
    basis, diagonal, beside = np.empty((steps + 1, p)), np.empty(steps), np.zeros(steps + 1)
    for i in range(p):
        basis[0, i] = math.sin(1.0 + i * i)
    basis[0] /= math.sqrt(dot(basis[0], basis[0]))
    for d in range(len(draws)):
        if _factorize(draws[d], width, -floor, factor):
            found[d] = 0.0
            continue
        above, fall = floor, 0.0
        for step in range(steps):
            _extend(draws[d], width, basis, diagonal, beside, step)
            last = step + 1 == steps or not beside[step + 1] > margin
            if last or (step + 1) % _STEPS_BETWEEN_LOOKS == 0:
                lower = _smallest_root(diagonal[: step + 1], beside, above, margin / 8)
                # The falls shrink at least geometrically, which foretells the next.
                settled = (above - lower) ** 2 < margin * fall
                above, fall = lower, above - lower
                if (last or settled) and _factorize(draws[d], width, margin - above, factor):
                    found[d] = floor - above
                    break
                if last:
                    break
    return found


@inner_kernel
def _extend(
    matrix: Matrix, width: int, basis: Matrix, diagonal: Vector, beside: Vector, step: int
) -> None:
    """One step of Lanczos's recurrence."""
    p, current, following = len(matrix), basis[step], basis[step + 1]
    for i in range(p):
        first, end = max(i - width, 0), min(i + width + 1, p)
        following[i] = dot(matrix[i, first:end], current[first:end])
    along = diagonal[step] = dot(current, following)
    back, previous = beside[step], basis[max(step - 1, 0)]
    for i in range(p):
        following[i] -= along * current[i] + back * previous[i]
    length = beside[step + 1] = math.sqrt(dot(following, following))
    for i in range(p):
        following[i] /= length


@inner_kernel
def _smallest_root(diagonal: Vector, beside: Vector, above: float, accuracy: float) -> float:
    """The smallest eigenvalue of a tridiagonal matrix, or `above` if that is less, by bisection."""
    below = above
    for k in range(len(diagonal)):
        below = min(below, diagonal[k] - beside[k] - beside[k + 1])
    for _ in range(_MOST_HALVINGS):
        if above - below <= accuracy:
            break
        middle, pivot = (above + below) / 2, 1.0
        for k in range(len(diagonal)):
            pivot = diagonal[k] - middle - beside[k] ** 2 / pivot
            if not pivot > 0:
                break
        below, above = (middle, above) if pivot > 0 else (below, middle)
    return above
