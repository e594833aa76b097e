"""Optimality of a precision matrix for min tr(S K) - log det K + sum w_ij |K_ij|."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np
import scipy

from workbench.arrays import Array, Matrix
from workbench.referee import penalties, settings
from workbench.referee.audit import Audit, accuracy, audits, kinds_of
from workbench.referee.criteria import (
    gaussian_loss,
    gaussian_scoring,
    largest_product,
    penalty_units,
    saturated_deviance,
)
from workbench.referee.derived import audit_graph, from_precision, partial_correlations
from workbench.referee.independence import calibrated
from workbench.referee.ruling import Ruling
from workbench.referee.sample import Sample, inverted

CRITERION = "optimality residual"
_COLUMNS_AT_ONCE = 64


def kkt_residual(cov: Matrix, precision: Matrix, weights: Matrix) -> float:
    """Largest violation of the optimality conditions."""
    slack = np.linalg.inv(precision) - cov
    active = np.abs(slack - np.copysign(weights, precision))
    inactive = np.maximum(np.abs(slack) - weights, 0.0)
    return float(np.where(precision != 0, active, inactive).max())


def objective(cov: Matrix, precision: Matrix, weights: Matrix) -> float:
    used = precision != 0
    penalty = np.sum(weights[used] * np.abs(precision[used]))
    return float(np.sum(cov * precision) - np.linalg.slogdet(precision)[1] + penalty)


def judge_precision(cov: Matrix, precision: Matrix, weights: Matrix, tol: float) -> Ruling:
    """The residual is on the correlation scale, and the objective in the problem's own units."""
    units = np.sqrt(np.outer(np.diag(cov), np.diag(cov)))
    scaled = precision * units
    if not np.isfinite(scaled).all():
        return Ruling(CRITERION, np.inf, tol, remark="has entries that are not finite")
    if np.abs(scaled - scaled.T).max() > tol * np.abs(scaled).max():
        return Ruling(CRITERION, np.inf, tol, remark="is not symmetric")
    if (smallest := np.linalg.eigvalsh(scaled)[0]) <= 0:
        return Ruling(CRITERION, np.inf, tol, remark=f"has an eigenvalue of {smallest:.3g}")
    residual = kkt_residual(cov / units, scaled, weights / units)
    return Ruling(CRITERION, residual, tol, {"objective": objective(cov, precision, weights)})


def sensitivity(precision: Matrix) -> tuple[Matrix, float]:
    """How far a residual of 1 can move the precision's entries, and the covariance's.

    A result with residual r is the exact optimum for some S + E with |E| <= r. To first order
    that moves K by K E K when no entry is held at zero, so by r (|K| 1)(|K| 1)' at most. The
    covariance moves by E on the graph; off it, each entry is completed by regressions on the two
    nodes' neighbours, whose coefficients multiply the error.
    """
    movement = np.abs(precision).sum(axis=1)
    return np.outer(movement, movement), float((movement / np.diag(precision)).max() ** 2)


def lasso_weights(model: Any, penalty: Any, names: tuple[str, ...]) -> Matrix:
    """The graphical lasso's penalty on every entry, which is infinite at a forced zero."""
    weights = settings.matrix(penalty, names)
    if not getattr(model, "penalize_diagonal", False):
        np.fill_diagonal(weights, 0.0)
    return np.where(settings.graph(getattr(model, "zeros", None), names), np.inf, weights)


def judge_lasso(model: Any, penalty: Any, sample: Sample, precision: Matrix, tol: float) -> Ruling:
    """`precision` is in the input's units."""
    units, weights = (
        sample.units if model.standardize else 1.0,
        lasso_weights(model, penalty, sample.names),
    )
    return judge_precision(sample.covariance / units, precision * units, weights, tol)


def judge_sparse_lasso(model: Any, sample: Sample, precision: Any) -> Ruling:
    """`judge_lasso` for a sparse `precision` and one penalty, a block of columns at a time."""
    units = scipy.sparse.diags_array(sample.scale)
    standard, rows, worst = (units @ precision @ units).tocsc(), sample.standardized, 0.0
    unpivoted = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    factor = scipy.sparse.linalg.splu(standard, "MMD_AT_PLUS_A", **unpivoted)
    if factor.U.diagonal().min() <= 0 or abs(standard - standard.T).max() > 1e-12:
        return Ruling(CRITERION, np.inf, model.tol, remark="is not positive definite")
    for first in range(0, sample.p, _COLUMNS_AT_ONCE):
        some = slice(first, first + _COLUMNS_AT_ONCE)
        signs = np.sign(standard[:, some].toarray())
        identity = np.eye(sample.p, signs.shape[1], -first)
        # The small constant keeps entries that fade along the graph from the slow subnormal range.
        slack = factor.solve(identity + 1e-30) - rows.T @ rows[:, some] / len(rows)
        weights = model.penalty * (1 - identity * (not model.penalize_diagonal))
        misses = np.abs(slack - weights * signs) - weights * (signs == 0)
        worst = float(np.maximum(worst, misses.max()))
    return Ruling(CRITERION, worst, model.tol)


def judge_known_graph(model: Any, sample: Sample, precision: Matrix, tol: float) -> Ruling:
    free = settings.graph(model.graph, sample.names) | np.eye(sample.p, dtype=bool)
    if precision[~free].any():
        return Ruling(CRITERION, np.inf, tol, remark="is not zero off the graph")
    weights = np.where(free, 0.0, np.inf)
    return judge_precision(sample.correlation, precision * sample.units, weights, tol)


def judge_shaped(
    model: Any, penalty: float, sample: Sample, precision: Matrix, lasso: Any, tol: float
) -> Ruling:
    """A stationary point is the optimum of the lasso that is weighted by its own slopes.

    `lasso` is the graphical lasso, which is the adaptive pilot where S has no inverse. The
    one-step estimator takes its slopes there.
    """
    units, off_diagonal = sample.units if model.standardize else 1.0, ~np.eye(sample.p, dtype=bool)
    cov, precision, pilot = sample.covariance / units, precision * units, None
    if model.shape == "adaptive" and sample.is_invertible:
        pilot = inverted(cov)
    elif model.shape == "adaptive" or (model.one_step and penalty):
        pilot = np.nan * cov if lasso is None else lasso * units
        if not (ruling := judge_precision(cov, pilot, penalty * off_diagonal, tol)).passed:
            return dataclasses.replace(ruling, remark="has a pilot that is not the lasso")
    form = model.shape, penalty, settings.concavity(model), pilot
    at = pilot if model.one_step and pilot is not None else precision
    slopes = np.where(off_diagonal, penalties.slope(at, *form), 0.0)
    if not (ruling := judge_precision(cov, precision, slopes, tol)).measures:
        return ruling
    loss = np.sum(cov * precision) - np.linalg.slogdet(precision)[1]
    cost = penalties.value(precision, *form)[off_diagonal].sum()
    return dataclasses.replace(ruling, measures={"objective": float(loss + cost)})


def precision_and_graph(audit: Audit, joined: Array | None = None) -> Matrix:
    from_precision(audit, precision := audit.solved("precision"))
    values = {"partial_correlation": partial_correlations(precision), "precision": precision}
    audit_graph(audit, "conditional", precision if joined is None else joined, **values)
    return np.asarray(precision)


@audits("GraphicalLasso", "MaxDet", "PenalizedPrecision")
def _penalized(audit: Audit) -> None:
    sample, penalty = audit.sample, audit.setting("penalty")
    is_number = isinstance(penalty, float)
    audit.expect("penalty", penalty if is_number else settings.matrix(penalty, sample.names))
    precision_and_graph(audit)
    largest = largest_product(sample, penalty_units(audit.model, sample))
    if getattr(audit.model, "shape", "") == "adaptive" and sample.is_invertible:
        largest = float(np.abs(np.triu(sample.correlation * inverted(sample.correlation), 1)).max())
    if cutoff := hasattr(audit.model, "cutoff") and audit.setting("cutoff"):
        optimum = audit.solved("uncut_precision")
        small = np.abs(optimum * sample.units) < audit.expect("cutoff", cutoff)
        audit.expect("precision", optimum * (~small | np.eye(sample.p, dtype=bool)))
    if hasattr(audit.fit, "pilot"):
        audit.solved("pilot")
    audit.scoring = gaussian_scoring(sample, "precision", largest)
    if not cutoff and "PenalizedPrecision" not in kinds_of(audit.model):
        bound = functools.partial(_least_lasso_deviance, sample, largest)
        audit.scoring = audit.scoring._replace(least_deviance=bound)


def _least_lasso_deviance(sample: Sample, largest: float, penalty: float) -> float:
    """A bound that also holds where the correlations are singular.

    The fitted covariance has the largest determinant of those within the penalty of the sample's,
    and the sample's own, with its correlations scaled down, is one of them.
    """
    kept = max(1 - penalty / largest, 0.0) if largest else 0.0
    feasible = kept * sample.correlation + (1 - kept) * np.eye(sample.p)
    return max(sample.size * float(np.linalg.slogdet(feasible)[1]), saturated_deviance(sample))


@audits("KnownGraph")
def _known(audit: Audit) -> None:
    sample, fit = audit.sample, audit.fit
    graph = audit.expect("given", settings.graph(audit.model.graph, sample.names))
    precision, n, p = precision_and_graph(audit, graph), sample.size, sample.p
    missing = audit.expect("degrees_of_freedom", int(np.triu(~graph, 1).sum()))
    loss, rounding = gaussian_loss(fit, sample, sample.correlation), accuracy(precision)
    constant = p * math.log(2 * math.pi) + np.log(sample.scale**2).sum()
    audit.expect(
        "log_likelihood",
        -n / 2 * (constant + loss) if n else None,
        rounding,
        n * (p + abs(constant)),
    )
    chosen_here = audit.model.graph.chosen_on == fit.data.fingerprint
    audit.expect("chosen_on_these_data", chosen_here)
    if not (n and sample.is_invertible):
        for name in ("deviance", "p_value"):
            audit.leave(name, "there is no test without n and an invertible covariance")
        return
    deviance = max(n * (loss - p - np.linalg.slogdet(sample.correlation)[1]), 0.0)
    audit.expect("deviance", deviance, accuracy(sample.correlation), n * p)
    tail = scipy.stats.chi2(max(missing, 1)).sf
    plain = sample.is_plain or (sample.raw is None and fit.data.repair is None)
    testable = missing and plain and not chosen_here and sample.freedom >= p
    statistic = testable and calibrated(graph, sample, fit.deviance / n, heavy=True, moments=True)
    audit.expect("p_value", tail(statistic) if testable else None, 1e-5)
