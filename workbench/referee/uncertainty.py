"""Whether summaries of resamples, and tests of edges, follow from what they rest on."""

import math

import numpy as np

from workbench.arrays import Matrix, Vector


def percentile(draws: Matrix, chance: float) -> Vector:
    """Of each column, interpolating between order statistics."""
    ordered, place = np.sort(draws, axis=0), chance * (len(draws) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    between: Vector = below + (place % 1) * (above - below)
    return between


def edge_p_values(cov: Matrix, precision: Matrix, n: int) -> Vector:
    """For the pairs i < j, from one Newton step on the likelihood, in any units."""
    step = precision @ (np.linalg.inv(precision) - cov) @ precision
    rows, columns = np.triu_indices(len(cov), 1)
    variance = precision[rows, rows] * precision[columns, columns] + precision[rows, columns] ** 2
    z = (precision + step)[rows, columns] * np.sqrt(n / variance)
    return np.array([math.erfc(abs(value) / math.sqrt(2)) for value in z])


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
