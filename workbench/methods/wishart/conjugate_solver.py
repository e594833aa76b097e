"""Conjugate Gaussian inference: evidence, and quantiles of an inverse Wishart's entries."""

import numpy as np
import scipy

from workbench.arrays import Array, Matrix, Vector, diagonal_units, to_correlation
from workbench.methods.wishart.densities import log_constant, log_determinant

# Quantiles are computed for at most this many correlations, and interpolated for the rest.
_KNOTS = 257
_SCORES = np.linspace(-8, 8, 161)


def log_evidence(prior_df: float, prior_root: Matrix, df: float, root: Matrix) -> float:
    """The log evidence of the zero-mean rows that turn this prior into this posterior."""
    p = len(root)
    constants = log_constant(df, p) - log_constant(prior_df, p)
    scales = prior_df * log_determinant(prior_root) - df * log_determinant(root)
    return float(constants + scales / 2 - (df - prior_df) * p / 2 * np.log(2 * np.pi))


def entry_interval(df: float, scale: Matrix, level: float) -> tuple[Matrix, Matrix]:
    """Equal-tailed intervals for the entries of IW(df, scale), without sampling.

    With k = df - p + 1 and r the scale's correlation, entry ij over sqrt(scale_ii scale_jj) is
    (r + t sqrt((1 - r^2) / (k + 1))) / c, for independent t ~ t(k + 1) and c ~ chi-squared(k).
    """

    k, tail = df - len(scale) + 1, (1 - level) / 2
    correlation = np.clip(to_correlation(scale), -1, 1)
    # Changing the sign of r mirrors the law, so lower quantiles suffice.
    angles = np.arccos([correlation, -correlation])
    knots, position = np.unique(angles, return_inverse=True)
    if len(knots) <= _KNOTS:
        lower, mirrored = _lower_quantiles(knots, k, tail)[position].reshape(angles.shape)
    else:
        knots = np.linspace(0, np.pi, _KNOTS)
        lower, mirrored = scipy.interpolate.CubicSpline(knots, _lower_quantiles(knots, k, tail))(
            angles
        )
    np.fill_diagonal(lower, 1 / scipy.special.chdtri(k, tail))
    np.fill_diagonal(mirrored, -1 / scipy.special.chdtri(k, 1 - tail))
    units = diagonal_units(scale)
    return lower * units, -mirrored * units


def _lower_quantiles(angles: Vector, k: float, tail: float) -> Vector:
    from scipy.optimize.elementwise import find_root

    weights = np.exp(-(_SCORES**2) / 2)
    weights /= weights.sum()
    beyond, low = scipy.special.ndtr(-np.abs(_SCORES)), _SCORES < 0
    chi_nodes = np.where(low, scipy.stats.chi2.ppf(beyond, k), scipy.stats.chi2.isf(beyond, k))
    t_nodes = np.sign(_SCORES) * scipy.stats.t.isf(beyond, k + 1)

    def excess(quantile: Array, angle: Array) -> Array:
        x, r, spread = quantile[:, None], np.cos(angle)[:, None], np.sin(angle)[:, None]
        spread = spread / np.sqrt(k + 1)
        # Averaging over the variable that moves the entry less leaves a smooth integrand.
        over_c = (np.abs(x) * np.sqrt(2 * k) <= spread)[:, 0]
        chance = np.empty((len(x), len(weights)))
        chance[over_c] = scipy.special.stdtr(k + 1, (x * chi_nodes - r)[over_c] / spread[over_c])
        x, numerator = x[~over_c], (r + spread * t_nodes)[~over_c]
        below = scipy.special.chdtr(k, np.maximum(numerator / x, 0))
        chance[~over_c] = np.where(x > 0, 1 - below, below)
        return chance @ weights - tail

    half_width = (1 + scipy.stats.t.isf(tail / 4, k + 1) / np.sqrt(k + 1)) / scipy.stats.chi2.ppf(
        tail / 4, k
    )
    tolerances = {"xrtol": 1e-10, "xatol": 1e-12 / k}
    quantiles: Vector = find_root(
        excess, (-half_width, 1.5 * half_width), args=(angles,), tolerances=tolerances
    ).x
    return quantiles
