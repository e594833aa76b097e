"""Judging estimates of a sparse covariance."""

import numpy as np

from workbench.arrays import Matrix
from workbench.checking.causes import Cause, Defect
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, checks_for
from workbench.checking.difference import Difference
from workbench.data.base import Data
from workbench.methods.sparse_covariance.entrywise import EntrywiseEstimator
from workbench.methods.sparse_covariance.likelihood import PenalizedCovariance
from workbench.methods.sparse_covariance.result import SparseCovarianceFit
from workbench.referee.penalized_covariance import Objective, objective_of
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of

# However flat the objective, answers further apart than this many times `tol` do not agree.
_LARGEST_MOVEMENT = 1e3
_OBJECTIVE_ROUNDING = 1e-9
_WORSE_POINT = Defect(
    "worse-stationary-point",
    "R stopped at a worse stationary point of this nonconvex objective",
    "Both answers meet the stationarity conditions, and R's objective is the higher.",
)


@checks_for(EntrywiseEstimator)
class EntrywiseCheck(Check[EntrywiseEstimator, SparseCovarianceFit]):
    def differences(
        self, ours: SparseCovarianceFit, theirs: SparseCovarianceFit
    ) -> list[Difference]:
        return [
            Difference.relative("estimate", ours.estimate, theirs.estimate, CLOSED_FORM_TOLERANCE),
            Difference.between("adjacency", ours.adjacency, theirs.adjacency, 0),
        ]


@checks_for(PenalizedCovariance)
class PenalizedCovarianceCheck(Check[PenalizedCovariance, SparseCovarianceFit]):
    def differences(
        self, ours: SparseCovarianceFit, theirs: SparseCovarianceFit
    ) -> list[Difference]:
        first, second = (self._scaled(fit, ours.data) for fit in (ours, theirs))
        movement = 0.0 * first
        if self.judge(ours, ours).passed:
            movement = self._objective(ours.data).movement(first, (first != 0) | (second != 0))
        tolerance = 2 * self.model.tol * np.minimum(movement, _LARGEST_MOVEMENT) + 1e-12
        return [Difference.between("estimate", first, second, tolerance)]

    def judge(self, fit: SparseCovarianceFit, ours: SparseCovarianceFit) -> Ruling:
        return self._objective(ours.data).judge(self._scaled(fit, ours.data), self.model.tol)

    def explain(self, ours: SparseCovarianceFit, theirs: SparseCovarianceFit) -> Cause | None:
        """A native answer with the higher objective is never explained."""
        ruling = self.judge(theirs, ours)
        if not ruling.passed:
            return self.stopped_early(ours, theirs)
        gain = ruling.measures["objective"] - self.judge(ours, ours).measures["objective"]
        if gain <= _OBJECTIVE_ROUNDING:
            return None
        return _WORSE_POINT.confirmed(
            f"both meet the stationarity conditions, and R's objective is higher by {gain:.3g}.",
        )

    def _objective(self, data: Data) -> Objective:
        return objective_of(self.model, self.model.penalty_on(data), sample_of(data))[0]

    def _scaled(self, fit: SparseCovarianceFit, data: Data) -> Matrix:
        return fit.estimate * objective_of(self.model, 0.0, sample_of(data))[1]
