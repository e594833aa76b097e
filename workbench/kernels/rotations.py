"""Spurious correlations between variables whose rows are rotated against each other."""

import numpy as np

from workbench.arrays import Matrix

_COLUMNS_AT_ONCE = 512


def largest_rotated_product(rows: Matrix, shift: int) -> float:
    """The largest |mean_t x[t + shift, i] x[t, j]| over i != j, with t + shift wrapping round."""
    head, tail, largest = rows[: shift % len(rows)], rows[shift % len(rows) :], 0.0
    for first in range(0, rows.shape[1], _COLUMNS_AT_ONCE):
        some = slice(first, first + _COLUMNS_AT_ONCE)
        products = np.abs(tail[:, some].T @ rows[: len(tail)] + head[:, some].T @ rows[len(tail) :])
        np.fill_diagonal(products[:, first:], 0.0)
        largest = max(largest, float(products.max()))
    return largest / len(rows)
