"""Judging the maximum likelihood estimate on a known graph."""

import dataclasses

import numpy as np

from workbench.checking.causes import Cause
from workbench.checking.check import checks_for
from workbench.methods.graphical_lasso.check import PrecisionCheck
from workbench.methods.known_graph.model import KnownGraph
from workbench.methods.known_graph.result import KnownGraphFit
from workbench.referee.glasso import judge_known_graph
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of


@checks_for(KnownGraph)
class KnownGraphCheck(PrecisionCheck[KnownGraph, KnownGraphFit]):
    def judge(self, fit: KnownGraphFit, ours: KnownGraphFit) -> Ruling:
        sample = sample_of(ours.data)
        ruling = judge_known_graph(self.model, sample, fit.precision, self.tol_of(fit))
        if not np.array_equal(fit.given, ours.given):
            return dataclasses.replace(ruling, error=np.inf, remark="reports another graph")
        return ruling

    def explain(self, ours: KnownGraphFit, theirs: KnownGraphFit) -> Cause | None:
        return self.stopped_early(ours, theirs) if theirs.provenance.backend == "glasso" else None
