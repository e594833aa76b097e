"""Judging the penalised precision matrices, and the ways in which glasso and huge miss them."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from workbench.arrays import Matrix, diagonal_units
from workbench.checking.causes import Cause, Defect, stopped_early, tight_enough
from workbench.checking.check import Check, M, checks_for
from workbench.checking.difference import Difference
from workbench.checking.rounding import entry_tolerances
from workbench.core.graph_fit import PrecisionFit
from workbench.core.sparse import held
from workbench.data.observations import Observations
from workbench.data.tables import listed
from workbench.methods.graphical_lasso.concave import PenalizedPrecision, ReweightedFit
from workbench.methods.graphical_lasso.max_det import MaxDet
from workbench.methods.graphical_lasso.model import CutFit, GraphicalLasso
from workbench.methods.graphical_lasso.tracking import MOST_TRACKED
from workbench.r.packages.glasso import adapter as r_glasso
from workbench.r.packages.glasso.defects import UNITS
from workbench.r.packages.huge import adapter as huge_glasso
from workbench.r.packages.huge.defects import (
    DROPS_EDGE,
    MISSES_OPTIMUM,
    STOPS_EARLY,
    wrongly_isolated,
)
from workbench.referee.glasso import judge_lasso, judge_shaped, judge_sparse_lasso, sensitivity
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of
from workbench.runtime.memory import free_memory

_HUGE_REPEATS = 8
_MATRICES_IN_A_CHECK = 30
_EVEN_SCALES = 10
_NEAR_COPY = 0.9999
_ANOTHER_POINT = Defect(
    "another-stationary-point",
    "the two sides end at different stationary points of this nonconvex objective",
    "Both meet the stationarity conditions, and the native solver without momentum reaches R's.",
)


P = TypeVar("P", bound=PrecisionFit)


class PrecisionCheck(Check[M, P]):
    def differences(self, ours: P, theirs: P) -> list[Difference]:
        """On the correlation scale, between two optima that each have the residual asked for."""
        tol = (self.tol_of(ours) + self.tol_of(theirs)) / 2
        matrices = {name: getattr(theirs, name) for name in ("precision", "covariance")}
        return precision_differences(ours, tol, **matrices)


def precision_differences(ours: PrecisionFit, tol: float, **theirs: Matrix) -> list[Difference]:
    """`theirs` holds a precision, and perhaps then a covariance, under the names to report."""
    units, found = ours.data.units, []
    with np.errstate(all="ignore"):
        own = (ours.precision, units), (ours.covariance, 1 / units)
        movements: Sequence[Matrix | float] = sensitivity(ours.precision * units)
        parts = zip(theirs.items(), own, movements, strict=False)
        for (name, other), (matrix, factor), movement in parts:
            allowed = entry_tolerances(matrix * factor, movement, tol)
            found.append(Difference.between(name, matrix * factor, other * factor, allowed))
    return found


def _has_near_copies(correlation: Matrix) -> bool:
    """On such columns glasso can take hours to meet a tight threshold."""
    return bool(np.abs(np.triu(correlation, 1)).max() > _NEAR_COPY)


@checks_for(GraphicalLasso)
class GraphicalLassoCheck(PrecisionCheck[GraphicalLasso, PrecisionFit]):
    def judge(self, fit: PrecisionFit, ours: PrecisionFit) -> Ruling:
        penalty, sample = self.model.penalty, sample_of(ours.data)
        optimum = fit.uncut_precision if isinstance(fit, CutFit) else fit.precision
        return judge_lasso(self.model, penalty, sample, optimum, self.tol_of(fit))

    def differences(self, ours: PrecisionFit, theirs: PrecisionFit) -> list[Difference]:
        if not (isinstance(ours, CutFit) and isinstance(theirs, CutFit)):
            return super().differences(ours, theirs)
        # The residual bounds the optimum's inverse, and not that of what is left of it.
        optimum = ours.replaced(precision=ours.uncut_precision)
        cut, _ = super().differences(ours, theirs)
        return [cut, *precision_differences(optimum, self.model.tol, uncut=theirs.uncut_precision)]

    def judge_alone(self, ours: PrecisionFit) -> Ruling | None:
        data = ours.data
        if not (isinstance(data, Observations) and self.model.works_from_rows(data)):
            return None
        if 8 * _MATRICES_IN_A_CHECK * data.p**2 < free_memory():
            return None
        return judge_sparse_lasso(self.model, sample_of(data), held(ours, "precision"))

    def explain(self, ours: PrecisionFit, theirs: PrecisionFit) -> Cause | None:
        if theirs.provenance.backend == "huge":
            return self._explain_huge(ours, theirs)
        return self._explain_glasso(ours, theirs)

    def _explain_glasso(self, ours: PrecisionFit, theirs: PrecisionFit) -> Cause | None:
        model, data = self.model, ours.data
        asked, weights = min(model.tol, self.tol_of(theirs)), model.weights(data)
        # On very unequal variances, glasso may never meet a tight threshold.
        if model.standardize or data.scale.max() < _EVEN_SCALES * data.scale.min():
            as_asked = self._glasso_matches(ours, model.working_matrix(data), weights)
            if (cause := stopped_early("glasso", asked, as_asked)) or model.standardize:
                return cause
        rescaled = self._glasso_matches(ours, data.correlation, weights / data.units, data.units)
        if not tight_enough(asked, rescaled):
            return None
        return UNITS.confirmed(
            "rescaled to unit variances, and with a tight threshold, it matches and passes."
        )

    def _glasso_matches(
        self, ours: PrecisionFit, cov: Matrix, weights: Matrix, units: Matrix | float = 1.0
    ) -> Callable[[float], bool]:
        def matches_at(tol: float) -> bool:
            answer, _ = r_glasso.fit_precision(cov, weights, tol, max(self.model.max_iter, 10_000))
            return self.matches(ours, self.model.from_working_scale(ours.data, answer / units))

        return matches_at

    def _explain_huge(self, ours: PrecisionFit, theirs: PrecisionFit) -> Cause | None:
        model, penalty = self.model, theirs.penalty
        assert isinstance(penalty, float)
        cov = model.working_matrix(ours.data)
        handed = huge_glasso.handed_matrix(cov, penalty, penalize_diagonal=model.penalize_diagonal)
        lost = wrongly_isolated(handed, penalty) & ~theirs.adjacency.any(axis=1)
        resuming = f"resumed {_HUGE_REPEATS - 1} times from its own answer"
        resumed = model.from_working_scale(
            ours.data, huge_glasso.fit_precision(handed, penalty, _HUGE_REPEATS)
        )
        if not lost.any() and self.matches(ours, resumed):
            return STOPS_EARLY.confirmed(f"{resuming}, it matches and passes.")

        # This rules out a slip in translating the problem for huge.
        units = diagonal_units(cov)
        before, after = self.judge(theirs, ours), self.judge(resumed, ours)
        control = self._glasso_matches(ours, handed / units, penalty / units, units)
        if before.passed or not (
            (_has_near_copies(ours.data.correlation) and control(model.tol))
            or tight_enough(model.tol, control)
        ):
            return None
        confirmed = "glasso, given the same matrix and penalty as huge, matches and passes."
        if lost.any():
            names = listed(np.array(ours.names)[lost])
            return DROPS_EDGE.confirmed(
                f"it isolated {names}, which meet that condition; {confirmed}",
            )
        if after.error < before.error / 10:
            return STOPS_EARLY.confirmed(
                f"{resuming}, its residual falls to {after.error:.1e}; {confirmed}"
            )
        return MISSES_OPTIMUM.confirmed(confirmed)


@checks_for(PenalizedPrecision)
class PenalizedPrecisionCheck(PrecisionCheck[PenalizedPrecision, ReweightedFit]):
    def judge(self, fit: ReweightedFit, ours: ReweightedFit) -> Ruling:
        model, pilot = self.model, fit.pilot
        if pilot is None and (model.shape == "adaptive" or model.one_step):
            pilot = model.fit(ours.data).pilot
        problem = model, model.penalty_on(ours.data), sample_of(ours.data)
        return judge_shaped(*problem, fit.precision, pilot, self.tol_of(fit))

    def explain(self, ours: ReweightedFit, theirs: ReweightedFit) -> Cause | None:
        has_momentum = ours.data.p > MOST_TRACKED and not self.model.one_step
        if has_momentum and self.judge(theirs, ours).passed:
            # At so fine a tolerance the native steps get no momentum, and are R's own.
            plain = self.at_tol(self.model.tol * 1e-4).fit(ours.data).replaced(model=self.model)
            if self.matches(plain, theirs):
                return _ANOTHER_POINT.confirmed(
                    "both pass the referee, and without its momentum the native solver ends at R's."
                )
        return self.stopped_early(ours, theirs)


@checks_for(MaxDet)
class MaxDetCheck(GraphicalLassoCheck):
    """It answers the graphical lasso's question, and is judged as that is."""

    def __init__(self, model: MaxDet) -> None:
        super().__init__(model.by_descent)
