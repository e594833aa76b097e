"""Passing between a covariance and a precision matrix."""

import numpy as np

from workbench.arrays import Matrix, locked, symmetrized, to_correlation


def inverse(matrix: Matrix) -> Matrix:
    """The inverse of a symmetric matrix, in any units; NaN if there is none."""
    root = np.sqrt(np.abs(np.diag(matrix)))
    scale = np.outer(root, root)
    try:
        with np.errstate(all="ignore"):
            return locked(symmetrized(np.linalg.inv(matrix / scale)) / scale)
    except np.linalg.LinAlgError:
        return locked(np.full_like(matrix, np.nan))


def partial_correlation(precision: Matrix) -> Matrix:
    with np.errstate(all="ignore"):
        partial = 0.0 - to_correlation(precision)
    np.fill_diagonal(partial, 1.0)
    return locked(partial)
