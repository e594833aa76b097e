"""Estimators that keep the sample eigenvectors and replace the eigenvalues."""

import numpy as np
import scipy

from workbench.arrays import Indices, Matrix, Vector, symmetrized

_TIED = 1e-8
_ROOT_FIVE = np.sqrt(5.0)
# Beyond this many bandwidths, the terms of the series shrink at least twentyfold each.
_FAR, _SERIES_TERMS = 10.0, 12


def with_eigenvalues(vectors: Matrix, values: Vector, null_value: float = 0.0) -> Matrix:
    """`null_value` is the eigenvalue of every direction that `vectors` do not span."""
    estimate = symmetrized((vectors * values) @ vectors.T)
    if null_value:
        null = np.linalg.qr(vectors, mode="complete")[0][:, len(values) :]
        estimate += null_value * (null @ null.T)
    return estimate


def stein_eigenvalues(values: Vector, dof: int) -> Vector:
    """Stein's dof l / alpha for decreasing `values`, pooled until positive and decreasing."""

    ties = np.flatnonzero(np.r_[True, values[1:] < values[:-1] * (1 - _TIED)])
    totals, alphas = _block_sums(values, dof, ties)
    starts = ties[scipy.optimize.isotonic_regression(alphas / totals, weights=totals).blocks[:-1]]
    totals, alphas = _block_sums(values, dof, starts)
    return np.repeat(dof * totals / alphas, np.diff(starts, append=len(values)))


def _block_sums(values: Vector, dof: int, starts: Indices) -> tuple[Vector, Vector]:
    """Sums of l and of alpha. A pair within one block adds exactly 2, however close it is."""
    p = len(values)
    block = np.searchsorted(starts, np.arange(p), side="right")
    apart = block[:, None] != block
    repulsion = np.divide(
        2 * values[:, None], values[:, None] - values, out=np.ones((p, p)), where=apart
    )
    alphas = dof - p + repulsion.sum(axis=1)
    return np.add.reduceat(values, starts), np.add.reduceat(alphas, starts)


def nonlinear_eigenvalues(values: Vector, dof: int, p: int) -> tuple[Vector, float]:
    """Ledoit and Wolf (2020): the min(p, dof) nonzero `values` shrunk, and the null ones' value."""
    width = dof ** (-1 / 3)
    ratios = values[:, None] / values
    offsets = (ratios - 1) / width
    # Both are multiplied by pi times the eigenvalue, which frees them of units.
    density = np.pi / width * (ratios * _epanechnikov(offsets)).mean(axis=1)
    hilbert = np.pi / width * (ratios * epanechnikov_hilbert(offsets)).mean(axis=1)
    if p <= dof:
        share = p / dof
        return values / ((share * density) ** 2 + (1 - share - share * hilbert) ** 2), 0.0
    at_zero = epanechnikov_hilbert(np.array([-1 / width]))[0] / width * np.mean(1 / values)
    return values / (density**2 + hilbert**2), float(dof / (np.pi * (p - dof) * at_zero))


def _epanechnikov(x: Matrix) -> Matrix:
    return np.asarray(0.75 / _ROOT_FIVE * (1 - np.clip(x / _ROOT_FIVE, -1, 1) ** 2))


def epanechnikov_hilbert(x: Matrix) -> Matrix:
    """The principal value of the integral of kernel(t) / (pi (t - x)).

    The published closed form cancels catastrophically far from the kernel, where the series in
    its moments takes over.
    """
    far = np.abs(x) > _FAR
    transform = np.empty_like(x)
    near = x[~far] / _ROOT_FIVE
    with np.errstate(divide="ignore"):
        logarithm = np.where(np.abs(near) == 1, 0.0, np.log(np.abs((1 - near) / (1 + near))))
    transform[~far] = 0.75 / _ROOT_FIVE * ((1 - near**2) * logarithm - 2 * near)
    moments = [3 * 5.0**k / ((2 * k + 1) * (2 * k + 3)) for k in range(_SERIES_TERMS)]
    reciprocal = 1 / x[far]
    transform[far] = -reciprocal * np.polyval(moments[::-1], reciprocal**2)
    return transform / np.pi
