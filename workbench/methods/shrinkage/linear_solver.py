"""Weighted averages of the sample covariance and a simple target."""

import numpy as np

from workbench.arrays import Matrix, Vector

# A squared distance per entry below this, relative to the mean variance, is rounding.
_NO_DISTANCE = 1e-28


def toward_identity(cov: Matrix, shrinkage: float) -> Matrix:
    """(1 - shrinkage) S + shrinkage mean(diag S) I."""
    estimate = cov * (1 - shrinkage)
    estimate.flat[:: len(cov) + 1] += shrinkage * np.trace(cov) / len(cov)
    return estimate


def ledoit_wolf_shrinkage(cov: Matrix, centred: Matrix) -> float:
    """The sum over rows of |x x' - S|^2 is sum |x|^4 - n |S|^2, so no outer product is formed."""
    n, p = centred.shape
    distance = _distance_from_identity(cov)
    if not distance:
        return 0.0
    lengths = np.einsum("ij,ij->i", centred, centred) / (np.trace(cov) / p)
    noise = (lengths @ lengths / n - distance - p) / n
    return float(np.clip(noise / distance, 0.0, 1.0))


def oas_shrinkage(cov: Matrix, n: int, *, large_p: bool) -> float:
    """Equation 23 of Chen, Wiesel, Eldar and Hero (2010); `large_p` drops its two terms 2/p."""
    p = len(cov)
    distance = _distance_from_identity(cov)
    if not distance:
        return 0.0
    factor = 1.0 if large_p else 1 - 2 / p
    return min((factor * (distance + p) + p**2) / ((n + factor) * distance), 1.0)


def correlation_shrinkage(correlation: Matrix, standardized: Matrix) -> float:
    """The correlations' summed variances over their summed squares (Schäfer and Strimmer 2005)."""
    n, p = standardized.shape
    between = correlation - np.eye(p)
    signal = float(np.vdot(between, between))
    squares = standardized**2
    products = float(np.vdot(squares, squares.sum(axis=1, keepdims=True) - squares)) / n
    return _share((products - signal) / (n - 1), signal)


def variance_shrinkage(scale: Vector, standardized: Matrix) -> float:
    """The variances' summed variances over their squared distance from their median."""
    variances = (scale / scale.max()) ** 2
    noise = variances**2 @ (standardized**2).var(axis=0, ddof=1) / len(standardized)
    return _share(float(noise), float(((variances - np.median(variances)) ** 2).sum()))


def _share(noise: float, signal: float) -> float:
    return min(max(noise / signal, 0.0), 1.0) if signal else 1.0


def _distance_from_identity(cov: Matrix) -> float:
    """|S / m - I|^2 with m the mean variance, which keeps fourth powers within range."""
    p = len(cov)
    gap = cov / (np.trace(cov) / p)
    gap.flat[:: p + 1] -= 1
    distance = float(np.vdot(gap, gap))
    return distance if distance > _NO_DISTANCE * p**2 else 0.0
