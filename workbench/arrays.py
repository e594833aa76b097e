"""Array types, and the few array chores that every layer has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Matrix = NDArray[np.floating[Any]]
Vector = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]


def locked(array: Array) -> Array:
    """Make `array` read-only and return it."""
    array.setflags(write=False)
    return array


def symmetrized(matrix: Matrix) -> Matrix:
    return (matrix + matrix.T) / 2


def to_correlation(covariance: Matrix) -> Matrix:
    """Rescale to an exactly unit diagonal, keeping exact symmetry."""
    inverse_scale = 1 / np.sqrt(np.diag(covariance))
    correlation: Matrix = np.outer(inverse_scale, inverse_scale)
    correlation *= covariance
    np.fill_diagonal(correlation, 1.0)
    return correlation


def support(matrix: Array) -> Mask:
    """The graph of a matrix's nonzero entries, without loops."""
    graph: Mask = matrix != 0
    np.fill_diagonal(graph, False)
    return graph
