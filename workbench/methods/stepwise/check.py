"""Judging the stepwise search, whose end depends on the steps that it takes."""

import numpy as np

from workbench.arrays import Mask
from workbench.checking.causes import Cause
from workbench.checking.check import checks_for
from workbench.checking.difference import Difference
from workbench.methods.graphical_lasso.check import PrecisionCheck
from workbench.methods.stepwise.model import StepwiseGraph
from workbench.methods.stepwise.result import StepwiseFit
from workbench.r.packages.qgraph.search_defects import OTHER_MINIMUM
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of
from workbench.referee.stepwise import Graphs, judge_stepwise


@checks_for(StepwiseGraph)
class StepwiseCheck(PrecisionCheck[StepwiseGraph, StepwiseFit]):
    def differences(self, ours: StepwiseFit, theirs: StepwiseFit) -> list[Difference]:
        return [
            *super().differences(ours, theirs),
            Difference.between("graph", ours.adjacency, theirs.adjacency, 0),
            Difference.between("starting graph", ours.start, theirs.start, 0),
            Difference.relative("criterion", ours.criterion, theirs.criterion, self.model.tol),
        ]

    def judge(self, fit: StepwiseFit, ours: StepwiseFit) -> Ruling:
        return judge_stepwise(self.model, sample_of(ours.data), fit, self.tol_of(fit))

    def explain(self, ours: StepwiseFit, theirs: StepwiseFit) -> Cause | None:
        if not np.array_equal(ours.start, theirs.start):
            return None
        if np.array_equal(ours.adjacency, theirs.adjacency):
            return self.stopped_early(ours, theirs)
        return other_minimum(ours, theirs.adjacency)


def other_minimum(ours: StepwiseFit, theirs: Mask) -> Cause | None:
    """The cause, if R's graph is a local minimum too, and qgraph accepts the native one as such."""
    model = ours.model
    assert isinstance(model, StepwiseGraph)
    graphs = Graphs.of(model, sample_of(ours.data))
    # qgraph scores its start on (n - 1) / n times the matrix, and so can miss a gain this small.
    if not model.stepwise or graphs.gain_from(theirs) > 2 * ours.data.p / graphs.n:
        return None
    if not np.array_equal(model.by_qgraph(ours.data, ours.adjacency).adjacency, ours.adjacency):
        return None
    gap = graphs.fitted(theirs)[0] - graphs.fitted(ours.adjacency)[0]
    return OTHER_MINIMUM.confirmed(
        "no one edge improves either graph, and started at the native one qgraph stays there. "
        f"The native criterion is {'lower' if gap > 0 else 'higher'} by {abs(gap):.3g}, and "
        "lower is better."
    )
