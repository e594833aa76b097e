"""Canonical pairs and Gaussian discriminants of given covariances."""

import numpy as np

from workbench.arrays import Indices, Matrix, Vector, to_correlation

NEGLIGIBLE = 1e-8


def signs(vectors: Matrix) -> Vector:
    """The factors that make each column's largest entry positive; the first, among equals."""
    size = np.abs(vectors)
    leading = np.argmax(size >= (1 - NEGLIGIBLE) * size.max(axis=0), axis=0)
    return np.where(vectors[leading, np.arange(vectors.shape[1])] < 0, -1.0, 1.0)


def canonical_pairs(
    covariance: Matrix, first: Indices, second: Indices
) -> tuple[Vector, Matrix, Matrix]:
    """The correlations, decreasing, and both blocks' coefficients for variates of variance 1."""
    left, right = (_whitener(covariance[np.ix_(block, block)]) for block in (first, second))
    cross = left @ covariance[np.ix_(first, second)] @ right.T
    u, correlations, vt = np.linalg.svd(cross, full_matrices=False)
    return correlations, left.T @ u, right.T @ vt.T


def discriminant_axes(covariance: Matrix, means: Matrix, priors: Vector) -> tuple[Vector, Matrix]:
    """Fisher's ratios of between-class to within-class variance, and their directions."""
    whitener = _whitener(covariance)
    spread = whitener @ (means - priors @ means).T * np.sqrt(priors)
    vectors, roots, _ = np.linalg.svd(spread, full_matrices=False)
    kept = np.flatnonzero(roots > NEGLIGIBLE * max(roots[0], 1))[: len(means) - 1]
    return roots[kept] ** 2, whitener.T @ vectors[:, kept]


def _whitener(covariance: Matrix) -> Matrix:
    whitener: Matrix = np.linalg.inv(np.linalg.cholesky(to_correlation(covariance)))
    return whitener / np.sqrt(np.diag(covariance))
