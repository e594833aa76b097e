"""The compiled sweep of penalised likelihood on the covariance (Wang 2014).

Without variable j, the inverse K is `precision` - pivot axis axis', and K S K is `sandwich` +
axis cross' + cross axis'. Neither is formed: one pass swaps the old column's terms for the new.
"""

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.kernels.compiled import inner_kernel, kernel

_PASSES = 20


@kernel
def update_columns(
    cov: Matrix,
    weights: Matrix,
    estimate: Matrix,
    precision: Matrix,
    sandwich: Matrix,
    first: int,
    last: int,
) -> None:
    """Low-rank updates keep `precision` and `sandwich` current, so a column costs O(p^2)."""
    p = len(cov)
    axis, cross, slack, curvature = np.empty(p), np.empty(p), np.empty(p), np.empty(p)
    new_axis, new_cross = np.empty(p), np.empty(p)
    for j in range(first, last):
        # The old column's residual variance is axis' S axis, and its slack is K S axis.
        pivot, corner, column = precision[j, j], sandwich[j, j], estimate[j]
        for k in range(p):
            axis[k] = precision[j, k] / pivot
            cross[k] = axis[k] * corner / 2 - sandwich[j, k]
            slack[k] = (sandwich[j, k] - axis[k] * corner) / pivot
            curvature[k] = sandwich[k, k] + 2 * axis[k] * cross[k]
        _descend(sandwich, axis, cross, curvature, slack, column, weights[j], corner / pivot**2, j)

        new_axis[:] = 0.0
        for k in range(p):
            if column[k] != 0 and k != j:
                entry, along = column[k], pivot * axis[k]
                for m in range(p):
                    new_axis[m] -= entry * (precision[k, m] - along * axis[m])
        new_axis[j], variance, explained = 1.0, 0.0, 0.0
        for k in range(p):
            if new_axis[k] != 0:
                total = 0.0
                for m in range(p):
                    total += cov[k, m] * new_axis[m]
                variance += new_axis[k] * total
                explained -= 0.0 if k == j else new_axis[k] * column[k]
        column[j] = variance + explained
        for k in range(p):
            estimate[k, j] = column[k]
            new_cross[k] = (slack[k] + new_axis[k] / 2) / variance
        # A variable that stays on its own changes nothing.
        if explained != 0 or abs(pivot * variance - 1) > 0 or np.count_nonzero(axis) > 1:
            _swap_terms(precision, sandwich, axis, cross, pivot, new_axis, new_cross, 1 / variance)


@inner_kernel
def _swap_terms(
    precision: Matrix,
    sandwich: Matrix,
    axis: Vector,
    cross: Vector,
    pivot: float,
    new_axis: Vector,
    new_cross: Vector,
    new_pivot: float,
) -> None:
    for k in range(len(axis)):
        a, b, c, d = axis[k], cross[k], new_axis[k], new_cross[k]
        for m in range(len(axis)):
            sandwich[k, m] += a * cross[m] + b * axis[m] + c * new_cross[m] + d * new_axis[m]
        if a != 0 or c != 0:
            a, c = a * pivot, c * new_pivot
            for m in range(len(axis)):
                precision[k, m] += c * new_axis[m] - a * axis[m]


@inner_kernel
def _descend(
    sandwich: Matrix,
    axis: Vector,
    cross: Vector,
    curvature: Vector,
    slack: Vector,
    column: Vector,
    weights: Vector,
    variance: float,
    j: int,
) -> None:
    """Coordinate descent on one column's lasso, until a pass moves far less than the first."""
    p, opening = len(column), 0.0
    # The slack still lacks these multiples of `cross` and `axis`.
    along = across = 0.0
    for _ in range(_PASSES):
        largest = 0.0
        for k in range(p):
            pull = slack[k] - along * cross[k] - across * axis[k] + curvature[k] * column[k]
            excess = abs(pull) - variance * weights[k]
            if k == j or (excess <= 0 and column[k] == 0):
                continue
            size = max(excess, 0.0) / curvature[k]
            entry = size if pull > 0 else 0.0 - size
            step = entry - column[k]
            if step != 0:
                column[k] = entry
                largest = max(largest, abs(step))
                along, across = along + step * axis[k], across + step * cross[k]
                for m in range(p):
                    slack[m] -= step * sandwich[k, m]
        opening = max(opening, largest)
        if largest <= 0.1 * opening:
            break
    for k in range(p):
        slack[k] -= along * cross[k] + across * axis[k]


@kernel
def stationarity(estimate: Matrix, precision: Matrix, sandwich: Matrix, weights: Matrix) -> float:
    """The largest violation of the conditions for a stationary point."""
    worst = 0.0
    for k in range(len(estimate)):
        for m in range(k + 1):
            gradient = precision[k, m] - sandwich[k, m]
            if estimate[k, m] == 0:
                violation = abs(gradient) - weights[k, m]
            else:
                violation = abs(gradient + np.copysign(weights[k, m], estimate[k, m]))
            if np.isnan(violation):
                return np.nan
            worst = max(worst, violation)
    return worst
