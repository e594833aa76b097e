"""Judging the graphical lasso, and the ways in which glasso and huge miss its optimum."""

import numpy as np

from workbench.arrays import Matrix
from workbench.checking.check import checks_for
from workbench.checking.comparison import Cause
from workbench.checking.difference import Difference
from workbench.checking.penalized import PenalizedCheck
from workbench.checking.rounding import widest_tolerance
from workbench.data.tables import listed
from workbench.models.graphs.graphical_lasso import GraphicalLasso
from workbench.r import glasso as r_glasso
from workbench.r import huge_glasso
from workbench.referee.glasso import judge_precision, sensitivity
from workbench.referee.ruling import Ruling
from workbench.results.graphs import PrecisionFit

_TIGHTER = 1e-4
_HUGE_REPEATS = 8
_EVEN_SCALES = 10
_NEAR_COPY = 0.9999


def precision_differences(ours: PrecisionFit, theirs: PrecisionFit, tol: float) -> list[Difference]:
    """Differences on the correlation scale between two optima, each with a residual up to `tol`."""
    units = np.outer(ours.data.scale, ours.data.scale)
    first, second = ours.precision * units, theirs.precision * units
    with np.errstate(all="ignore"):
        precision_reach, covariance_reach = sensitivity(first)
        precision_tolerance = _tolerance(first, precision_reach, tol)
        covariance_tolerance = _tolerance(ours.covariance / units, covariance_reach, tol)
    return [
        Difference.between("precision", first, second, precision_tolerance),
        Difference.between(
            "covariance", ours.covariance / units, theirs.covariance / units, covariance_tolerance
        ),
    ]


def _tolerance(matrix: Matrix, reach: Matrix | float, tol: float) -> Matrix:
    sizes = np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
    return np.minimum(2 * tol * reach, widest_tolerance(tol) * sizes)


def _has_near_copies(correlation: Matrix) -> bool:
    """On such columns glasso can take hours to meet a tight threshold."""
    return bool(np.abs(np.triu(correlation, 1)).max() > _NEAR_COPY)


@checks_for(GraphicalLasso)
class GraphicalLassoCheck(PenalizedCheck[GraphicalLasso, PrecisionFit]):
    def differences(self, ours: PrecisionFit, theirs: PrecisionFit) -> list[Difference]:
        return precision_differences(ours, theirs, (self.model.tol + self.tol_of(theirs)) / 2)

    def judge(self, fit: PrecisionFit, ours: PrecisionFit) -> Ruling:
        model, data = self.model, ours.data
        stated = fit.precision * model.stated_units(data)
        return judge_precision(
            model.stated_matrix(data), stated, model.weights(data), self.tol_of(fit)
        )

    def explain(self, ours: PrecisionFit, theirs: PrecisionFit) -> Cause | None:
        if theirs.provenance.backend == "huge":
            return self._explain_huge(ours, theirs)
        return self._explain_glasso(ours, theirs)

    def _explain_glasso(self, ours: PrecisionFit, theirs: PrecisionFit) -> Cause | None:
        model, data = self.model, ours.data
        tol = min(model.tol, self.tol_of(theirs)) * _TIGHTER
        # On very unequal variances, glasso may never meet a tight threshold.
        even = model.standardize or data.scale.max() < _EVEN_SCALES * data.scale.min()
        if even and self._glasso_matches(ours, model.stated_matrix(data), model.weights(data), tol):
            return Cause(
                "glasso stopped early",
                f"rerun with thr={r_glasso.threshold_for(tol):g} and more iterations allowed, "
                "it matches and passes.",
            )
        if model.standardize:
            return None
        units = np.outer(data.scale, data.scale)
        if self._glasso_matches(ours, data.correlation, model.weights(data) / units, tol, units):
            return Cause(
                "glasso's stopping rule depends on the units",
                "rescaled to unit variances, and with a tight threshold, it matches and passes.",
            )
        return None

    def _glasso_matches(
        self,
        ours: PrecisionFit,
        cov: Matrix,
        weights: Matrix,
        tol: float,
        units: Matrix | float = 1.0,
    ) -> bool:
        precision, _ = r_glasso.fit_precision(cov, weights, tol, max(self.model.max_iter, 10_000))
        return self.matches(ours, self.model.from_stated(ours.data, precision / units))

    def _explain_huge(self, ours: PrecisionFit, theirs: PrecisionFit) -> Cause | None:
        model, penalty = self.model, theirs.penalty
        assert isinstance(penalty, float)
        cov = model.stated_matrix(ours.data)
        handed = huge_glasso.handed_matrix(cov, penalty, penalize_diagonal=model.penalize_diagonal)
        lost = huge_glasso.wrongly_isolated(handed, penalty) & ~theirs.adjacency.any(axis=1)
        stops_early = "huge stops at a fixed tolerance of 1e-4"
        resuming = f"resumed {_HUGE_REPEATS - 1} times from its own answer"
        resumed = model.from_stated(
            ours.data, huge_glasso.fit_precision(handed, penalty, _HUGE_REPEATS)
        )
        if not lost.any() and self.matches(ours, resumed):
            return Cause(stops_early, f"{resuming}, it matches and passes.")

        # This rules out a slip in translating the problem for huge.
        units = np.sqrt(np.outer(np.diag(cov), np.diag(cov)))
        before, after = self.judge(theirs, ours), self.judge(resumed, ours)
        tols = [model.tol] * _has_near_copies(ours.data.correlation) + [model.tol * _TIGHTER]
        if before.passed or not any(
            self._glasso_matches(ours, handed / units, penalty / units, tol, units) for tol in tols
        ):
            return None
        confirmed = "glasso, given the same matrix and penalty as huge, matches and passes."
        if lost.any():
            names = listed(np.array(ours.names)[lost])
            return Cause(
                "huge drops the only edge of a variable whose variance is at most the penalty",
                f"it isolated {names}, which meet that condition; {confirmed}",
            )
        if after.error < before.error / 10:
            return Cause(
                stops_early, f"{resuming}, its residual falls to {after.error:.1e}; {confirmed}"
            )
        return Cause("huge misses the optimum of the problem it was given", confirmed)
