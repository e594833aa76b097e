"""Stationarity of log det X + tr(X^-1 S) + a penalty, and how far it pins X down."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Mask, Matrix
from workbench.referee import penalties
from workbench.referee.ruling import Ruling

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
