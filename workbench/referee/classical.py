"""The equations that the modified Cholesky lasso and a known graph's estimate must satisfy."""

from typing import Any

import numpy as np
import scipy

from workbench.arrays import Mask, Matrix, Vector
from workbench.referee.audit import Audit, Scoring, accuracy, audits
from workbench.referee.criteria import (
    gaussian_loss,
    gaussian_scoring,
    largest_product,
    penalty_units,
)
from workbench.referee.derived import partial_correlations
from workbench.referee.ruling import Ruling
from workbench.referee.sample import Sample, unit_diagonal


def judge_regressions(
    correlation: Matrix, coefficients: Matrix, innovations: Vector, weights: Matrix, tol: float
) -> Ruling:
    """Each row's lasso optimality conditions, and its residual variance."""
    criterion = "optimality residual"
    if np.triu(coefficients).any():
        return Ruling(criterion, np.inf, tol, remark="regresses on later variables")
    pull = correlation - coefficients @ correlation
    active = np.abs(pull - np.copysign(weights, coefficients))
    violation = np.tril(np.where(coefficients != 0, active, np.abs(pull) - weights), -1)
    misfit = np.abs(np.diag(pull) - np.sum(pull * coefficients, axis=1) - innovations)
    return Ruling(criterion, float(np.max([violation.max(), misfit.max()])), tol)


def judge_completion(correlation: Matrix, fitted: Matrix, graph: Mask, tol: float) -> Ruling:
    """The estimate equals S on the graph and diagonal, with no partial covariance elsewhere."""
    criterion = "likelihood equations' residual"
    if not np.isfinite(fitted).all() or np.linalg.eigvalsh(fitted)[0] <= 0:
        return Ruling(criterion, np.inf, tol, remark="is not positive definite")
    residual, precision = fitted - correlation, np.linalg.inv(fitted)
    i, j = np.nonzero(~graph & ~np.eye(len(graph), dtype=bool))
    # The partial covariance: how far the entry is from the value that the rest imply.
    residual[i, j] = precision[i, j] / (precision[i, i] * precision[j, j] - precision[i, j] ** 2)
    return Ruling(criterion, float(np.abs(residual).max()), tol)


def cholesky_weights(model: Any, penalty: float, sample: Sample) -> Matrix:
    return penalty / (np.ones_like(sample.units) if model.standardize else sample.units)


def _on_predecessors(correlation: Matrix, bandwidth: int) -> Matrix:
    coefficients = np.zeros_like(correlation)
    for j in range(1, len(correlation)):
        near = slice(max(j - bandwidth, 0), j)
        coefficients[j, near] = np.linalg.solve(correlation[near, near], correlation[near, j])
    return coefficients


@audits("BandedCholesky", "LassoCholesky", "CholeskyDecomposition")
def _cholesky(audit: Audit) -> None:
    sample, model, fit, cov = audit.sample, audit.model, audit.fit, audit.sample.covariance
    if hasattr(model, "estimator"):
        audit.within("estimates", fit.estimates[0], sample, model.estimator)
        cov = fit.estimates[0].covariance
    scale, correlation = np.sqrt(np.diag(cov)), unit_diagonal(cov)
    ratios, tol = scale[:, None] / scale, accuracy(fit.covariance)
    if hasattr(model, "penalty"):
        audit.expect("penalty", audit.setting("penalty"))
        slopes = audit.solved("coefficients") / ratios
        audit.scoring = gaussian_scoring(
            sample, "coefficients", largest_product(sample, penalty_units(model, sample))
        )
    else:
        banded = hasattr(model, "bandwidth")
        width = audit.expect("bandwidth", audit.setting("bandwidth")) if banded else sample.p
        slopes = _on_predecessors(correlation, width)
        audit.expect("coefficients", slopes * ratios, tol, ratios * max(1, np.abs(slopes).max()))
        grid = np.arange(min(getattr(getattr(model, "bandwidth", 0), "grid_size", 0), sample.p))
        audit.scoring = Scoring(loss=gaussian_loss, grid=grid * 1.0)
    residuals = np.eye(sample.p) - slopes
    innovations = np.diag(residuals @ correlation @ residuals.T) * scale**2
    audit.expect("innovations", innovations, tol, innovations)
    whitener = (np.eye(sample.p) - fit.coefficients / ratios) * (scale / np.sqrt(fit.innovations))[
        :, None
    ]
    factor = (
        scipy.linalg.solve_triangular(whitener, np.diag(np.ones(sample.p)), lower=True)
        * scale[:, None]
    )
    audit.expect("factor", factor, tol, scale[:, None])
    precision = audit.expect("precision", whitener.T @ whitener / np.outer(scale, scale))
    audit.expect("partial_correlation", partial_correlations(precision))
    audit.expect(
        "correlation", unit_diagonal(audit.expect("covariance", factor @ factor.T, tol)), tol
    )
    count = fit.facts()["nonzero coefficients"]
    audit.expect("facts", int(np.count_nonzero(fit.coefficients)), found=count)
