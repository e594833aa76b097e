"""Judging the joint graphical lasso."""

from workbench.checking.causes import Cause
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, checks_for
from workbench.checking.difference import Difference
from workbench.methods.graphical_lasso.check import precision_differences
from workbench.methods.joint.model import JointGraphicalLasso
from workbench.methods.joint.result import JointFit
from workbench.referee.joint import judge_joint
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of


@checks_for(JointGraphicalLasso)
class JointCheck(Check[JointGraphicalLasso, JointFit]):
    def differences(self, ours: JointFit, theirs: JointFit) -> list[Difference]:
        # Through the joint penalty, each group's residual can move every group's fit.
        tol = (self.tol_of(ours) + self.tol_of(theirs)) / 2 * len(ours.fits)
        both = ours.similarity, theirs.similarity
        found = [Difference.relative("similarity", *both, CLOSED_FORM_TOLERANCE)]
        for (label, own), other in zip(ours.fits.items(), theirs.fits.values(), strict=True):
            names = f"precision in {label}", f"covariance in {label}"
            matrices = dict(zip(names, (other.precision, other.covariance), strict=True))
            found += precision_differences(own, tol, **matrices)
        return found

    def judge(self, fit: JointFit, ours: JointFit) -> Ruling:
        samples = [sample_of(sample) for sample in ours.data.samples.values()]
        return judge_joint(self.model, samples, fit.precisions, self.tol_of(fit))

    def explain(self, ours: JointFit, theirs: JointFit) -> Cause | None:
        return self.stopped_early(ours, theirs)
