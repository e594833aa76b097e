"""De-biased precision entries (Jankova and van de Geer 2015), and adjustment for many tests."""

import numpy as np

from workbench.arrays import Matrix, Vector, symmetrized


def debiased(correlation: Matrix, precision: Matrix, n: int) -> tuple[Matrix, Matrix]:
    """2 K - K R K, and its standard errors under a normal law."""
    estimate = symmetrized(2 * precision - precision @ correlation @ precision)
    diagonal = np.diag(precision)
    return estimate, np.sqrt((np.outer(diagonal, diagonal) + precision**2) / n)


def adjusted_p_values(p_values: Vector, method: str) -> Vector:
    count = len(p_values)
    if method == "none":
        return p_values
    if method == "bonferroni":
        return np.minimum(count * p_values, 1.0)
    order, rank = np.argsort(p_values), np.arange(1, count + 1)
    if method == "holm":
        ordered = np.maximum.accumulate(p_values[order] * (count + 1 - rank))
    else:
        dependence = np.sum(1 / rank) if method == "by" else 1.0
        ordered = np.minimum.accumulate((p_values[order] * dependence * count / rank)[::-1])[::-1]
    adjusted = np.empty(count)
    adjusted[order] = np.minimum(ordered, 1.0)
    return adjusted
