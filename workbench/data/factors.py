"""Positive definite matrices as input, validated by their Cholesky factors."""

import numpy as np

from workbench.arrays import SINGULAR, Array, Matrix
from workbench.errors import InputError


def cholesky_root(matrix: Matrix, what: str, advice: str = "") -> Matrix:
    """The lower Cholesky factor of a symmetric matrix that must be positive definite."""
    root = root_or_none(matrix)
    if root is None or (np.diag(root) ** 2 <= SINGULAR * np.diag(matrix)).any():
        raise InputError(
            f"{what} must be positive definite, but its smallest eigenvalue is "
            f"{np.linalg.eigvalsh(matrix)[0]:.3g}{advice and '; ' + advice}"
        )
    return root


def root_or_none(matrices: Array) -> Array | None:
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return None
