"""Exact facts about the Wishart laws."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from workbench.arrays import Array, Matrix, Vector
from workbench.referee import settings
from workbench.referee.audit import Audit, accuracy, audits, kinds_of
from workbench.referee.derived import from_covariance
from workbench.referee.ruling import Ruling
from workbench.referee.sample import inverted

_DRAWS, _MOST_DRAWN = 200, 100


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


def audit_entry_interval(audit: Audit, df: float, scale: Matrix, level: float, found: Any) -> None:
    for name, shown, due, tol, size in interval_statements(df, scale, level, found):
        audit.expect(name, due, tol, size, shown)


def interval_statements(
    df: float, scale: Matrix, level: float, found: Any
) -> Iterator[tuple[str, Any, Any, float, Any]]:
    """The ends of IW(df, scale)'s intervals must cut off the right tails.

    Given its first variance, which is inverse gamma, an entry is that times a slope with a t law.
    """
    p, tail = len(scale), (1 - level) / 2
    shape, chances = df - p + 1, (np.arange(4000) + 0.5) / 4000
    for end, chance in zip(found, (tail, 1 - tail), strict=True):
        variances = np.diag(scale) / scipy.stats.chi2.isf(chance, shape)
        yield "interval", np.diag(end), variances, 1e-6, variances
        yield "interval", end, end.T, 1e-6, None
        for i, j in {(k % p, (k * k + 1) % p) for k in range(6)}:
            if (
                i == j
                or (rest := scale[j, j] - scale[i, j] ** 2 / scale[i, i]) < 1e-3 * scale[j, j]
            ):
                continue
            slopes = end[i, j] * scipy.stats.chi2.ppf(chances, shape) - scale[i, j]
            spread = math.sqrt(rest * scale[i, i] / (shape + 1))
            below = scipy.stats.t.cdf(slopes / spread, shape + 1).mean()
            yield "interval", below, chance, 1e-3, 1


@audits("Jeffreys", "ZeroMeanWishart", "NormalWishart")
def _conjugate(audit: Audit) -> None:
    sample, model, fit = audit.sample, audit.model, audit.fit
    n, p, rows = sample.size, sample.p, sample.freedom
    scatter, has_mean = n * sample.covariance, sample.raw is not None and sample.known_mean is None
    mean, count = (sample.mean, float(n)) if has_mean else (None, None)
    evidence: Any = None
    df, scale = rows * 1.0, scatter
    if "Jeffreys" not in kinds_of(model):
        own = model.scale is None and model.standardize
        prior = np.diag(sample.scale**2) if own else settings.scale(model.scale, sample.names)
        prior_df, evidence, mean, count = model.df or p + 2, 0.0, None, None
        if hasattr(model, "prior_count"):
            centre = sample.mean if model.prior_mean is None else np.zeros(p) + model.prior_mean
            rows, count, gap = n, model.prior_count + n, sample.mean - centre
            scatter = scatter + n * model.prior_count / count * np.outer(gap, gap)
            mean = (model.prior_count * centre + n * sample.mean) / count if has_mean else None
            evidence = p / 2 * math.log(model.prior_count / count)
        df, scale = prior_df + rows * 1.0, prior + scatter
        for sign, freedom, matrix in ((1, df, scale), (-1, prior_df, prior)):
            constant = (
                scipy.special.multigammaln(freedom / 2, p)
                - freedom / 2 * np.linalg.slogdet(matrix)[1]
            )
            evidence += sign * constant
        evidence -= rows * p / 2 * math.log(math.pi)
    tol = accuracy(scale)
    audit.expect("df", df)
    audit.expect("scale", scale)
    audit.expect("law", scale, found=fit.law.scale_matrix)
    audit.expect("count", count)
    audit.expect("mean", mean, size=sample.scale + np.abs(sample.mean))
    from_data = getattr(model, "scale", 1) is None and model.standardize
    if from_data or getattr(model, "prior_mean", 0) is None:
        evidence = None
    audit.expect("log_evidence", evidence, tol, df * p + abs(evidence or 0))
    audit.expect("expected_precision", df * inverted(scale), tol)
    from_covariance(audit, audit.expect("covariance", scale / (df - p - 1)))
    audit_entry_interval(audit, df, scale, 0.95, ends := fit.interval())
    audit_entry_interval(audit, df, scale, 0.5, fit.interval(level=0.5))
    for name, end in zip(("lower", "upper"), ends, strict=True):
        audit.expect("tables", end, 0, found=fit.tables()[f"covariance_{name}_95"].to_numpy())
    if mean is not None and count is not None:
        law = scipy.stats.t(df - p + 1, mean, np.sqrt(np.diag(scale) / count / (df - p + 1)))
        size = sample.scale + np.abs(mean)
        audit.expect(
            "interval",
            np.array(law.interval(0.8)),
            size=size,
            found=fit.interval("mean", level=0.8),
        )
        if p <= _MOST_DRAWN:
            # Given its covariance, a mean's squared distance is chi-squared with p df.
            covariances, means = fit.sample(_DRAWS, seed=1)
            gaps = (means - mean)[..., None]
            distance = count * np.mean(gaps.mT @ np.linalg.solve(covariances, gaps)) / p
            audit.expect("sample's mean", 1.0, 7, math.sqrt(2 / (_DRAWS * p)), distance)
