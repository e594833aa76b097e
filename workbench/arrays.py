"""Array types, and the few array chores that every layer has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Matrix = NDArray[np.floating[Any]]
Vector = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]
# A SciPy sparse array, for which there is no type to check against.
Sparse = Any


# On the correlation scale, an eigenvalue or a residual variance this small is rounding.
SINGULAR = 1e-12
# Below this an inverse exists, but has lost half its digits, and so cannot serve as an estimate.
NEARLY_SINGULAR = 1e-8


def vanishing(eigenvalues: Vector) -> Mask:
    """Which eigenvalues of a correlation matrix are zero but for rounding."""
    return np.asarray(eigenvalues <= SINGULAR * eigenvalues.max())


def is_singular(eigenvalues: Vector) -> bool:
    return bool(vanishing(eigenvalues).any())


def outer(scale: Vector) -> Matrix:
    """The factor by which each entry of a covariance grows when the variables grow by `scale`."""
    return np.multiply.outer(scale, scale)


def diagonal_units(matrix: Matrix) -> Matrix:
    """The size of each entry: the geometric mean of its two diagonal entries."""
    return outer(np.sqrt(matrix.diagonal()))


def locked(array: Array) -> Array:
    """Make `array` read-only and return it."""
    array.setflags(write=False)
    return array


def read_only(matrix: Matrix) -> Matrix:
    """A view for a compiled kernel, which is compiled anew for each type of array that it gets."""
    return locked(np.ascontiguousarray(matrix).view())


def log_det(matrix: Matrix) -> float:
    return float(np.linalg.slogdet(matrix)[1])


def square_root(covariance: Matrix) -> Matrix:
    """F with F F' the covariance, and as many columns as its rank on the correlation scale."""
    values, vectors = np.linalg.eigh(to_correlation(covariance))
    kept, scale = ~vanishing(values), np.sqrt(np.diag(covariance))
    return np.ascontiguousarray(scale[:, None] * vectors[:, kept] * np.sqrt(values[kept]))


def symmetrized(matrix: Matrix) -> Matrix:
    return (matrix + matrix.T) / 2


def to_correlation(covariance: Matrix) -> Matrix:
    """Rescale to an exactly unit diagonal, keeping exact symmetry."""
    correlation = outer(1 / np.sqrt(np.diag(covariance)))
    correlation *= covariance
    np.fill_diagonal(correlation, 1.0)
    return correlation


def from_pairs(p: int, pairs: tuple[Array, ...], values: Array, diagonal: float = 0) -> Array:
    """The symmetric matrix that has `values` at these rows and columns."""
    matrix = np.zeros((p, p), values.dtype)
    matrix[pairs] = matrix[pairs[::-1]] = values
    np.fill_diagonal(matrix, diagonal)
    return matrix


def support(matrix: Array) -> Mask:
    """The graph of a matrix's nonzero entries, without loops."""
    graph: Mask = matrix != 0
    np.fill_diagonal(graph, False)
    return graph
