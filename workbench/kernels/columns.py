"""Gibbs updates of one column of a positive definite matrix (Wang 2012, 2015).

Write u for the column without its diagonal entry, K for the inverse of the matrix without that row
and column, and g for the diagonal entry less u'Ku. The matrix is positive definite exactly when
g > 0, and given g the free entries of u are normal. `inverse` is kept in step by rank-one updates:
`detach` turns it into K, and `attach` brings the new column back in.
"""

import math

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.kernels.compiled import inner_kernel, kernel


@inner_kernel
def cholesky(matrix: Matrix, size: int) -> None:
    """Replace the lower triangle of the leading block by its factor; NaN if there is none."""
    # Going down a column, no entry waits for the one before.
    for j in range(size):
        reciprocal = 0.0
        for i in range(j, size):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if i == j:
                matrix[j, j] = math.sqrt(total)
                reciprocal = 1 / matrix[j, j]
            else:
                matrix[i, j] = total * reciprocal


@inner_kernel
def invert(matrix: Matrix, inverse: Matrix, work: Matrix) -> float:
    """Fill `inverse`, and return log det `matrix`. `work` is p by p."""
    p = len(matrix)
    for i in range(p):
        for j in range(i + 1):
            work[i, j] = matrix[i, j]
    cholesky(work, p)
    log_det = 0.0
    # Row by row the factor becomes its own inverse, whose rows' outer products sum to the answer.
    for i in range(p):
        log_det += 2 * math.log(work[i, i])
        reciprocal = work[i, i] = 1 / work[i, i]
        for k in range(i):
            weight, work[i, k] = -work[i, k] * reciprocal, 0.0
            if weight != 0:
                for m in range(k + 1):
                    work[i, m] += weight * work[k, m]
        for k in range(i + 1):
            weight, inverse[i, k] = work[i, k], 0.0
            if weight != 0:
                for m in range(k + 1):
                    inverse[k, m] += weight * work[i, m]
    for i in range(p):
        for j in range(i):
            inverse[j, i] = inverse[i, j]
    return log_det


@inner_kernel
def draw_normal(rng: np.random.Generator, form: Matrix, shift: Vector, size: int) -> None:
    """Replace `shift`, h, by a draw from N(Q^-1 h, Q^-1), with Q the lower triangle of `form`."""
    cholesky(form, size)
    for i in range(size):
        total = shift[i]
        for k in range(i):
            total -= form[i, k] * shift[k]
        shift[i] = total / form[i, i]
    for i in range(size):
        shift[i] += rng.standard_normal()
    for i in range(size - 1, -1, -1):
        value = shift[i] = shift[i] / form[i, i]
        for k in range(i):
            shift[k] -= form[i, k] * value


@inner_kernel
def detach(inverse: Matrix, j: int, column: Vector) -> None:
    """Turn `inverse` into K, with zeros in row and column j. `column` receives the old column."""
    p = len(inverse)
    for a in range(p):
        column[a] = inverse[j, a]
    for a in range(p):
        factor = column[a] / column[j]
        for b in range(p):
            inverse[a, b] -= factor * column[b]
    for a in range(p):
        inverse[a, j] = inverse[j, a] = 0.0


@inner_kernel
def attach(
    matrix: Matrix,
    inverse: Matrix,
    j: int,
    free: Indices,
    values: Vector,
    size: int,
    gap: float,
    column: Vector,
) -> None:
    """Give column j `values` at the first `size` positions in `free`, zeros elsewhere, and g.

    `column` receives Ku, with -1 at j: the new inverse is K + column column' / g.
    """
    p = len(matrix)
    for a in range(p):
        matrix[a, j] = matrix[j, a] = column[a] = 0.0
    for s in range(size):
        at, value = free[s], values[s]
        matrix[at, j] = matrix[j, at] = value
        for a in range(p):
            column[a] += value * inverse[at, a]
    matrix[j, j] = gap
    for s in range(size):
        matrix[j, j] += values[s] * column[free[s]]
    column[j] = -1.0
    for a in range(p):
        factor = column[a] / gap
        for b in range(p):
            inverse[a, b] += factor * column[b]


@kernel
def free_positions(variance: Matrix, j: int, free: Indices) -> int:
    """List the off-diagonal entries of column j that are not held at zero, and count them."""
    size = 0
    for a in range(len(variance)):
        if a != j and variance[j, a] > 0:
            free[size] = a
            size += 1
    return size


@kernel
def precision_sweep(
    rng: np.random.Generator,
    precision: Matrix,
    inverse: Matrix,
    scatter: Matrix,
    power: float,
    rate: float,
    variance: Matrix,
) -> float:
    """Update every column under det(X)^(power/2) etr(-(scatter + rate I) X / 2); return log det.

    Entry ij has a normal prior factor with `variance[i, j]`: 0 holds it at zero, and inf is flat.
    So the G-Wishart law has power b - 2, scatter D, rate 0, and inf on the edges. `inverse` must be
    that of `precision`; it is computed afresh at the end, so rounding does not build up.
    """
    p = len(precision)
    form, shift, column = np.empty((p, p)), np.empty(p), np.empty(p)
    free = np.empty(p, np.int64)
    for j in range(p):
        detach(inverse, j, column)
        weight = scatter[j, j] + rate
        size = free_positions(variance, j, free)
        for s in range(size):
            for t in range(s + 1):
                form[s, t] = weight * inverse[free[s], free[t]]
            form[s, s] += 1 / variance[j, free[s]]
            shift[s] = -scatter[j, free[s]]
        draw_normal(rng, form, shift, size)
        gap = 2 * rng.standard_gamma(power / 2 + 1) / weight
        attach(precision, inverse, j, free, shift, size, gap, column)
    return invert(precision, inverse, form)
