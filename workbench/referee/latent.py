"""Optimality of a precision matrix that is split into a sparse part less a low-rank one."""

import math
from typing import Any

import numpy as np
import scipy

from workbench.arrays import Matrix
from workbench.referee.audit import Audit, Scoring, accuracy, audits
from workbench.referee.criteria import (
    chance_level,
    gaussian_loss,
    largest_product,
    penalty_units,
    saturated_deviance,
)
from workbench.referee.defaults import declare_defaults
from workbench.referee.derived import audit_graph, partial_correlations
from workbench.referee.glasso import CRITERION, judge_precision
from workbench.referee.ruling import Ruling
from workbench.referee.sample import Sample, inverted
from workbench.referee.searches import audit_later_grid

# An eigenvalue of L below this share of A is rounding.
_NEGLIGIBLE = 1e-10

declare_defaults(
    "LatentGraphicalLasso",
    penalty="Automatic(grid_size=12, grid_ratio=0.03)",
    rank_penalty="Automatic(grid_size=10, grid_ratio=0.02)",
)


def judge_latent(
    model: Any, sample: Sample, sparse: Matrix, low_rank: Matrix, tol: float
) -> Ruling:
    """With D = (A - L)^-1 - S: D is a subgradient of the lasso at A, and D + rank_penalty I is
    semidefinite and vanishes on L's range. All of it is measured on the correlation scale.
    """
    scale, correlation = penalty_units(model, sample), sample.correlation
    sparse, low_rank = sparse * sample.units, low_rank * sample.units
    for matrix in (sparse, sparse - low_rank):
        if (alone := judge_precision(correlation, matrix, 0 * correlation, tol)).remark:
            return alone
    shares, directions = scipy.linalg.eigh(low_rank, sparse)
    if shares[0] < -_NEGLIGIBLE:
        return Ruling(CRITERION, np.inf, tol, remark="has a low-rank part that is not semidefinite")
    weights = model.penalty * (1 - np.eye(sample.p)) / np.outer(scale, scale)
    slack = np.linalg.inv(sparse - low_rank) - correlation
    on_edges = np.abs(slack - np.copysign(weights, sparse))
    lasso = np.where(sparse != 0, on_edges, np.abs(slack) - weights).max()
    dual = slack + np.diag(traces := model.rank_penalty / scale**2)
    hidden = np.linalg.qr(sparse @ directions[:, shares > _NEGLIGIBLE])[0]
    # Scaling a large weight down keeps its rounding from passing for a negative eigenvalue.
    sizes = np.maximum(traces, 1)[:, None]
    indefinite = -np.linalg.eigvalsh(dual / np.sqrt(sizes * sizes.T))[0]
    residual = max(lasso, indefinite, np.abs(dual @ hidden / sizes).max(initial=0.0))
    loss = np.sum(correlation * (sparse - low_rank)) - np.linalg.slogdet(sparse - low_rank)[1]
    objective = loss + np.sum(weights * np.abs(sparse)) + traces @ np.diag(low_rank)
    return Ruling(CRITERION, float(residual), tol, {"objective": float(objective)})


def _rank(fit: Any, sample: Sample) -> int:
    shares = scipy.linalg.eigvalsh(fit.low_rank * sample.units, fit.sparse * sample.units)
    return int(np.sum(shares > _NEGLIGIBLE))


@audits("LatentGraphicalLasso")
def _latent(audit: Audit) -> None:
    sample, fit = audit.sample, audit.fit
    for name in ("penalty", "rank_penalty"):
        audit.expect(name, audit.setting(name))
    sparse = audit.solved("sparse")
    precision = audit.expect("precision", sparse - audit.solved("low_rank"))
    covariance = audit.expect("covariance", inverted(precision), rounding := accuracy(precision))
    partial = audit.expect("partial_correlation", partial_correlations(sparse))
    audit_graph(audit, "conditional", sparse, partial_correlation=partial, precision=sparse)

    rank, loadings = audit.expect("rank", _rank(fit, sample)), fit.loadings
    audit.expect("loadings", (sample.p, rank), found=loadings.shape)
    audit.expect("loadings", covariance, rounding, found=inverted(sparse) + loadings @ loadings.T)
    strengths = np.diag(products := loadings.T @ sparse @ loadings)
    audit.expect(
        "loadings", np.diag(np.sort(strengths)[::-1]), rounding, 1 + products.sum(), products
    )
    sums = (loadings / sample.scale[:, None]).sum(axis=0)
    audit.require("loadings", (sums > -1e-9).all(), "have a column whose sum is negative")
    audit.labels["loadings"] = sample.names, [f"hidden {k}" for k in range(1, rank + 1)]

    def parameters(other: Any) -> int:
        loadings = sum(range(sample.p, sample.p - _rank(other, sample), -1))
        return int(np.count_nonzero(np.triu(other.sparse, 1))) + loadings

    scale = penalty_units(audit.model, sample)
    top = float(np.linalg.eigvalsh(sample.correlation * np.outer(scale, scale))[-1])
    fixed = isinstance(audit.model.penalty, float)
    audit.scoring = Scoring(
        lambda other, whole: whole.size * gaussian_loss(other, whole, whole.correlation),
        parameters,
        2 * math.log(sample.p),
        gaussian_loss,
        top if fixed else largest_product(sample, scale),
        ceiling=lambda _: math.inf if fixed else chance_level(sample, scale),
        least_deviance=lambda _: saturated_deviance(sample),
        extends=False,
    )
    audit_later_grid(audit, "rank_penalty", top)
