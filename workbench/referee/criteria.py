"""The criteria by which rules choose a setting, worked out afresh from the table."""

import math
from typing import Any

import numpy as np
import scipy

from workbench.arrays import Mask, Matrix, Vector
from workbench.referee.audit import Scoring
from workbench.referee.sample import Sample
from workbench.referee.tuning import (
    gaussian_deviance,
    rotated_products,
)


def largest_product(sample: Sample, units: Vector) -> float:
    return float(np.abs(np.triu(sample.correlation * units * units[:, None], 1)).max())


def penalty_units(model: Any, sample: Sample) -> Vector:
    return np.ones(sample.p) if getattr(model, "standardize", True) else sample.scale


def gaussian_loss(fit: Any, fitted: Sample, moments: Matrix) -> float:
    precision = fit.precision * fitted.units
    return gaussian_deviance(moments, precision, 1)


def held_out_moments(sample: Sample, training: Sample, test: Mask) -> Matrix:
    """The second moments of the `test` rows, in the standard units of `training`."""
    if sample.is_plain:
        rows = (sample.rows[test] - training.mean) / training.scale
        return np.asarray(rows.T @ rows / len(rows))
    fold = sample.take(held := np.flatnonzero(test), sample.source.take(held))
    shift = fold.mean - training.mean
    return np.asarray((fold.covariance + np.outer(shift, shift)) / training.units)


def gaussian_scoring(sample: Sample, matrix: str, largest: float | None) -> Scoring:
    """The parameters are the entries below the diagonal of the attribute `matrix`."""
    return Scoring(
        lambda fit, whole: whole.size * gaussian_loss(fit, whole, whole.correlation),
        lambda fit: int(np.count_nonzero(np.tril(getattr(fit, matrix), -1))),
        2 * math.log(sample.p),
        gaussian_loss,
        largest,
        least_deviance=lambda _: saturated_deviance(sample),
    )


def saturated_deviance(sample: Sample) -> float:
    """The deviance of the unpenalised Gaussian fit, which no other fit can beat."""
    sign, logarithm = np.linalg.slogdet(sample.correlation)
    bounded = sign > 0 and sample.size > sample.p
    return float(sample.size * (sample.p + logarithm)) if bounded else -math.inf


def pair_inflation(columns: Matrix) -> Matrix:
    """Each pair's mean squared product, over what it would be under a normal law."""
    second = columns.T @ columns / len(columns)
    normal = np.outer(np.diag(second), np.diag(second)) + 2 * second**2
    return np.asarray((columns**2).T @ columns**2 / len(columns) / normal)


def mean_inflation(columns: Matrix) -> float:
    return float(pair_inflation(columns)[np.triu_indices(columns.shape[1], 1)].mean())


def shared_tails(sample: Sample, least: float = 1.25) -> float:
    """The inflation of a correlation's variance, if it is plain enough for a rule to heed it."""
    if sample.raw is None or sample.kind != "pearson" or sample.p < 2:
        return 1.0
    rows, n = sample.evened
    p = (some := np.nan_to_num(rows[:, :: math.ceil(sample.p / 200)])).shape[1]
    found = mean_inflation(some)
    return found if found > max(least, 1 + 4 * math.sqrt(8 / (n * p * (p - 1)))) else 1.0


def chance_level(sample: Sample, units: Vector, false_edges: float = 1.0) -> float:
    freedom = max(int((sample.freedom - 1) / shared_tails(sample) ** 1.25), 1)
    tail = min(false_edges / max(sample.p * (sample.p - 1) / 2, 1), 0.01)
    t = -scipy.special.stdtrit(freedom, tail / 2)
    level = float(t / math.sqrt(freedom + t * t) * np.prod(np.sort(units)[-2:]))
    if sample.raw is None or sample.kind != "pearson" or false_edges > 1:
        return level
    filled = np.nan_to_num(sample.standardized)
    spread = filled.std(axis=0, mean=np.zeros((1, sample.p)))
    by_length = sorted(filled, key=lambda row: round(np.mean((row / spread) ** 2), 9))
    places = sorted(range(len(filled)), key=lambda k: math.sin((k + 1) ** 2))
    rows = np.array([by_length[place] for place in places]) * units
    shifts = {math.ceil(k * len(rows) / 11) for k in range(1, 6)}
    return max(level, min(max(rotated_products(rows, shift)) for shift in shifts))
