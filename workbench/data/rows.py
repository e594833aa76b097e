"""Rows that have a given correlation matrix, for computations that take nothing but rows."""

import numpy as np

from workbench.arrays import SINGULAR, Matrix
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.errors import UnsupportedError
from workbench.runtime.memory import require_memory


def correlation_root(correlation: Matrix) -> Matrix:
    """The square matrix R with R'R = `correlation`. Its rows run from the least variance up."""
    values, vectors = np.linalg.eigh(correlation)
    root: Matrix = (vectors * np.sqrt(np.maximum(values, 0))).T
    return root


def standardized_rows(data: Data, n: int | None = None) -> Matrix:
    """Centred rows whose mean products are the correlations: the observations, if those will do.

    `n` is for an R function that uses the number of rows, and that standardises them itself.
    """
    if isinstance(data, Observations) and data.has_plain_rows and not data.mean_known:
        rows = data.standardized()
        products = rows.T @ rows / data.n
        if n in (None, data.n) and np.allclose(products, data.correlation, rtol=0, atol=1e-12):
            return rows
    root = correlation_root(data.correlation)
    if n is None:
        made: Matrix = np.vstack([root, -root]) * np.sqrt(data.p)
        return made
    if len(root := root[np.sum(root**2, axis=1) > SINGULAR]) >= n:
        raise UnsupportedError(f"R needs rows, and no {n} rows have this correlation matrix")
    require_memory(3 * n * data.p, f"{n:,} rows for R")
    # Sampled cosines are orthogonal and sum to zero.
    waves = np.cos(np.pi * np.outer(np.arange(n) + 0.5, np.arange(1, len(root) + 1)) / n)
    return np.asarray(waves @ root)
