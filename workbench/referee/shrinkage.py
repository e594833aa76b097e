"""The sample covariance and the shrinkage estimators, from their definitions."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Array, Mask, Matrix, Vector
from workbench.referee.audit import Audit, audits, kinds_of
from workbench.referee.derived import from_covariance
from workbench.referee.sample import Sample

# Beyond this, a plain eigendecomposition loses the small eigenvalues that the estimate turns on.
_WIDEST_SPECTRUM = 1e8


def _odd(sample: Sample) -> Mask:
    if sample.raw is None or sample.kind != "pearson":
        return np.zeros(sample.p, bool)
    centred = pd.DataFrame(sample.rows - np.nanmean(sample.rows, axis=0)) / sample.scale
    cells = (centred**2).sum() ** 2 / (centred**4).sum()
    return np.asarray(4 * cells < cells.median())


def _unlike_units(sample: Sample) -> bool:
    if (_odd(sample) & (sample.scale**2 > 10 * np.median(sample.scale**2))).any():
        return True
    low = scipy.stats.chi2.ppf(1e-3 / sample.p, sample.freedom) / sample.freedom
    return bool(np.mean(sample.scale**2) * low > 10 * sample.scale.min() ** 2)


def _units(model: Any, sample: Sample) -> Vector:
    """Those in which the variables are shrunk together."""
    standardize = _unlike_units(sample) if model.standardize is None else model.standardize
    return sample.scale if standardize else np.full(sample.p, np.sqrt(np.mean(sample.scale**2)))


def _conclude(audit: Audit, due: Matrix, tol: float = 1e-7, **weights: float) -> None:
    audit.expect("covariance", due, tol)
    for name in ("shrinkage", "variance_shrinkage"):
        # A matrix from elsewhere comes without its weights.
        if audit.fit.provenance.backend == "native":
            audit.expect(name, weights.get(name), 1e-7, 1)
    from_covariance(audit, due, tol)


def _share(noise: Any, signal: Any, otherwise: float) -> float:
    return float(np.clip(noise / signal, 0, 1)) if signal > 1e-24 else otherwise


@audits("SampleCovariance")
def _sample(audit: Audit) -> None:
    from_covariance(audit, audit.expect("covariance", audit.sample.covariance))


@audits("LedoitWolf", "OAS")
def _linear(audit: Audit) -> None:
    sample, units = audit.sample, _units(audit.model, audit.sample)
    cov, p = sample.covariance / np.outer(units, units), sample.p
    distance, squares = np.sum((cov - np.eye(p)) ** 2), np.sum(cov**2)
    if "LedoitWolf" in kinds_of(audit.model):
        used = ~(_odd(sample) & (audit.model.standardize is None and _unlike_units(sample)))
        lengths = np.sum((sample.standardized * sample.scale / units)[:, used] ** 2, axis=1)
        part = cov[np.ix_(used, used)]
        distance = np.sum((part - np.eye(len(part))) ** 2)
        weight = _share(np.mean(lengths**2) - np.sum(part**2), len(lengths) * distance, 0.0)
    else:
        factor = 1.0 if getattr(audit.model, "large_p", True) else 1 - 2 / p
        weight = _share(factor * squares + p**2, (sample.size + factor) * distance, 0.0)
    due = (1 - weight) * cov + weight * np.eye(p)
    _conclude(audit, due * np.outer(units, units), shrinkage=weight)


@audits("SchaferStrimmer")
def _towards_median(audit: Audit) -> None:
    sample, pools = audit.sample, audit.model.shrink_variances
    n, rows, between = len(sample.rows), sample.standardized, ~np.eye(sample.p, dtype=bool)
    spread = ((rows**2).T @ rows**2 / n - sample.correlation**2) / (n - 1)
    weight = _share(spread[between].sum(), np.sum(sample.correlation[between] ** 2), 1.0)
    variances, pooling = sample.scale**2 * sample.size / sample.freedom, 0.0
    if not _unlike_units(sample) if pools is None else pools:
        relative = variances / variances.max()
        noise = np.sum(np.diag(spread) * relative**2)
        pooling = _share(noise, np.sum((relative - np.median(relative)) ** 2), 1.0)
    scale = np.sqrt(variances + pooling * (np.median(variances) - variances))
    due = (sample.correlation + weight * (np.eye(sample.p) - sample.correlation)) * np.outer(
        scale, scale
    )
    _conclude(audit, due, shrinkage=weight, variance_shrinkage=pooling)


@audits("Stein", "NonlinearShrinkage")
def _eigenvalues(audit: Audit) -> None:
    sample, model, stein = audit.sample, audit.model, "Stein" in kinds_of(audit.model)
    m, p, units = sample.freedom, sample.p, np.outer(*[_units(model, sample)] * 2)
    values, vectors = np.linalg.eigh(sample.covariance / units * sample.size / m)
    values, vectors = values[::-1][: min(p, m)], vectors[:, ::-1][:, : min(p, m)]
    if values[0] > _WIDEST_SPECTRUM * values[-1] or (-np.diff(values) < 1e-7 * values[1:]).any():
        _conclude(audit, audit.solved("covariance"))
        return
    shrunk, rest = (_stein(values, m), 0.0) if stein else _nonlinear(values, m, p)
    due = (vectors * (shrunk - rest)) @ vectors.T + rest * np.eye(p)
    _conclude(audit, due * units, 1e-5)


def _stein(values: Vector, m: int) -> Vector:
    """Neighbours are pooled until the ratios alpha / l rise."""
    gaps = values[:, None] - values + np.diag(np.full(len(values), np.inf))
    alphas = m - len(values) + 1 + 2 * values * (1 / gaps).sum(axis=1)
    pools: list[Vector] = []
    for value, alpha in zip(values, alphas, strict=True):
        pools.append(np.array([value, alpha, 1]))
        while pools[1:] and pools[-2][1] / pools[-2][0] > pools[-1][1] / pools[-1][0]:
            pools[-2:] = [pools[-2] + pools[-1]]
    return np.array([m * total / alpha for total, alpha, count in pools for _ in range(int(count))])


def _nonlinear(values: Vector, m: int, p: int) -> tuple[Vector, float]:
    widths = values * m ** (-1 / 3)
    offsets = (np.append(values, 0.0)[:, None] - values) / widths
    density = np.mean(_kernel(offsets) / widths, axis=1)[:-1]
    *hilbert, at_zero = np.mean(_hilbert(offsets) / widths, axis=1)
    first, second = np.pi * values * density, np.pi * values * np.array(hilbert)
    if p <= m:
        return values / ((p / m * first) ** 2 + (1 - p / m - p / m * second) ** 2), 0.0
    return values / (first**2 + second**2), float(m / (np.pi * (p - m) * at_zero))


def _kernel(x: Array) -> Array:
    return np.asarray(3 / (4 * 5**0.5) * np.maximum(1 - x**2 / 5, 0))


def _hilbert(x: Array) -> Array:
    """The closed form near the kernel, and quadrature far from it, where that form cancels."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    with np.errstate(all="ignore"):
        logarithm = np.log(np.abs((5**0.5 - x) / (5**0.5 + x)))
        near = -3 * x / 10 + 3 / (4 * 5**0.5) * (1 - x**2 / 5) * logarithm
        far = sum(
            w * 5**0.5 * _kernel(t) / (t - x) for t, w in zip(nodes * 5**0.5, weights, strict=True)
        )
    return np.where(np.abs(x) < 8, near, far) / np.pi
