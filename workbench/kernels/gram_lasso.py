"""The lasso in Gram form, min b'Gb/2 - s'b + sum w_k |b_k|, solved on a working set.

Only the working set's part of G is copied and iterated on. One contiguous sparse product then
checks every other coordinate, and admits those that violate the optimality conditions.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.kernels.compiled import inner_kernel

MOST_ROUNDS = 60
_FEWEST_ADMITTED = 16
# Conjugate gradients get this many rounds, before a block counts as too ill-conditioned for them.
_QUICK_ROUNDS = 4
# Violators are few: a vectorised count clears this many coordinates at a time.
_STRETCH = 64


class Workspace(NamedTuple):
    """Buffers for one thread. `members` and `coefficients` carry the start in, the answer out."""

    members: Indices
    coefficients: Vector
    fitted: Vector  # G b over all coordinates
    gradient: Vector
    limits: Vector
    excess: Vector
    compact: Vector
    factor: Vector
    free: Indices
    step: Vector
    product: Vector
    moving: Vector


def workspace(p: int) -> Workspace:
    def vector() -> Vector:
        return np.empty(p + 8)

    def indices() -> Indices:
        return np.empty(p + 8, np.int64)

    # Only the pages that a working set touches are ever backed by memory.
    compact, factor = np.empty((p + 8) ** 2), np.empty(p * p)
    return Workspace(
        indices(), vector(), np.empty(p), vector(), vector(), vector(), compact, factor,
        indices(), vector(), vector(), vector(),
    )  # fmt: skip


@inner_kernel
def solve_lasso(
    gram: Matrix, target: Vector, weights: Vector, skip: int, size: int, tol: float, work: Workspace
) -> int:
    """Solve from the first `size` entries of `work`, leaving out coordinate `skip` (-1 for none).

    Returns the size of the support, which is left in `work`, with G b in `work.fitted`.
    `gram` has a diagonal near 1, and `tol` bounds the last change of any coefficient.
    """
    for _ in range(MOST_ROUNDS):
        if size:
            descend(gram, target, weights, size, tol, work)
            size = drop_zeros(size, work)
        combine_rows(gram, work.members, work.coefficients, size, work.fitted)
        grown = admit_violators(target, weights, skip, size, tol, work)
        if grown == size:
            return size
        size = grown
    return drop_zeros(size, work)


@inner_kernel
def descend(
    gram: Matrix, target: Vector, weights: Vector, size: int, tol: float, work: Workspace
) -> None:
    """Coordinate descent on the working set, to find which coefficients are not zero.

    It is slow to settle their values when they share a factor. Conjugate gradients are not, and
    Newton steps take over where even they are.
    """
    members, beta, gradient, limits = work.members, work.coefficients, work.gradient, work.limits
    # Rows padded to whole vectors leave the compiled loops no scalar remainder.
    width = (size + 7) // 8 * 8
    compact = work.compact[: size * width].reshape(size, width)
    inverse_diagonal = work.excess
    _sort_members(size, work)
    # This copy waits on memory, so it reads one triangle, and in order.
    for a in range(size):
        row = gram[members[a]]
        for b in range(a + 1):
            compact[a, b] = compact[b, a] = row[np.uint64(members[b])]
    for a in range(size):
        fitted = 0.0
        for b in range(size):
            fitted += compact[a, b] * beta[b]
        for b in range(size, width):
            compact[a, b] = 0.0
        gradient[a] = target[members[a]] - fitted
        limits[a] = weights[members[a]]
        inverse_diagonal[a] = 1.0 / compact[a, a]
    for a in range(size, width):
        gradient[a] = 0.0

    for finished in range(MOST_ROUNDS):
        quick = finished < _QUICK_ROUNDS
        for _ in range(1 if quick else 8 + size // 4):
            largest = 0.0
            for a in range(size):
                pull = gradient[a] + compact[a, a] * beta[a]
                updated = (pull - min(max(pull, -limits[a]), limits[a])) * inverse_diagonal[a]
                change = updated - beta[a]
                if change != 0.0:
                    beta[a] = updated
                    largest = max(largest, abs(change))
                    for b in range(width):
                        gradient[b] -= change * compact[a, b]
            if largest <= tol:
                return
        if quick:
            _conjugate_gradients(compact, size, tol, work)
        for _ in range(0 if quick else size):
            if _newton_step(compact, size, work):
                break


@inner_kernel
def _conjugate_gradients(compact: Matrix, size: int, tol: float, work: Workspace) -> None:
    """Move towards the optimum for the current signs. A coefficient that reaches zero stays."""
    beta, gradient, limits, moving = work.coefficients, work.gradient, work.limits, work.moving
    direction, product, earlier = work.step, work.product[: compact.shape[1]], np.inf
    for a in range(size):
        moving[a], direction[a], work.free[a] = beta[a] != 0.0, 0.0, a
    for _ in range(size + 4):
        squares, left = 0.0, 0
        for a in range(size):
            product[a] = gradient[a] - math.copysign(limits[a], beta[a]) if moving[a] else 0.0
            squares += product[a] ** 2
            left += abs(product[a]) > tol / 2
        if not left:
            return
        for a in range(size):
            direction[a] = product[a] + squares / earlier * direction[a]
        combine_rows(compact, work.free, direction, size, product)
        curvature, crossing, blocking = 0.0, 0, -1
        for a in range(size):
            curvature += direction[a] * product[a]
        if not curvature > 0:
            return
        length, earlier = squares / curvature, squares
        for a in range(size):
            crossing += beta[a] * (beta[a] + length * direction[a]) < 0
        for a in range(size if crossing else 0):
            if limits[a] > 0 and beta[a] * (beta[a] + length * direction[a]) < 0:
                length, blocking = -beta[a] / direction[a], a
        for a in range(size):
            beta[a] += length * direction[a]
            gradient[a] -= length * product[a]
        if blocking >= 0:
            beta[blocking], moving[blocking], earlier = 0.0, 0.0, np.inf


@inner_kernel
def _sort_members(size: int, work: Workspace) -> None:
    """By insertion, since all but the newly admitted are in order."""
    members, beta = work.members, work.coefficients
    for a in range(1, size):
        member, coefficient, at = members[a], beta[a], a
        while at and members[at - 1] > member:
            members[at], beta[at] = members[at - 1], beta[at - 1]
            at -= 1
        members[at], beta[at] = member, coefficient


@inner_kernel
def _newton_step(compact: Matrix, size: int, work: Workspace) -> bool:
    """Move towards the optimum for the current signs; False if a coefficient hit zero first."""
    beta, gradient, limits, free, step = (
        work.coefficients, work.gradient, work.limits, work.free, work.step,
    )  # fmt: skip
    count = 0
    for a in range(size):
        if beta[a] != 0.0:
            free[count] = a
            step[count] = gradient[a] - (limits[a] if beta[a] > 0 else -limits[a])
            count += 1
    factor = work.factor[: count * count].reshape(count, count)
    for a in range(count):
        for b in range(a + 1):
            entry = compact[free[a], free[b]]
            for c in range(b):
                entry -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = entry / factor[b, b]
            else:
                # The floor turns a singular block into a long step along its null direction.
                factor[a, a] = np.sqrt(max(entry, 1e-13))
        value = step[a]
        for c in range(a):
            value -= factor[a, c] * step[c]
        step[a] = value / factor[a, a]
    for a in range(count - 1, -1, -1):
        value = step[a] / factor[a, a]
        step[a] = value
        for c in range(a):
            step[c] -= factor[a, c] * value

    length, blocking = 1.0, -1
    for a in range(count):
        current = beta[free[a]]
        if limits[free[a]] > 0 and current * (current + length * step[a]) < 0:
            length, blocking = -current / step[a], a
    for a in range(count):
        change = -beta[free[a]] if a == blocking else length * step[a]
        beta[free[a]] += change
        row = compact[free[a]]
        for b in range(size):
            gradient[b] -= change * row[b]
    return blocking < 0


@inner_kernel
def drop_zeros(size: int, work: Workspace) -> int:
    members, beta = work.members, work.coefficients
    kept = 0
    for a in range(size):
        if beta[a] != 0.0:
            members[kept], beta[kept] = members[a], beta[a]
            kept += 1
    return kept


@inner_kernel
def combine_rows(matrix: Matrix, rows: Indices, factors: Vector, size: int, out: Vector) -> None:
    """out = sum of factors[a] * matrix[rows[a]], four rows for each pass over `out`."""
    p = len(out)
    if size == 0:
        for i in range(p):
            out[i] = 0.0
    for a in range(0, size, 4):
        # A short last group repeats its first row with a factor of zero.
        r0, f0 = rows[a], factors[a]
        r1, f1 = (rows[a + 1], factors[a + 1]) if a + 1 < size else (r0, 0.0)
        r2, f2 = (rows[a + 2], factors[a + 2]) if a + 2 < size else (r0, 0.0)
        r3, f3 = (rows[a + 3], factors[a + 3]) if a + 3 < size else (r0, 0.0)
        for i in range(p):
            total = (
                f0 * matrix[r0, i] + f1 * matrix[r1, i] + f2 * matrix[r2, i] + f3 * matrix[r3, i]
            )
            out[i] = total + out[i] if a else total


@inner_kernel
def admit_violators(
    target: Vector, weights: Vector, skip: int, size: int, tol: float, work: Workspace
) -> int:
    """Add the worst violators of |s - G b| <= w to the working set, at most doubling it."""
    members, fitted, excess = work.members, work.fitted, work.excess
    p = len(fitted)
    count = 0
    for i in range(p):
        count += abs(target[i] - fitted[i]) - weights[i] > tol
    for a in range(-1 if skip >= 0 else 0, size):
        i = members[a] if a >= 0 else skip
        count -= abs(target[i] - fitted[i]) - weights[i] > tol
    if count == 0:
        return size

    for i in range(p):
        excess[i] = abs(target[i] - fitted[i]) - weights[i]
    for a in range(size):
        excess[members[a]] = 0.0
    if skip >= 0:
        excess[skip] = 0.0
    cut = tol
    quota = max(size, _FEWEST_ADMITTED)
    if count > 2 * quota:
        high = 0.0
        for i in range(p):
            high = max(high, excess[i])
        for _ in range(12):
            middle = (cut + high) / 2
            count = _count_above(excess, 0, p, middle)
            if count < quota:
                high = middle
            else:
                cut = middle
                if count <= 2 * quota:
                    break
    for first in range(0, p, _STRETCH):
        end = min(first + _STRETCH, p)
        if _count_above(excess, first, end, cut):
            for i in range(first, end):
                if excess[i] > cut:
                    members[size], work.coefficients[size] = i, 0.0
                    size += 1
    return size


@inner_kernel
def _count_above(values: Vector, first: int, end: int, cut: float) -> int:
    count = 0
    for i in range(np.uint64(first), np.uint64(end)):
        count += values[i] > cut
    return count
