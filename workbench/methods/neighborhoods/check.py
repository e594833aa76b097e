"""Judging neighbourhood selection and TIGER, and the ways in which huge misses their optima."""

import numpy as np

from workbench.arrays import Matrix, Vector, support
from workbench.checking.causes import Cause, together
from workbench.checking.check import checks_for
from workbench.checking.compare import compare_fits
from workbench.data.covariance import Covariance
from workbench.methods.neighborhoods.model import NeighborhoodSelection
from workbench.methods.neighborhoods.result import NeighborhoodFit
from workbench.methods.neighborhoods.tiger import Tiger
from workbench.methods.regression.check import RegressionsCheck
from workbench.r.packages.glasso.adapter import glasso_neighborhoods
from workbench.r.packages.huge.adapter import tiger_screens
from workbench.r.packages.huge.defects import STALLS, STOPS_EARLY, TIGER_SCREENS

_FEWEST_REPEATS, _FEW_REPEATS, _MOST_REPEATS = 4, 20, 400
# For each penalty huge keeps a dense p by p answer, and its TIGER passes over all the rows.
_MOST_ENTRIES, _MOST_PRODUCTS = 5e6, 5e8
_HUGE_TOL = 1e-4
_ROUNDING = 1e-12
# An eigenvalue below the first makes coordinate descent crawl; adding the second cures that.
_COLLINEAR, _RIDGE = 1e-3, 0.1


@checks_for(NeighborhoodSelection, Tiger)
class NeighborhoodCheck(RegressionsCheck):
    def values(self, fit: NeighborhoodFit) -> Matrix:
        return fit.standardized_coefficients

    def pilot(self, fit: NeighborhoodFit) -> Matrix | None:
        return None if fit.pilot is None else self.values(fit.pilot)

    def flaw(self, fit: NeighborhoodFit, shares: Vector) -> str:
        chosen, rule = support(self.values(fit)), self.model.rule
        graph = chosen & chosen.T if rule == "and" else chosen | chosen.T
        if (self._is_tiger and fit.rule != rule) or not np.array_equal(fit.adjacency, graph):
            return f"does not join its regressions by the rule {rule!r}"
        right = np.allclose(fit.residual_shares, shares, rtol=self.tol_of(fit), atol=1e-11)
        return "" if right else "misstates its residual variances"

    def explain(self, ours: NeighborhoodFit, theirs: NeighborhoodFit) -> Cause | None:
        before = self.judge(theirs, ours)
        if theirs.provenance.backend != "huge":
            return super().explain(ours, theirs)
        if before.passed:
            return super().explain(ours, theirs) or self._stalled(ours, theirs)
        data, penalty = ours.data, self.model.penalty_on(ours.data)
        room = _MOST_ENTRIES
        if self._is_tiger:
            room = min(room, _MOST_PRODUCTS / (data.n or data.p))
        repeats = int(np.clip(room / data.p**2, _FEWEST_REPEATS, _MOST_REPEATS))
        few = min(repeats, _FEW_REPEATS)
        resumed = self.model.by_huge(data, [penalty] * few)
        screened, rerun = 0, f"resumed {few - 1} times from its own answer"
        if repeats > few and not self.equivalent(ours, resumed):
            path, rerun = [penalty] * repeats, f"resumed {repeats - 1} times from its own answer"
            if self._is_tiger and (screened := self._screened_out(resumed)):
                # The true threshold is the penalty times the residual deviation.
                path[0] *= np.sqrt(ours.residual_shares.min()) / 2
                rerun = (
                    f"resuming leaves out {screened:,} that fail only that screen; started from "
                    f"a penalty of {path[0]:.2g}, which lets them in, and {rerun}"
                )
            resumed = self.model.by_huge(data, path)
        if self.equivalent(ours, resumed):
            return _unfinished(f"{rerun}, it passes and reaches the same fit.", screened)
        if self._is_tiger and not screened and (screened := self._screened_out(resumed)):
            rerun = f"it leaves out {screened:,} that fail only that screen; {rerun}"
        if progress := self._still_converging(ours, resumed, before.error):
            return _unfinished(f"{rerun}, {progress}", screened)
        return self._stalled(ours, resumed)

    @property
    def _is_tiger(self) -> bool:
        return isinstance(self.model, Tiger)

    def _still_converging(
        self, ours: NeighborhoodFit, resumed: NeighborhoodFit, before: float
    ) -> str | None:
        data, values = ours.data, self.values(resumed)
        residuals = self.problem(data).violations(values).max(axis=1)
        # Either shows that huge was handed the stated problem, and is only slow to solve it.
        finished = (residuals <= self.model.tol) & values.any(axis=1)
        if not (residuals.max() < before / (1 if finished.any() else 10)):
            return None
        progress = f"its residual falls to {residuals.max():.1e}"
        if residuals.max() <= _HUGE_TOL:
            return f"{progress}, within its fixed tolerance of 1e-4."
        # At its optimum a square-root lasso is the lasso scaled by the residual deviation.
        factors = np.sqrt(ours.residual_shares) if self._is_tiger else np.ones(data.p)
        weights = np.outer(np.ones(data.p), self.model.penalty_on(data) * factors)
        second = glasso_neighborhoods(data.correlation, weights, self.model.tol)
        if not self.equivalent(ours, self.model.from_standardized(data, second)):
            return None
        return (
            f"{progress}, and {finished.sum():,} of {data.p:,} regressions finish; "
            "glasso's match and pass."
        )

    def _stalled(self, ours: NeighborhoodFit, theirs: NeighborhoodFit) -> Cause | None:
        data = ours.data
        smallest = np.linalg.eigvalsh(data.correlation)[0]
        best, reached = (self.judge(f, ours).measures.get("objective", 0.0) for f in (ours, theirs))
        if smallest > _COLLINEAR or not reached > best + _ROUNDING:
            return None
        # The control shows that the collinearity is at fault, not the problem handed to huge.
        eased = Covariance(data.correlation + _RIDGE * np.eye(data.p), n=data.n)
        control = self.model.fit(eased), self.model.fit(eased, backend="huge")
        if not compare_fits(*control, fresh=True).verdict.passed:
            return None
        return STALLS.confirmed(
            f"its objective is {reached - best:.1e} too high. The correlations have an "
            f"eigenvalue of {max(smallest, 0):.1e}; with {_RIDGE} added to their diagonal, its "
            "answer checks out.",
        )

    def _screened_out(self, fit: NeighborhoodFit) -> int:
        """Predictors that should enter, but whose covariance with the residual is below λ."""
        data, values = fit.data, self.values(fit)
        wronged = (self.problem(data).violations(values) > self.model.tol) & (values == 0)
        covariances = data.correlation - values @ data.correlation
        count = int(np.sum(wronged & (np.abs(covariances) <= self.model.penalty_on(data))))
        return count if count and tiger_screens() else 0


def _unfinished(evidence: str, screened_out: int) -> Cause | None:
    defects = [STOPS_EARLY, TIGER_SCREENS] if screened_out else [STOPS_EARLY]
    return together((defect.confirmed(evidence) for defect in defects), evidence)
