"""Stationarity of regressions that minimise (half the residual variance) + sum P(|b_k|).

The square-root loss has the residual deviation in place of half the variance.
"""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.referee import penalties
from workbench.referee.glasso import CRITERION
from workbench.referee.ruling import Ruling

# A direction with less curvature than this is one in which the optimum is not unique.
_FLAT = 1e-9


@dataclass(frozen=True)
class Regressions:
    """Column `responses[i]` of `cov` on the others. Coefficients have a row for each response.

    All arguments and answers are in the objective's own units.
    """

    cov: Matrix
    responses: Indices
    shape: str
    penalty: float
    concavity: float | None = None
    pilot: Matrix | None = None
    square_root: bool = False

    @property
    def units(self) -> Matrix:
        """The factor from a coefficient to its standardised form."""
        deviations = np.sqrt(np.diag(self.cov))
        return deviations / deviations[self.responses, None]

    def least_squares(self) -> Matrix:
        correlation = self._correlation
        standardized = np.zeros((len(self.responses), len(self.cov)))
        for row, response in zip(standardized, self.responses, strict=True):
            others = np.arange(len(row)) != response
            row[others] = np.linalg.solve(
                correlation[np.ix_(others, others)], correlation[response, others]
            )
        return standardized / self.units

    def variances(self, coefficients: Matrix) -> Vector:
        errors = np.eye(len(self.cov))[self.responses] - coefficients
        variances: Vector = np.sum((errors @ self.cov) * errors, axis=1)
        return variances

    def judge(self, coefficients: Matrix, tol: float) -> Ruling:
        own = np.arange(len(self.responses)), self.responses
        if not np.isfinite(coefficients).all():
            return Ruling(CRITERION, np.inf, tol, remark="has coefficients that are not finite")
        if coefficients[own].any():
            return Ruling(CRITERION, np.inf, tol, remark="regresses a variable on itself")
        variances = self.variances(coefficients)
        loss = np.sqrt(variances) if self.square_root else variances / 2
        cost = penalties.value(coefficients, self.shape, self.penalty, self.concavity, self.pilot)
        worst = float(self.violations(coefficients).max())
        return Ruling(CRITERION, worst, tol, {"objective": float(loss.sum() + cost.sum())})

    def violations(self, coefficients: Matrix) -> Matrix:
        """How far each coefficient is from stationary, on the correlation scale."""
        pull, slopes = (
            self.cov[self.responses] - coefficients @ self.cov,
            self._slopes(coefficients),
        )
        if self.square_root:
            pull /= np.sqrt(self.variances(coefficients))[:, None]
        active = np.abs(pull - np.copysign(slopes, coefficients))
        violations = np.where(coefficients != 0, active, np.maximum(np.abs(pull) - slopes, 0.0))
        violations[np.arange(len(self.responses)), self.responses] = 0.0
        return np.asarray(violations / (self.units * np.diag(self.cov)[self.responses, None]))

    def sensitivity(self, coefficients: Matrix, other: Matrix) -> Matrix:
        """How far a residual of 1 can move each standardised coefficient, to first order.

        That is |inverse Hessian| 1 over the predictors that either answer uses. Flat directions
        are left out: a move along one is another optimum, not an error of accuracy.
        """
        correlation, units, variances = self._correlation, self.units, self.variances(coefficients)
        pulls = self.cov[self.responses] - coefficients @ self.cov
        bends = np.zeros_like(coefficients)
        if self.shape not in ("lasso", "adaptive") and self.penalty:
            step = 1e-6 * self.penalty
            rise = self._slopes(np.abs(coefficients) + step) - self._slopes(coefficients)
            bends = np.where(coefficients != 0, rise / step / np.diag(self.cov), 0.0)
        movement = np.zeros_like(units)
        for at in range(len(self.responses)):
            used = np.flatnonzero((coefficients[at] != 0) | (other[at] != 0))
            hessian = correlation[np.ix_(used, used)] + np.diag(bends[at, used])
            if self.square_root:
                hessian -= np.outer(pulls[at, used], pulls[at, used]) / variances[at]
                hessian /= np.sqrt(variances[at])
            values, vectors = np.linalg.eigh(hessian)
            curved = np.abs(values) > _FLAT
            inverse = (vectors[:, curved] / values[curved]) @ vectors[:, curved].T
            movement[at, used] = np.abs(inverse).sum(axis=1)
        return movement

    def without_flat_part(self, coefficients: Matrix, other: Matrix) -> Matrix:
        """`other`, moved towards `coefficients` in every way that changes no fitted value."""
        correlation, gaps = self._correlation, (coefficients - other) * self.units
        moves = np.zeros_like(gaps)
        for gap, move in zip(gaps, moves, strict=True):
            used = np.flatnonzero(gap)
            values, vectors = np.linalg.eigh(correlation[np.ix_(used, used)])
            flat = vectors[:, values <= _FLAT]
            move[used] = flat @ (flat.T @ gap[used])
        return other + moves / self.units

    @property
    def _correlation(self) -> Matrix:
        deviations = np.sqrt(np.diag(self.cov))
        correlation: Matrix = self.cov / np.outer(deviations, deviations)
        return correlation

    def _slopes(self, coefficients: Matrix) -> Matrix:
        return penalties.slope(coefficients, self.shape, self.penalty, self.concavity, self.pilot)
