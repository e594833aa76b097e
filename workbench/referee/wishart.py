"""Exact facts about the Wishart laws."""

import numpy as np
import scipy

from workbench.arrays import Array, Matrix, Vector
from workbench.referee.ruling import Ruling


def whitened(draws: Array, scale: Matrix, *, inverse: bool) -> Array:
    """Draws from either law, mapped to the Wishart with an identity scale."""
    whitener = np.linalg.inv(np.linalg.cholesky(scale))
    standard: Array = whitener @ draws @ whitener.T
    return np.linalg.inv(standard) if inverse else standard


def log_densities(df: float, scale: Matrix, points: Array, *, inverse: bool) -> Vector:
    """The log densities as SciPy computes them."""

    law = (scipy.stats.invwishart if inverse else scipy.stats.wishart)(df, scale)
    return np.array([np.ravel(law.logpdf(point))[0] for point in points])


def judge_draws(standard: Array, df: float, false_alarm_rate: float) -> Ruling:
    """The trace of a whitened draw is chi-squared with p df degrees of freedom."""

    traces = np.trace(standard, axis1=1, axis2=2)
    distance = scipy.stats.ks_1samp(
        traces, scipy.stats.chi2(df * standard.shape[1]).cdf, method="asymp"
    )
    limit = scipy.stats.kstwobign.isf(false_alarm_rate) / np.sqrt(len(traces))
    return Ruling("distance from the trace's law", float(distance.statistic), float(limit))
