"""The column update of `columns`, for det(X)^(-power/2) etr(-(U X^-1 + rate X) / 2).

U is given as `root` root', and `loadings` holds inverse @ root. Products of its rows give the
conditional precision K U K, which so stays positive semidefinite however singular U is.
"""

import math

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
    gap = _draw_gap(rng, covariance, inverse, root, loadings, power, rate, j, column)
    _fill_form(inverse, root, loadings, rate, j, gap, free, size, form, shift)
    return gap


@kernel
def _draw_gap(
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
    detach(inverse, j, column)
    _spread_row(loadings, j, column, 1 / column[j])
    return draw_gig(rng, 1 - power / 2, rate, _fill_residual(covariance, root, loadings, j))


@inner_kernel
def _fill_form(
    inverse: Matrix,
    root: Matrix,
    loadings: Matrix,
    rate: float,
    j: int,
    gap: float,
    free: Indices,
    size: int,
    form: Matrix,
    shift: Vector,
) -> None:
    for s in range(size):
        for t in range(s + 1):
            form[s, t] = _dot(loadings, free[s], loadings, free[t]) / gap
            form[s, t] += rate * inverse[free[s], free[t]]
        shift[s] = _dot(loadings, free[s], root, j) / gap


@kernel
def close_column(
    covariance: Matrix, root: Matrix, loadings: Matrix, j: int, gap: float, column: Vector
) -> None:
    """Bring `loadings` in step after `attach`."""
    _fill_residual(covariance, root, loadings, j)
    _spread_row(loadings, j, column, 1 / gap)
    for k in range(root.shape[1]):
        loadings[j, k] /= gap


@kernel
def _draw_narrow(
    rng: np.random.Generator,
    entries: Vector,
    inverse: Matrix,
    loadings: Matrix,
    variance: Vector,
    j: int,
    gap: float,
    rate: float,
    narrow: float,
    free: Indices,
) -> int:
    """Redraw singly the `entries` whose prior variance times Q_aa is below `narrow`.

    The prior all but fixes these, so they hardly depend on the rest, and which they are does not
    depend on the column. The others are moved to the front of `free`, and counted.
    """
    wide = 0
    for s in range(len(free)):
        a = free[s]
        curvature = _dot(loadings, a, loadings, a) / gap + rate * inverse[a, a]
        if curvature * variance[a] >= narrow:
            free[s], free[wide] = free[wide], a
            wide += 1
            continue
        pull = _slope(entries, inverse, loadings, j, a, gap, rate) + curvature * entries[a]
        spread = 1 / (curvature + 1 / variance[a])
        drawn = pull * spread + rng.standard_normal() * math.sqrt(spread)
        step, entries[a] = drawn - entries[a], drawn
        for k in range(loadings.shape[1]):
            loadings[j, k] -= step * loadings[a, k]
    return wide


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
def covariance_sweep(
    rng: np.random.Generator,
    covariance: Matrix,
    inverse: Matrix,
    root: Matrix,
    power: float,
    rate: float,
    variance: Matrix,
    narrow: float,
) -> float:
    """Update every column, and return log det. The arguments are as in `precision_sweep`.

    A column costs O(p^2) and the cube of the number of its entries that are not `narrow`.
    """
    p = len(covariance)
    form, shift, column = np.empty((p, p)), np.empty(p), np.empty(p)
    free, loadings = np.empty(p, np.int64), np.empty((p, root.shape[1]))
    fill_loadings(inverse, root, loadings)
    for j in range(p):
        wide = size = free_positions(variance, j, free)
        gap, entries = (
            _draw_gap(rng, covariance, inverse, root, loadings, power, rate, j, column),
            covariance[j],
        )
        if narrow > 0:
            wide = _draw_narrow(
                rng, entries, inverse, loadings, variance[j], j, gap, rate, narrow, free[:size]
            )
        _fill_form(inverse, root, loadings, rate, j, gap, free, wide, form, shift)
        if wide < size:
            # The wide entries are drawn together, given the narrow ones.
            for s in range(wide):
                entries[free[s]] = 0.0
            _fill_residual(covariance, root, loadings, j)
            for s in range(size):
                a = free[s]
                shift[s] = (
                    _slope(entries, inverse, loadings, j, a, gap, rate) if s < wide else entries[a]
                )
        for s in range(wide):
            form[s, s] += 1 / variance[j, free[s]]
        draw_normal(rng, form, shift, wide)
        attach(covariance, inverse, j, free, shift, size, gap, column)
        close_column(covariance, root, loadings, j, gap, column)
    return invert(covariance, inverse, form)
