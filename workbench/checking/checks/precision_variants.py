"""Judging concave and adaptive likelihoods, the interior-point solver and the known-graph fit."""

import dataclasses

import numpy as np

from workbench.arrays import Matrix, support
from workbench.checking.check import Check, checks_for
from workbench.checking.checks.graphical_lasso import GraphicalLassoCheck, precision_differences
from workbench.checking.comparison import Cause
from workbench.checking.difference import Difference
from workbench.checking.penalized import PenalizedCheck
from workbench.models.graphs.known_graph import KnownGraph
from workbench.models.graphs.max_det import MaxDet
from workbench.models.graphs.penalized_precision import PenalizedPrecision
from workbench.models.shapes import concavity_in_use
from workbench.referee import penalties
from workbench.referee.glasso import judge_precision
from workbench.referee.ruling import Ruling
from workbench.results.graph_estimates import KnownGraphFit, ReweightedFit
from workbench.results.graphs import PrecisionFit


@checks_for(PenalizedPrecision)
class PenalizedPrecisionCheck(PenalizedCheck[PenalizedPrecision, ReweightedFit]):
    def differences(self, ours: ReweightedFit, theirs: ReweightedFit) -> list[Difference]:
        tol = (self.model.tol + self.tol_of(theirs)) / 2
        return precision_differences(ours, theirs, tol)

    def judge(self, fit: ReweightedFit, ours: ReweightedFit) -> Ruling:
        """A stationary point is the optimum of the lasso weighted by its own slopes."""
        model, data = self.model, ours.data
        units = np.outer(data.scale, data.scale)
        cov, stated = (data.correlation, units) if model.standardize else (data.covariance, 1.0)
        penalty, tol = model.penalty_on(data), self.tol_of(fit)
        pilot: Matrix | None = None
        off_diagonal = ~np.eye(data.p, dtype=bool)
        if model.has_plain_pilot(data):
            pilot = np.linalg.inv(data.correlation) / units * stated
        elif model.shape == "adaptive":
            lasso = model.fit(data).pilot if fit.pilot is None else fit.pilot
            assert lasso is not None
            pilot = lasso * stated
            if not (ruling := judge_precision(cov, pilot, penalty * off_diagonal, tol)).passed:
                return dataclasses.replace(ruling, remark="has a pilot that is not the lasso")
        precision = fit.precision * stated
        settings = model.shape, penalty, concavity_in_use(model.shape, model.concavity), pilot
        slopes = np.where(off_diagonal, penalties.slope(precision, *settings), 0.0)
        ruling = judge_precision(cov, precision, slopes, tol)
        if not ruling.measures:
            return ruling
        loss = np.sum(cov * precision) - np.linalg.slogdet(precision)[1]
        cost = penalties.value(precision, *settings)[off_diagonal].sum()
        return dataclasses.replace(ruling, measures={"objective": float(loss + cost)})

    def explain(self, ours: ReweightedFit, theirs: ReweightedFit) -> Cause | None:
        return self.stopped_early(ours, theirs)


@checks_for(MaxDet)
class MaxDetCheck(PenalizedCheck[MaxDet, PrecisionFit]):
    """It answers the graphical lasso's question, and is judged as that is."""

    def differences(self, ours: PrecisionFit, theirs: PrecisionFit) -> list[Difference]:
        return self._lasso.differences(ours, theirs)

    def judge(self, fit: PrecisionFit, ours: PrecisionFit) -> Ruling:
        return self._lasso.judge(fit, ours)

    def explain(self, ours: PrecisionFit, theirs: PrecisionFit) -> Cause | None:
        return self._lasso.explain(ours, theirs)

    @property
    def _lasso(self) -> GraphicalLassoCheck:
        check: GraphicalLassoCheck = GraphicalLassoCheck(self.model.by_descent)
        return check


@checks_for(KnownGraph)
class KnownGraphCheck(Check[KnownGraph, KnownGraphFit]):
    def differences(self, ours: KnownGraphFit, theirs: KnownGraphFit) -> list[Difference]:
        tol = (self.model.tol + self.tol_of(theirs)) / 2
        return precision_differences(ours, theirs, tol)

    def judge(self, fit: KnownGraphFit, ours: KnownGraphFit) -> Ruling:
        data = ours.data
        precision = fit.precision * np.outer(data.scale, data.scale)
        weights, tol = self.model.weights(data), self.tol_of(fit)
        ruling = judge_precision(data.correlation, precision, weights, tol)
        if precision[np.isinf(weights)].any():
            return dataclasses.replace(ruling, remark="is not zero off the graph")
        if not np.array_equal(fit.graph, support(np.isfinite(weights))):
            return dataclasses.replace(ruling, error=np.inf, remark="reports another graph")
        return ruling

    def explain(self, ours: KnownGraphFit, theirs: KnownGraphFit) -> Cause | None:
        return self.stopped_early(ours, theirs) if theirs.provenance.backend == "glasso" else None
