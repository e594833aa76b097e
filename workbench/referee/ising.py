"""Optimality of each binary item's logistic lasso on the others."""

import math
from typing import Any

import numpy as np
import scipy

from workbench.arrays import Mask, Matrix, Vector
from workbench.referee.audit import Audit, audits
from workbench.referee.defaults import declare_defaults
from workbench.referee.derived import audit_graph
from workbench.referee.glasso import CRITERION
from workbench.referee.ruling import Ruling
from workbench.referee.sample import Sample

declare_defaults("Ising", gamma=0.25, rule="and")


def _items(sample: Sample) -> Matrix:
    assert sample.raw is not None
    return np.asarray(sample.raw > sample.raw.mean(axis=0), float)


def judge_ising(model: Any, sample: Sample, fit: Any, tol: float) -> Ruling:
    """The residual is in the slopes of the log-likelihood over n, on standardised predictors."""
    x, slopes = _items(sample), fit.coefficients
    if not all(np.isfinite(part).all() for part in (slopes, fit.thresholds, fit.penalties)):
        return Ruling(CRITERION, np.inf, tol, remark="has entries that are not finite")
    if np.diag(slopes).any():
        return Ruling(CRITERION, np.inf, tol, remark="regresses an item on itself")
    (n, p), logits = x.shape, fit.thresholds + x @ slopes.T
    misfit = x - scipy.special.expit(logits)
    pull, limits = misfit.T @ scipy.stats.zscore(x) / n, fit.penalties[:, None]
    excess = np.where(slopes != 0, np.abs(pull - limits * np.sign(slopes)), np.abs(pull) - limits)
    np.fill_diagonal(excess, np.abs(misfit.mean(axis=0)))
    deviances = 2 * np.sum(np.logaddexp(0, logits) - x * logits, axis=0)
    if model.penalty is not None:
        objective = deviances / (2 * n) + model.penalty * np.abs(slopes) @ x.std(axis=0)
        measures = {"objective": float(objective.sum())}
        flaw = "is at another penalty" * bool((fit.penalties != model.penalty).any())
    else:
        price = math.log(n) + 2 * model.gamma * math.log(max(p - 1, 1))
        criteria = deviances + price * np.count_nonzero(slopes, axis=1)
        measures, flaw = {"EBIC": float(criteria.sum())}, _wrong_choice(x, fit.penalties, criteria)
    return Ruling(CRITERION, np.inf if flaw else float(excess.max()), tol, measures, flaw)


def _wrong_choice(x: Matrix, penalties: Vector, criteria: Vector) -> str:
    """That no other point of the path is better is for glmnet's own search to show."""
    n, p = x.shape
    products = np.abs((x - x.mean(axis=0)).T @ scipy.stats.zscore(x) / n) * (1 - np.eye(p))
    grids = np.outer(products.max(axis=1), np.geomspace(1, 1e-4 if n >= p - 1 else 1e-2, 100))
    if not np.isclose(grids, penalties[:, None], 1e-8, 1e-12).any(axis=1).all():
        return "has a penalty that is not on its item's path"
    empty = 2 * n * scipy.stats.bernoulli.entropy(x.mean(axis=0))
    return "has a regression whose EBIC is above the empty one's" * bool(
        (criteria > empty * (1 + 1e-9)).any()
    )


def sensitivity(sample: Sample, fit: Any, others: Mask) -> Matrix:
    """How far a residual of 1 can move each slope, and on the diagonal each threshold.

    It is of first order, among the slopes that `fit` or `others` has.
    """
    x, movement = _items(sample), np.zeros((sample.p, sample.p))
    mean, scale = x.mean(axis=0), x.std(axis=0)
    chances = scipy.special.expit(fit.thresholds + x @ fit.coefficients.T)
    for item, chance in enumerate(chances.T):
        used = np.flatnonzero((fit.coefficients[item] != 0) | others[item])
        design = np.column_stack([np.ones(len(x)), ((x - mean) / scale)[:, used]])
        hessian = design.T * (chance * (1 - chance)) @ design / len(x)
        moved = np.abs(np.linalg.inv(hessian + 1e-14 * np.eye(len(hessian)))).sum(axis=1)
        movement[item, used] = moved[1:] / scale[used]
        movement[item, item] = moved[0] + movement[item] @ mean
    return movement


@audits("Ising")
def _ising(audit: Audit) -> None:
    slopes, rule = audit.solved("coefficients"), audit.expect("rule", audit.model.rule)
    audit.solved("thresholds")
    audit.solved("penalties")
    joined = np.sign(np.abs(slopes)) + np.sign(np.abs(slopes.T)) >= {"or": 1, "and": 2}[rule]
    weights = audit.expect("weights", joined * (slopes + slopes.T) / 2)
    audit_graph(audit, "conditional", joined, log_odds_ratio=weights)
