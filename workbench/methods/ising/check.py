"""Judging the logistic regressions behind an Ising model."""

import numpy as np

from workbench.checking.causes import Cause
from workbench.checking.check import Check, checks_for
from workbench.checking.curves import GRID_TOLERANCE
from workbench.checking.difference import Difference
from workbench.checking.rounding import widest_tolerance
from workbench.methods.ising.model import Ising
from workbench.methods.ising.result import IsingFit
from workbench.referee.ising import judge_ising, sensitivity
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of


@checks_for(Ising)
class IsingCheck(Check[Ising, IsingFit]):
    def differences(self, ours: IsingFit, theirs: IsingFit) -> list[Difference]:
        tol = (self.tol_of(ours) + self.tol_of(theirs)) / 2
        movement = sensitivity(sample_of(ours.data), ours, theirs.coefficients != 0)
        allowed = np.minimum(2 * tol * movement, widest_tolerance(tol))
        return [
            Difference.between(
                "penalties", ours.penalties, theirs.penalties, GRID_TOLERANCE * ours.penalties
            ),
            Difference.between("coefficients", ours.coefficients, theirs.coefficients, allowed),
            Difference.between("thresholds", ours.thresholds, theirs.thresholds, np.diag(allowed)),
            Difference.between("weights", ours.weights, theirs.weights, (allowed + allowed.T) / 2),
        ]

    def judge(self, fit: IsingFit, ours: IsingFit) -> Ruling:
        return judge_ising(self.model, sample_of(ours.data), fit, self.tol_of(fit))

    def explain(self, ours: IsingFit, theirs: IsingFit) -> Cause | None:
        return self.stopped_early(ours, theirs)
