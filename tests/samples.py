"""Small seeded tables of the kinds that break other tools."""

import numpy as np
import pandas as pd


def labelled(values):
    return pd.DataFrame(values, columns=[f"x{column + 1}" for column in range(values.shape[1])])


def chain_table(n=60, p=6, seed=1):
    """Each variable depends on the one before it."""
    values = np.random.default_rng(seed).normal(size=(n, p))
    for column in range(1, p):
        values[:, column] += 0.7 * values[:, column - 1]
    return labelled(values)


def one_factor_table(n=40, p=8, seed=2):
    """All correlations are near 0.99."""
    rng = np.random.default_rng(seed)
    return labelled(rng.normal(size=(n, 1)) + 0.1 * rng.normal(size=(n, p)))


def wide_table(n=5, p=10, seed=3):
    return labelled(np.random.default_rng(seed).normal(size=(n, p)))


def mixed_scales(table):
    return table * np.logspace(-4, 4, table.shape[1])


def ar_rows(rng, n, p, rho):
    """The correlation of two columns is rho to the power of their distance."""
    return (
        rng.normal(size=(n, p))
        @ np.linalg.cholesky(rho ** abs(np.subtract.outer(range(p), range(p)))).T
    )


def with_gaps(rng, rows, share):
    return np.where(rng.random(rows.shape) < share, np.nan, rows)


def heavy_tailed_noise(rng, n, p):
    """Uncorrelated columns with a multivariate t law on 5 degrees of freedom."""
    return rng.normal(size=(n, p)) / np.sqrt(rng.chisquare(5, (n, 1)) / 5)
