"""Statistics for hypotheses of independence."""

import numpy as np

from workbench.arrays import Indices, Matrix, Vector, symmetrized, to_correlation


def correlation_given(correlation: Matrix, tested: Indices, given: Indices) -> Matrix:
    cross = correlation[np.ix_(given, tested)]
    explained = cross.T @ np.linalg.solve(correlation[np.ix_(given, given)], cross)
    return to_correlation(correlation[np.ix_(tested, tested)] - symmetrized(explained))


def adjusted(p_values: Vector, method: str) -> Vector:
    """Holm's, Bonferroni's or Benjamini and Hochberg's adjustment, or none."""
    count = len(p_values)
    if method in ("none", "bonferroni"):
        return np.minimum(p_values * (count if method == "bonferroni" else 1), 1.0)
    order, ranks = np.argsort(p_values), np.arange(1, count + 1)
    ascending = p_values[order]
    if method == "holm":
        stepped = np.maximum.accumulate(ascending * ranks[::-1])
    else:
        stepped = np.minimum.accumulate((ascending * count / ranks)[::-1])[::-1]
    restored: Vector = np.minimum(stepped, 1.0)[np.argsort(order)]
    return restored
