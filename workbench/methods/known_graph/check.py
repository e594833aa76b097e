"""Judging the maximum likelihood estimate on a known graph."""

import dataclasses

import numpy as np

from workbench.arrays import support
from workbench.checking.causes import Cause
from workbench.checking.check import checks_for
from workbench.methods.graphical_lasso.check import PrecisionCheck
from workbench.methods.known_graph.model import KnownGraph
from workbench.methods.known_graph.result import KnownGraphFit
from workbench.referee.glasso import judge_precision
from workbench.referee.ruling import Ruling


@checks_for(KnownGraph)
class KnownGraphCheck(PrecisionCheck[KnownGraph, KnownGraphFit]):
    def judge(self, fit: KnownGraphFit, ours: KnownGraphFit) -> Ruling:
        data = ours.data
        precision = fit.precision * data.units
        weights, tol = self.model.weights(data), self.tol_of(fit)
        ruling = judge_precision(data.correlation, precision, weights, tol)
        if precision[np.isinf(weights)].any():
            return dataclasses.replace(ruling, remark="is not zero off the graph")
        if not np.array_equal(fit.given, support(np.isfinite(weights))):
            return dataclasses.replace(ruling, error=np.inf, remark="reports another graph")
        return ruling

    def explain(self, ours: KnownGraphFit, theirs: KnownGraphFit) -> Cause | None:
        return self.stopped_early(ours, theirs) if theirs.provenance.backend == "glasso" else None
