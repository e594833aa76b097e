"""Judging estimates of a sparse covariance."""

import dataclasses

import numpy as np

from workbench.arrays import Matrix, to_correlation
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, checks_for
from workbench.checking.comparison import Cause
from workbench.checking.difference import Difference
from workbench.checking.penalized import PenalizedCheck
from workbench.data.base import Data
from workbench.models.covariance.entrywise import EntrywiseEstimator
from workbench.models.covariance.penalized_covariance import PenalizedCovariance
from workbench.models.shapes import concavity_in_use
from workbench.referee.penalized_covariance import Objective
from workbench.referee.ruling import Ruling
from workbench.results.sparse_covariance import SparseCovarianceFit

# However flat the objective, answers further apart than this many times `tol` do not agree.
_LARGEST_REACH = 1e3
_TIGHTER = 1e-3
_OBJECTIVE_ROUNDING = 1e-9


@checks_for(EntrywiseEstimator)
class EntrywiseCheck(Check[EntrywiseEstimator, SparseCovarianceFit]):
    def differences(
        self, ours: SparseCovarianceFit, theirs: SparseCovarianceFit
    ) -> list[Difference]:
        found = [
            Difference.relative("estimate", ours.estimate, theirs.estimate, CLOSED_FORM_TOLERANCE),
            Difference.between("adjacency", ours.adjacency, theirs.adjacency, 0),
        ]
        if ours.tuning is not None and theirs.tuning is not None:
            for name, first, second in (
                (self.model.setting_name, ours.tuning.penalty, theirs.tuning.penalty),
                ("tuning curve", ours.tuning.values, theirs.tuning.values),
            ):
                found.append(Difference.relative(name, first, second, CLOSED_FORM_TOLERANCE))
        return found


@checks_for(PenalizedCovariance)
class PenalizedCovarianceCheck(PenalizedCheck[PenalizedCovariance, SparseCovarianceFit]):
    def differences(
        self, ours: SparseCovarianceFit, theirs: SparseCovarianceFit
    ) -> list[Difference]:
        first, second = (self._scaled(fit, ours.data) for fit in (ours, theirs))
        reach = 0.0 * first
        if self.judge(ours, ours).passed:
            reach = self._objective(ours.data).reach(first, (first != 0) | (second != 0))
        tolerance = 2 * self.model.tol * np.minimum(reach, _LARGEST_REACH) + 1e-12
        return [Difference.between("estimate", first, second, tolerance)]

    def judge(self, fit: SparseCovarianceFit, ours: SparseCovarianceFit) -> Ruling:
        return self._objective(ours.data).judge(self._scaled(fit, ours.data), self.model.tol)

    def explain(self, ours: SparseCovarianceFit, theirs: SparseCovarianceFit) -> Cause | None:
        """A native answer with the higher objective is never explained."""
        ruling = self.judge(theirs, ours)
        if not ruling.passed:
            tighter = dataclasses.replace(self.model, tol=max(self.model.tol * _TIGHTER, 1e-14))
            if self.matches(ours, tighter.fit(ours.data, backend=theirs.provenance.backend)):
                return Cause("R stopped early", f"rerun with tol={tighter.tol:g}, it matches.")
            return None
        gain = ruling.measures["objective"] - self.judge(ours, ours).measures["objective"]
        if gain <= _OBJECTIVE_ROUNDING:
            return None
        return Cause(
            "R stopped at a worse stationary point of this nonconvex objective",
            f"both meet the stationarity conditions, and R's objective is higher by {gain:.3g}.",
        )

    def _objective(self, data: Data) -> Objective:
        model = self.model
        assert isinstance(model.penalty, float)
        cov = model.ridged_matrix(data)
        return Objective(
            to_correlation(cov),
            np.outer(*[np.sqrt(np.diag(cov))] * 2),
            model.shape,
            model.penalty,
            concavity_in_use(model.shape, model.concavity),
            model.multiplier,
            model.forced_zeros(data),
        )

    def _scaled(self, fit: SparseCovarianceFit, data: Data) -> Matrix:
        scale = self.model.stated_scale(data) * np.sqrt(np.diag(self.model.ridged_matrix(data)))
        return fit.estimate / np.outer(scale, scale)
