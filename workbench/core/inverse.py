"""Passing between a covariance and a precision matrix."""

from functools import cached_property
from typing import Protocol

import numpy as np

from workbench.arrays import Matrix, locked, outer, symmetrized, to_correlation


def inverse(matrix: Matrix) -> Matrix:
    """The inverse of a symmetric matrix, in any units; NaN if there is none."""
    root = np.sqrt(np.abs(np.diag(matrix)))
    scale = outer(root)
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


class HasPrecision:
    """A result whose partial correlations are those of its `precision`."""

    @cached_property
    def partial_correlation(self: "_WithPrecision") -> Matrix:
        return partial_correlation(self.precision)


class _WithPrecision(Protocol):
    @property
    def precision(self) -> Matrix: ...
