"""Correlations from the rows in which both variables were observed."""

import numpy as np

from workbench.arrays import Matrix, symmetrized
from workbench.errors import InputError


def pairwise_correlation(centred: Matrix, names: tuple[str, ...], *, recentre: bool) -> Matrix:
    """With `recentre`, R's `cor(use = "pairwise.complete.obs")`. The result may be indefinite."""
    seen = (~np.isnan(centred)).astype(np.float64)
    filled = np.nan_to_num(centred)
    counts = seen.T @ seen
    products = filled.T @ filled
    raw_squares = (filled**2).T @ seen
    squares = raw_squares
    if recentre:
        sums = filled.T @ seen
        products -= sums * sums.T / np.maximum(counts, 1)
        squares = raw_squares - sums**2 / np.maximum(counts, 1)
    if (undefined := squares <= 1e-12 * raw_squares).any():
        first, second = np.argwhere(undefined)[0]
        raise InputError(
            f"columns {names[first]!r} and {names[second]!r} have no correlation: "
            f"{names[first]!r} does not vary over the {counts[first, second]:.0f} rows they share"
        )
    correlation = symmetrized(products / np.sqrt(squares * squares.T))
    np.fill_diagonal(correlation, 1.0)
    return correlation
