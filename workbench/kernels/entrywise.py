"""Banding, tapering and thresholding, and the repair of what they leave indefinite.

Each function takes one symmetric matrix or a stack of them, and returns a new array.
"""

import numpy as np

from workbench.arrays import Array, Indices, Matrix


def lags(p: int) -> Indices:
    """|i - j|."""
    position = np.arange(p)
    return np.asarray(np.abs(position[:, None] - position))


def band_weights(lag: Indices, bandwidth: int) -> Array:
    return (lag <= bandwidth).astype(np.float64)


def taper_weights(lag: Indices, bandwidth: int) -> Array:
    """One up to half the bandwidth, then falling in a straight line to zero at the bandwidth."""
    return np.asarray(np.clip(2 - 2 * lag / bandwidth, 0.0, 1.0))


def banded(matrix: Matrix, bandwidth: int) -> Matrix:
    """Keep the entries with |i - j| <= bandwidth."""
    return np.where(lags(matrix.shape[-1]) <= bandwidth, matrix, 0.0)


def tapered(matrix: Matrix, bandwidth: int) -> Matrix:
    weights = taper_weights(lags(matrix.shape[-1]), bandwidth)
    return np.where(weights > 0, matrix * weights, 0.0)


def thresholded(matrix: Matrix, threshold: float | Matrix, *, soft: bool = False) -> Matrix:
    """Keep the diagonal and the entries larger than `threshold`; `soft` shrinks those by it."""
    kept = matrix - np.sign(matrix) * threshold if soft else matrix
    return with_diagonal_of(matrix, np.where(np.abs(matrix) > threshold, kept, 0.0))


def with_diagonal_of(matrix: Matrix, estimate: Matrix) -> Matrix:
    """Give `estimate`, in place, the diagonal of `matrix`."""
    diagonal = np.arange(matrix.shape[-1])
    estimate[..., diagonal, diagonal] = matrix[..., diagonal, diagonal]
    return estimate


def floored(matrix: Matrix, floor: float) -> Matrix:
    """The repair: add the least multiple of I that lifts the smallest eigenvalue to `floor`."""
    shortfall = np.maximum(floor - np.linalg.eigvalsh(matrix)[..., 0], 0.0)
    return np.asarray(matrix + shortfall[..., None, None] * np.eye(matrix.shape[-1]))
