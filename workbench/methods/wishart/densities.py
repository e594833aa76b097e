"""The Wishart law W(df, B) and the inverse Wishart IW(df, A), whose inverse is W(df, A^-1).

Each scale is given by its lower Cholesky factor, `root`.
"""

import numpy as np
import scipy

from workbench.arrays import Array, Matrix


def log_determinant(root: Array) -> Array:
    """The log determinant of `root root'`, for one triangular factor or a stack of them."""
    total: Array = 2 * np.log(np.diagonal(root, axis1=-2, axis2=-1)).sum(axis=-1)
    return total


def wishart_log_density(df: float, root: Matrix, point_roots: Array) -> Array:
    p = len(root)
    trace = np.sum(np.linalg.solve(root, point_roots) ** 2, axis=(-2, -1))
    kernel = (df - p - 1) * log_determinant(point_roots) - df * log_determinant(root) - trace
    density: Array = kernel / 2 - log_constant(df, p)
    return density


def inverse_wishart_log_density(df: float, root: Matrix, point_roots: Array) -> Array:
    p = len(root)
    trace = np.sum(np.linalg.solve(point_roots, root) ** 2, axis=(-2, -1))
    kernel = df * log_determinant(root) - (df + p + 1) * log_determinant(point_roots) - trace
    density: Array = kernel / 2 - log_constant(df, p)
    return density


def log_constant(df: float, p: int) -> float:
    """The logarithm of either law's normaliser at an identity scale."""

    return float(df * p / 2 * np.log(2) + scipy.special.multigammaln(df / 2, p))


def bartlett_factors(df: float, p: int, draws: int, rng: np.random.Generator) -> Array:
    """Lower triangular T with T T' ~ W(df, I)."""
    factors = np.zeros((draws, p, p))
    rows, columns = np.tril_indices(p, -1)
    diagonal = np.arange(p)
    factors[:, diagonal, diagonal] = np.sqrt(rng.chisquare(df - diagonal, (draws, p)))
    factors[:, rows, columns] = rng.standard_normal((draws, len(rows)))
    return factors


def wishart_roots(df: float, root: Matrix, draws: int, rng: np.random.Generator) -> Array:
    """Matrices F with F F' ~ W(df, root root')."""
    return root @ bartlett_factors(df, len(root), draws, rng)


def inverse_wishart_roots(df: float, root: Matrix, draws: int, rng: np.random.Generator) -> Array:
    """Matrices F with F F' ~ IW(df, root root')."""

    factors = bartlett_factors(df, len(root), draws, rng)
    for factor in factors:
        factor[:] = scipy.linalg.blas.dtrsm(1.0, factor, root, side=1, lower=1, trans_a=1)
    return factors


def squared(roots: Array) -> Array:
    """Overwrite each F of a stack with an exactly symmetric F F'."""
    for start in range(0, len(roots), step := max(1, 2**20 // roots[0].size)):
        block = roots[start : start + step]
        product = block @ block.mT
        block[:] = (product + product.mT) / 2
    return roots
