"""Spurious correlations between variables whose rows are rotated against each other."""

import numpy as np

from workbench.arrays import Matrix

_COLUMNS_AT_ONCE = 512


def largest_rotated_product(rows: Matrix, shift: int) -> float:
    """The largest |mean_t x[t + shift, i] x[t, j]| over i != j, with t + shift wrapping round."""
    rotated, largest = np.roll(rows, -shift, axis=0), 0.0
    for first in range(0, rows.shape[1], _COLUMNS_AT_ONCE):
        products = np.abs(rotated[:, first : first + _COLUMNS_AT_ONCE].T @ rows)
        np.fill_diagonal(products[:, first:], 0.0)
        largest = max(largest, float(products.max()))
    return largest / len(rows)
