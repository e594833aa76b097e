"""Stretching several closely correlated variables at once, in a chain for their covariance.

Given the rest of the matrix, a column can hardly change what its variable shares with a near copy.
So columns alone take thousands of sweeps to move the variance of a common factor. A stretch
multiplies the rows and columns of a whole set by one number, which keeps every zero in its place.
"""

import math

import numpy as np
import scipy

from workbench.arrays import Mask, Matrix, to_correlation
from workbench.kernels.compiled import inner_kernel
from workbench.kernels.vectors import dot

_CLOSE = (0.7, 0.9, 0.97)
_STEPS = 4


def close_sets(scatter: Matrix) -> Mask:
    """A row for each set of variables that correlations above one of a few levels connect."""
    closeness, sets = np.abs(to_correlation(scatter)), []
    for level in _CLOSE:
        count, labels = scipy.sparse.csgraph.connected_components(closeness > level, directed=False)
        sets.append((labels == np.arange(count)[:, None])[np.bincount(labels) > 1])
    return np.unique(np.concatenate(sets), axis=0)


@inner_kernel
def stretch(
    rng: np.random.Generator,
    covariance: Matrix,
    inverse: Matrix,
    root: Matrix,
    power: float,
    rate: float,
    variance: Matrix,
    sets: Mask,
) -> None:
    """Metropolis steps on the logarithm t of each set's factor, under `covariance_sweep`'s law."""
    p = len(covariance)
    for row in range(len(sets)):
        inside, size, slope = sets[row], 0, 0.0
        # In minus twice the log density, these multiply exp(-2t), exp(-t), exp(2t) and exp(4t).
        within, across, squares, fourths = 0.0, 0.0, 0.0, 0.0
        for i in range(p):
            if not inside[i]:
                continue
            size, slope, squares = size + 1, slope + 2 - power, squares + rate * covariance[i, i]
            for j in range(p):
                fit, free = inverse[i, j] * dot(root[i], root[j]), j != i and variance[i, j] > 0
                prior = covariance[i, j] ** 2 / variance[i, j] if free else 0.0
                slope += free
                if inside[j]:
                    within, fourths = within + fit, fourths + prior / 2
                else:
                    across, squares = across + 2 * fit, squares + prior
        terms, width = (within, across, squares, fourths), 2 / math.sqrt(power * size)
        growth = _draw_growth(rng, slope, terms, width)
        for i in range(p):
            for j in range(p):
                factor = (growth if inside[i] else 1.0) * (growth if inside[j] else 1.0)
                covariance[i, j] *= factor
                inverse[i, j] /= factor


@inner_kernel
def _draw_growth(
    rng: np.random.Generator, slope: float, terms: tuple[float, float, float, float], width: float
) -> float:
    """The steps have random widths, since the set may also be tied to variables outside it."""
    at, height = 0.0, 0.0
    for _ in range(_STEPS):
        t = at + width * rng.random() * rng.standard_normal()
        falling = terms[0] * math.expm1(-2 * t) + terms[1] * math.expm1(-t)
        rising = terms[2] * math.expm1(2 * t) + terms[3] * math.expm1(4 * t)
        other = slope * t - (falling + rising) / 2
        if other - height > -rng.standard_exponential():
            at, height = t, other
    return math.exp(at)
