"""Stationarity of log det X + tr(X^-1 S) + a penalty, and how far it pins X down."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.arrays import Mask, Matrix, Vector
from workbench.referee import penalties, settings
from workbench.referee.audit import ROUNDING, Audit, Scoring, audits, kinds_of
from workbench.referee.criteria import gaussian_scoring
from workbench.referee.derived import audit_graph, from_covariance
from workbench.referee.ruling import Ruling
from workbench.referee.sample import Sample, unit_diagonal

_CRITERION = "stationarity residual"
_MOST_EXACT_ENTRIES = 2500
_NUDGE = 1e-7


@dataclass(frozen=True, slots=True)
class Objective:
    """Matrices are on the scale where `cov` has a unit diagonal; `units` restores the penalty's."""

    cov: Matrix
    units: Matrix
    shape: str
    penalty: float
    concavity: float | None
    multiplier: float
    forced: Mask

    def slopes(self, x: Matrix) -> Matrix:
        slope = penalties.slope(x * self.units, self.shape, self.penalty, self.concavity)
        return np.asarray(self.multiplier * self.units * slope * (1 - np.eye(len(x))))

    def value(self, x: Matrix) -> float:
        each = penalties.value(x * self.units, self.shape, self.penalty, self.concavity)
        fit = np.linalg.slogdet(x)[1] + np.trace(np.linalg.solve(x, self.cov))
        return float(fit + self.multiplier * 2 * np.triu(each, 1).sum())

    def judge(self, x: Matrix, tol: float) -> Ruling:
        if not np.isfinite(x).all() or np.abs(x - x.T).max() > 1e-10:
            return Ruling(_CRITERION, np.inf, tol, remark="is not a finite symmetric matrix")
        smallest = np.linalg.eigvalsh(x)[0]
        if smallest <= 0:
            return Ruling(_CRITERION, np.inf, tol, remark="is not positive definite")
        if x[self.forced].any():
            return Ruling(_CRITERION, np.inf, tol, remark="does not keep the forced zeros")
        gradient = np.linalg.solve(x, np.linalg.solve(x, x - self.cov).T)
        slopes = self.slopes(x)
        violation = np.where(
            x != 0, np.abs(gradient + slopes * np.sign(x)), np.maximum(np.abs(gradient) - slopes, 0)
        )
        rounding = len(x) * np.finfo(float).eps / smallest**2
        error = float(violation[~self.forced].max())
        return Ruling(_CRITERION, error, tol + rounding, {"objective": self.value(x)})

    def movement(self, x: Matrix, free: Mask) -> Matrix:
        """To first order, how far each entry can move for each unit of residual in `free`."""
        i, j = np.nonzero(np.triu(free))
        if len(i) > _MOST_EXACT_ENTRIES:
            # The inverse of the expected Hessian is X kron X.
            sums = np.abs(x).sum(axis=0)
            return np.outer(sums, sums)
        k = np.linalg.inv(x)
        m = k @ self.cov @ k - k / 2
        jacobian = sum(
            a[np.ix_(i, i)] * b[np.ix_(j, j)] + a[np.ix_(i, j)] * b[np.ix_(j, i)]
            for a, b in ((k, m), (m, k))
        ) / (1 + (i == j))
        bend = (self.slopes(np.abs(x) + _NUDGE) - self.slopes(x)) / _NUDGE
        movement = np.zeros_like(x)
        inverse = np.linalg.pinv(jacobian + np.diag(bend[i, j]))
        movement[i, j] = movement[j, i] = np.abs(inverse).sum(axis=1)
        return movement


def objective_of(model: Any, penalty: float, sample: Sample) -> tuple[Objective, Matrix]:
    """The problem, and the factors that take an estimate from the input's units to its scale."""
    units = sample.units if model.standardize else 1.0
    cov = sample.covariance / units + model.ridge * np.eye(sample.p)
    sizes, forced = (
        np.sqrt(np.outer(np.diag(cov), np.diag(cov))),
        settings.graph(model.zeros, sample.names),
    )
    form = model.shape, penalty, settings.concavity(model), model.multiplier
    return Objective(cov / sizes, sizes, *form, forced), 1 / (units * sizes)


def _sparse_estimate(audit: Audit, estimate: Matrix) -> None:
    values = np.linalg.eigvalsh(correlation := unit_diagonal(estimate))
    audit.expect(
        "smallest_eigenvalue", np.linalg.eigvalsh(estimate)[0], size=np.abs(estimate).max()
    )
    # Between these two, an eigenvalue may count as rounding or not.
    indefinite = values[0] < -1e-7 or (values[0] < -1e-9 and audit.fit.is_indefinite)
    if audit.expect("is_indefinite", bool(indefinite)):
        for name in ("covariance", "correlation", "precision", "partial_correlation"):
            audit.leave(name, "an indefinite estimate has none")
    else:
        from_covariance(audit, audit.expect("covariance", estimate))
    audit_graph(audit, "marginal", estimate, 1e-6, correlation=correlation, estimate=estimate)


@audits("PenalizedCovariance")
def _likelihood(audit: Audit) -> None:
    audit.expect("penalty", audit.setting("penalty"))
    _sparse_estimate(audit, audit.solved("estimate"))
    audit.scoring = gaussian_scoring(audit.sample, "estimate", None)


@audits("Banding", "Tapering", "Thresholding", "PenalizedLeastSquares")
def _entrywise(audit: Audit) -> None:
    sample, model, by_lag = audit.sample, audit.model, hasattr(audit.model, "bandwidth")
    name = "bandwidth" if by_lag else "penalty"
    units = sample.units if model.standardize else 1.0
    cov = sample.covariance / units
    if audit.setting(name) is None:
        _sparse_estimate(audit, audit.solved("estimate"))
        return
    due = _treated(model, cov, value := audit.setting(name))
    if audit.fit.provenance.backend == "native":
        audit.expect(name, value)
    # An entry that lies on a threshold may fall on either side by rounding.
    tipped = by_lag or (_treated(model, cov, value * (1 - 1e-13)) != 0) != (
        _treated(model, cov, value * (1 + 1e-13)) != 0
    )
    if not by_lag:
        due = np.where(tipped, audit.fit.estimate / units, due)
    if (floor := audit.setting("floor")) is not None:
        smallest = np.linalg.eigvalsh(due)[0]
        if model.floor is None:
            audit.expect("chosen floor", 0.01 * np.diag(cov).min() * (smallest < 0), found=floor)
        due = due + max(floor - smallest, 0) * np.eye(sample.p)
    audit.expect(
        "estimate", due * units, ROUNDING + 1e-15 * np.diag(due).max() / np.diag(due).min()
    )
    audit.expect("adjacency", (due != 0) & ~np.eye(sample.p, dtype=bool))
    _sparse_estimate(audit, audit.fit.estimate)

    def split_loss(value: float, training: Matrix, test: Matrix) -> float:
        parts = (
            rows - rows.mean(axis=0) * (sample.known_mean is None) for rows in (training, test)
        )
        fitted, held_out = (rows.T @ rows / len(rows) for rows in parts)
        if by_lag:
            return float(np.abs(_treated(model, fitted, value) - held_out).sum(axis=0).max())
        # A threshold falls with the root of the sample size.
        larger = value * math.sqrt((len(training) + len(test)) / len(training))
        return float(np.sum((_treated(model, fitted, larger) - held_out) ** 2))

    grid = _default_grid(model, cov, getattr(model, name)) if audit.fit.tuning else None
    audit.scoring = Scoring(
        split_loss=split_loss, grid=grid, training_share=1 / 3 if by_lag else None
    )


def _default_grid(model: Any, cov: Matrix, rule: Any) -> Vector:
    if hasattr(model, "bandwidth"):
        tapers = "Tapering" in kinds_of(model)
        widths, widest = [int(tapers)], (len(cov) - 1) * (1 + tapers)
        while widths[-1] < widest:
            widths.append(min(widest, widths[-1] + max(1, widths[-1] // 15)))
        return np.array(widths, float)
    # The largest entry that a penalty of one sets to zero.
    low, high = 0.0, 1e3
    for _ in range(70):
        middle = (low + high) / 2
        kept = _treated(model, np.full((2, 2), middle), 1.0)[0, 1] != 0
        low, high = (low, middle) if kept else (middle, high)
    top = np.abs(np.triu(cov, 1)).max() / high or 1.0
    return np.append(top * rule.grid_ratio ** np.linspace(0, 1, rule.grid_size), 0.0)


def _treated(model: Any, cov: Matrix, value: float) -> Any:
    kind, lag = kinds_of(model), np.abs(np.arange(len(cov)) - np.arange(len(cov))[:, None])
    if "Banding" in kind:
        return np.where(lag <= value, cov, 0.0)
    if "Tapering" in kind:
        return cov * np.clip(2 * (value - lag) / value, 0, 1)
    size = np.abs(cov)
    if "Thresholding" in kind:
        kept = np.where(size > value, size - value * model.soft, 0.0)
    else:
        kept = _least_squares(model, size, value) if value else size
    return np.where(lag == 0, cov, np.sign(cov) * kept)


def _least_squares(model: Any, size: Matrix, penalty: float) -> Any:
    """The objective is quadratic between the penalty's knots, so few points can be least."""
    form, weight = (model.shape, penalty, settings.concavity(model)), model.multiplier
    knots, candidates = [0.0, penalty, penalty * (form[2] or 2), np.inf], [np.zeros_like(size)]
    for low, high in itertools.pairwise(knots):
        at = low + (min(high, 2 * low + penalty) - low) * np.array([0.25, 0.75])
        slopes = penalties.slope(at, *form)
        bend = (slopes[1] - slopes[0]) / (at[1] - at[0])
        with np.errstate(all="ignore"):
            flat = (2 * size - weight * (slopes[0] - bend * at[0])) / (2 + weight * bend)
        candidates += [np.clip(np.nan_to_num(flat), low, high), np.full_like(size, low)]
    costs = [x * (x - 2 * size) + weight * penalties.value(x, *form) for x in candidates]
    return np.take_along_axis(np.array(candidates), np.argmin(costs, axis=0)[None], 0)[0]
