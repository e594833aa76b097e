"""The column update of `columns`, for det(X)^(-power/2) etr(-(U X^-1 + rate X) / 2).

U is given as `root` root', and `loadings` holds inverse @ root. Products of its rows give the
conditional precision K U K, which so stays positive semidefinite however singular U is.
"""

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.kernels.columns import attach, detach, draw_normal, free_positions, invert
from workbench.kernels.compiled import inner_kernel, kernel
from workbench.kernels.variates import draw_gig


@inner_kernel
def _dot(first: Matrix, a: int, second: Matrix, b: int) -> float:
    total = 0.0
    for k in range(first.shape[1]):
        total += first[a, k] * second[b, k]
    return total


@kernel
def fill_loadings(inverse: Matrix, root: Matrix, loadings: Matrix) -> float:
    """Compute `loadings` afresh, and return tr(U inverse)."""
    trace = 0.0
    for a in range(len(inverse)):
        for k in range(root.shape[1]):
            loadings[a, k] = 0.0
        for b in range(len(inverse)):
            weight = inverse[a, b]
            for k in range(root.shape[1]):
                loadings[a, k] += weight * root[b, k]
        trace += _dot(loadings, a, root, a)
    return trace


@inner_kernel
def _fill_residual(covariance: Matrix, root: Matrix, loadings: Matrix, j: int) -> float:
    """Put the residual of variable j's regression on the rest in row j, and return its square."""
    for k in range(root.shape[1]):
        loadings[j, k] = root[j, k]
    for a in range(len(covariance)):
        weight = covariance[j, a]
        if a != j and weight != 0:
            for k in range(root.shape[1]):
                loadings[j, k] -= weight * loadings[a, k]
    return _dot(loadings, j, loadings, j)


@inner_kernel
def _spread_row(loadings: Matrix, j: int, column: Vector, factor: float) -> None:
    for a in range(len(loadings)):
        if a != j:
            weight = factor * column[a]
            for k in range(loadings.shape[1]):
                loadings[a, k] -= weight * loadings[j, k]


@kernel
def open_column(
    rng: np.random.Generator,
    covariance: Matrix,
    inverse: Matrix,
    root: Matrix,
    loadings: Matrix,
    power: float,
    rate: float,
    j: int,
    free: Indices,
    size: int,
    form: Matrix,
    shift: Vector,
    column: Vector,
) -> float:
    """Detach column j, and return a new g. Fill Q's lower triangle and h, without prior factors."""
    gap = draw_gap(rng, covariance, inverse, root, loadings, power, rate, j, column)
    _fill_form(inverse, loadings, rate, gap, free, size, form)
    for s in range(size):
        shift[s] = _dot(loadings, free[s], root, j) / gap
    return gap


@kernel
def draw_gap(
    rng: np.random.Generator,
    covariance: Matrix,
    inverse: Matrix,
    root: Matrix,
    loadings: Matrix,
    power: float,
    rate: float,
    j: int,
    column: Vector,
) -> float:
    """Detach column j, put its residual in row j of `loadings`, and return a new g."""
    detach(inverse, j, column)
    _spread_row(loadings, j, column, 1 / column[j])
    return draw_gig(rng, 1 - power / 2, rate, _fill_residual(covariance, root, loadings, j))


@inner_kernel
def _fill_form(
    inverse: Matrix,
    loadings: Matrix,
    rate: float,
    gap: float,
    free: Indices,
    size: int,
    form: Matrix,
) -> None:
    for s in range(size):
        for t in range(s + 1):
            form[s, t] = _dot(loadings, free[s], loadings, free[t]) / gap
            form[s, t] += rate * inverse[free[s], free[t]]


@kernel
def close_column(
    covariance: Matrix, root: Matrix, loadings: Matrix, j: int, gap: float, column: Vector
) -> None:
    """Bring `loadings` in step after `attach`."""
    _fill_residual(covariance, root, loadings, j)
    _spread_row(loadings, j, column, 1 / gap)
    for k in range(root.shape[1]):
        loadings[j, k] /= gap


@inner_kernel
def entry_factor(
    entries: Vector, inverse: Matrix, loadings: Matrix, j: int, a: int, gap: float, rate: float
) -> tuple[float, float]:
    """Entry a's `curvature` and `pull` in exp(pull x - curvature x²/2), given the other entries."""
    curvature = _dot(loadings, a, loadings, a) / gap + rate * inverse[a, a]
    return curvature, _slope(entries, inverse, loadings, j, a, gap, rate) + curvature * entries[a]


@inner_kernel
def set_entry(entries: Vector, loadings: Matrix, j: int, a: int, value: float) -> None:
    """Change one entry of the open column j, and keep its residual in step."""
    step, entries[a] = value - entries[a], value
    for k in range(loadings.shape[1]):
        loadings[j, k] -= step * loadings[a, k]


@inner_kernel
def _slope(
    entries: Vector, inverse: Matrix, loadings: Matrix, j: int, a: int, gap: float, rate: float
) -> float:
    """Entry a of h - Qu, from the residual in row j of `loadings`."""
    explained = 0.0
    for b in range(len(entries)):
        explained += inverse[a, b] * entries[b]
    return _dot(loadings, a, loadings, j) / gap - rate * explained


@kernel
def draw_together(
    rng: np.random.Generator,
    entries: Vector,
    inverse: Matrix,
    loadings: Matrix,
    variance: Vector,
    j: int,
    gap: float,
    rate: float,
    free: Indices,
    form: Matrix,
    shift: Vector,
) -> None:
    """Redraw the `free` entries of the open column j given its others, under normal priors."""
    for a in free:
        set_entry(entries, loadings, j, a, 0.0)
    _fill_form(inverse, loadings, rate, gap, free, len(free), form)
    for s, a in enumerate(free):
        form[s, s] += 1 / variance[a]
        shift[s] = _slope(entries, inverse, loadings, j, a, gap, rate)
    draw_normal(rng, form, shift, len(free))
    for s, a in enumerate(free):
        set_entry(entries, loadings, j, a, shift[s])


@kernel
def covariance_sweep(
    rng: np.random.Generator,
    covariance: Matrix,
    inverse: Matrix,
    root: Matrix,
    power: float,
    variance: Matrix,
) -> float:
    """Update every column at a rate of 0, and return log det. The rest is as in `precision_sweep`.

    A column costs O(p^2) and the cube of the number of its free entries.
    """
    p = len(covariance)
    form, shift, column = np.empty((p, p)), np.empty(p), np.empty(p)
    free, loadings = np.empty(p, np.int64), np.empty((p, root.shape[1]))
    fill_loadings(inverse, root, loadings)
    for j in range(p):
        size = free_positions(variance, j, free)
        gap = open_column(
            rng, covariance, inverse, root, loadings, power, 0.0, j, free, size, form, shift, column
        )
        for s in range(size):
            form[s, s] += 1 / variance[j, free[s]]
        draw_normal(rng, form, shift, size)
        attach(covariance, inverse, j, free, shift, size, gap, column)
        close_column(covariance, root, loadings, j, gap, column)
    return invert(covariance, inverse, form)
