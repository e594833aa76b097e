"""Whether summaries of resamples, and tests of edges, follow from what they rest on."""

import math

import numpy as np

from workbench.arrays import Matrix, Vector


def percentile(draws: Matrix, chance: float) -> Vector:
    """Each column's percentile, interpolating between order statistics."""
    ordered, place = np.sort(draws, axis=0), chance * (len(draws) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    between: Vector = below + (place % 1) * (above - below)
    return between


def edge_p_values(
    cov: Matrix, precision: Matrix, n: int, heavy_rows: Matrix | None = None
) -> Vector:
    """For the pairs i < j, from one Newton step on the likelihood, in any units.

    With the centred `heavy_rows`, each variance is raised to what their fourth moments show.
    """
    step = precision @ (np.linalg.inv(precision) - cov) @ precision
    rows, columns = np.triu_indices(len(cov), 1)
    variance = precision[rows, rows] * precision[columns, columns] + precision[rows, columns] ** 2
    if heavy_rows is not None:
        marginal, residual = (
            np.concatenate([_excess(table[:, [i]], table[:, i + 1 :]) for i in range(len(cov))])
            for table in (heavy_rows, heavy_rows @ precision)
        )
        variance = variance * np.maximum(residual, marginal.mean())
    z = (precision + step)[rows, columns] * np.sqrt(n / variance)
    return np.array([math.erfc(abs(value) / math.sqrt(2)) for value in z])


def _excess(first: Matrix, others: Matrix) -> Vector:
    """The mean squared product with each other column, over what Isserlis's theorem gives."""
    normal = (
        np.mean(first**2) * np.mean(others**2, axis=0) + 2 * np.mean(first * others, axis=0) ** 2
    )
    return np.asarray(np.mean((first * others) ** 2, axis=0) / normal)


def rejected(p_values: Vector, alpha: float, method: str) -> int:
    """How many hypotheses the procedure rejects, from its definition by critical values."""
    ordered, count = np.sort(p_values), len(p_values)
    rank = np.arange(1, count + 1)
    if method in ("none", "bonferroni"):
        return int(np.sum(ordered * (count if method == "bonferroni" else 1) <= alpha))
    if method == "holm":
        return int(np.cumprod(ordered <= alpha / (count + 1 - rank)).sum())
    harmonic = np.sum(1 / rank) if method == "by" else 1.0
    return int(rank[ordered * count * harmonic <= alpha * rank].max(initial=0))
