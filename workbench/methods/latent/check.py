"""Judging the latent-variable graphical lasso."""

from typing import cast

from workbench.arrays import diagonal_units
from workbench.checking.causes import Cause
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, checks_for
from workbench.checking.difference import Difference
from workbench.checking.rounding import widest_tolerance
from workbench.core.graph_fit import PrecisionFit
from workbench.methods.graphical_lasso.check import precision_differences
from workbench.methods.latent.model import LatentGraphicalLasso
from workbench.methods.latent.result import LatentFit
from workbench.referee.latent import judge_latent
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of


@checks_for(LatentGraphicalLasso)
class LatentCheck(Check[LatentGraphicalLasso, LatentFit]):
    def differences(self, ours: LatentFit, theirs: LatentFit) -> list[Difference]:
        """The likelihood pins down A - L. Only the penalties split it, and so less tightly."""
        tol = (self.tol_of(ours) + self.tol_of(theirs)) / 2
        whole = {"precision": theirs.precision, "covariance": theirs.covariance}
        allowed = widest_tolerance(tol) * diagonal_units(ours.sparse)
        both = ours.rank_penalty, theirs.rank_penalty
        return [
            *precision_differences(cast(PrecisionFit, ours), tol, **whole),
            Difference.between("sparse", ours.sparse, theirs.sparse, allowed),
            Difference.between("low_rank", ours.low_rank, theirs.low_rank, allowed),
            Difference.relative("rank_penalty", *both, CLOSED_FORM_TOLERANCE),
        ]

    def judge(self, fit: LatentFit, ours: LatentFit) -> Ruling:
        parts = fit.sparse, fit.low_rank
        return judge_latent(self.model, sample_of(ours.data), *parts, self.tol_of(fit))

    def explain(self, ours: LatentFit, theirs: LatentFit) -> Cause | None:
        return self.stopped_early(ours, theirs)
