"""The compiled sweep of penalised likelihood on the covariance (Wang 2014)."""

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.kernels.compiled import kernel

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
    axis, cross, slack = np.empty(p), np.empty(p), np.empty(p)
    for j in range(first, last):
        # Remove variable j, which leaves the inverse K of the rest, and K S K.
        pivot, corner = precision[j, j], sandwich[j, j]
        for k in range(p):
            axis[k] = precision[j, k] / pivot
            cross[k] = axis[k] * corner / 2 - sandwich[j, k]
        _add_outer(precision, sandwich, axis, cross, -pivot)

        # The old column's residual variance is axis' S axis, and its slack is K S axis.
        variance = corner / pivot**2
        for k in range(p):
            slack[k] = -(cross[k] + axis[k] * corner / 2) / pivot
        column = estimate[j]
        _descend(sandwich, slack, column, weights[j], variance, j)

        explained = 0.0
        for k in range(p):
            total = 0.0
            for m in range(p):
                total += precision[k, m] * column[m] if m != j else 0.0
            axis[k] = 1.0 if k == j else -total
            explained += 0.0 if k == j else total * column[k]
        variance = 0.0
        for k in range(p):
            for m in range(p):
                variance += axis[k] * cov[k, m] * axis[m]
        column[j] = variance + explained
        for k in range(p):
            estimate[k, j] = column[k]
            cross[k] = (slack[k] + axis[k] / 2) / variance
        _add_outer(precision, sandwich, axis, cross, 1 / variance)


@kernel
def _add_outer(
    precision: Matrix, sandwich: Matrix, axis: Vector, cross: Vector, factor: float
) -> None:
    for k in range(len(axis)):
        scaled, along, across = factor * axis[k], axis[k], cross[k]
        for m in range(len(axis)):
            precision[k, m] += scaled * axis[m]
            sandwich[k, m] += along * cross[m] + across * axis[m]


@kernel
def _descend(
    gram: Matrix, slack: Vector, column: Vector, weights: Vector, variance: float, j: int
) -> None:
    """Coordinate descent on one column's lasso, until a pass moves far less than the first."""
    p, opening = len(column), 0.0
    for _ in range(_PASSES):
        largest = 0.0
        for k in range(p):
            if k == j:
                continue
            pull = slack[k] + gram[k, k] * column[k]
            size = max(abs(pull) - variance * weights[k], 0.0) / gram[k, k]
            entry = size if pull > 0 else 0.0 - size
            step = entry - column[k]
            if step != 0:
                column[k] = entry
                largest = max(largest, abs(step))
                for m in range(p):
                    slack[m] -= step * gram[k, m]
        opening = max(opening, largest)
        if largest <= 0.1 * opening:
            break
