"""Judging penalised regressions, whose optimum need not be unique."""

import dataclasses
import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.checking.causes import Cause, Defect
from workbench.checking.check import Check, checks_for
from workbench.checking.difference import Difference
from workbench.data.base import Data
from workbench.methods.regression.model import PenalizedRegression
from workbench.methods.regression.result import RegressionFit
from workbench.referee.glasso import CRITERION
from workbench.referee.regression import Regressions, regressions_of
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of

NOT_UNIQUE = Defect(
    "optimum-not-unique",
    "the optimum is not unique",
    "Both answers pass the referee, and they have the same fitted values.",
)
_START_NOT_UNIQUE = Defect(
    "start-not-unique",
    "the lasso that starts the fit is not unique",
    "Started from the native lasso, R reaches the native fit.",
)


class RegressionsCheck(Check[Any, Any], ABC):
    """Coefficients are standardised, with a row for each response."""

    @abstractmethod
    def values(self, fit: Any) -> Matrix: ...

    @abstractmethod
    def pilot(self, fit: Any) -> Matrix | None: ...

    @abstractmethod
    def flaw(self, fit: Any, shares: Vector) -> str:
        """What in `fit` does not follow from its coefficients and their residual `shares`."""

    def differences(self, ours: Any, theirs: Any) -> list[Difference]:
        return [self._difference(ours, theirs, self.values(theirs))]

    def judge(self, fit: Any, ours: Any) -> Ruling:
        problem, tol = self.problem(ours.data), self.tol_of(fit)
        if problem.shape == "adaptive" and problem.pilot is None:
            pilot = self.pilot(ours if self.pilot(fit) is None else fit)
            pilot = self.pilot(self.model.fit(ours.data)) if pilot is None else pilot
            if pilot is None:
                return Ruling(CRITERION, np.inf, tol, remark="has no lasso for its pilot")
            lasso = dataclasses.replace(problem, shape="lasso").judge(pilot / problem.units, tol)
            if not lasso.passed:
                return dataclasses.replace(lasso, remark="has a pilot that is not the lasso")
            problem = dataclasses.replace(problem, pilot=pilot / problem.units)
        coefficients = self.values(fit) / problem.units
        ruling = problem.judge(coefficients, tol)
        shares = problem.variances(coefficients) / np.diag(problem.cov)[problem.responses]
        if ruling.passed and (flaw := self.flaw(fit, shares)):
            return dataclasses.replace(ruling, error=np.inf, remark=flaw)
        return ruling

    def explain(self, ours: Any, theirs: Any) -> Cause | None:
        if self.equivalent(ours, theirs):
            return NOT_UNIQUE.confirmed(
                "the selected predictors are linearly dependent; both answers pass the referee, "
                "and they differ only in ways that change no fitted value.",
            )
        if theirs.provenance.backend == "huge":
            return None
        return self._other_start(ours, theirs) or self.stopped_early(ours, theirs)

    def _other_start(self, ours: Any, theirs: Any) -> Cause | None:
        if self.model.shaping.shape == "lasso" or not self.judge(theirs, ours).passed:
            return None
        lasso = dataclasses.replace(self.model, shape="lasso", concavity=None, tol=1e-10)
        first, other = lasso.fit(ours.data), lasso.by_glmnet(ours.data)
        check = type(self)(lasso)
        if check.matches(first, other) or not check.equivalent(first, other):
            return None
        if not self.equivalent(ours, self.model.by_glmnet(ours.data, self.values(first))):
            return None
        return _START_NOT_UNIQUE.confirmed(
            "the predictors are linearly dependent, and R starts from another optimum with the "
            "same fitted values; started from the native one, it reaches the same fit.",
        )

    def equivalent(self, ours: Any, other: Any) -> bool:
        """Whether `other` passes, and matches but for what changes no fitted value."""
        if not self.judge(other, ours).passed:
            return False
        problem = self.problem(ours.data)
        working = (self.values(fit) / problem.units for fit in (ours, other))
        moved = problem.without_flat_part(*working) * problem.units
        return self._difference(ours, other, moved).within

    def _difference(self, ours: Any, theirs: Any, values: Matrix) -> Difference:
        problem, own = self.problem(ours.data), self.values(ours)
        tol = self.model.tol + self.tol_of(theirs)
        movement = problem.sensitivity(own / problem.units, self.values(theirs) / problem.units)
        # The bound is of first order, so it says nothing about a large move.
        allowed = np.clip(tol * movement, 1e-12, math.sqrt(tol))
        return Difference.between("coefficients", own, values, allowed)

    def problem(self, data: Data) -> Regressions:
        return regressions_of(self.model, self.model.penalty, sample_of(data))


@checks_for(PenalizedRegression)
class RegressionCheck(RegressionsCheck):
    def values(self, fit: RegressionFit) -> Matrix:
        return fit.values[None]

    def pilot(self, fit: RegressionFit) -> Matrix | None:
        return None if fit.pilot is None else fit.pilot[None]

    def flaw(self, fit: RegressionFit, shares: Vector) -> str:
        if fit.position != self.model.position_in(fit.data):
            return "has another response"
        right = abs(fit.residual_share - shares[0]) <= self.tol_of(fit)
        return "" if right else "misstates its residual variance"
