"""Judging the bootstrap and the edge tests, each on top of its estimator's own check."""

import dataclasses
import math

import numpy as np

from workbench.arrays import outer
from workbench.checking.causes import Cause, Defect, together
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, check_of, checks_for
from workbench.checking.compare import compare_fits
from workbench.checking.coverage import coverage_of
from workbench.checking.difference import Difference
from workbench.checking.rounding import widest_tolerance
from workbench.core.graph import graph_of
from workbench.core.graph_fit import GraphFit, PrecisionFit, standardized_precision
from workbench.errors import ConvergenceError, InputError
from workbench.methods.uncertainty.bootstrap import Bootstrap
from workbench.methods.uncertainty.edge_tests import EdgeTests
from workbench.methods.uncertainty.inner import fit_in_r
from workbench.methods.uncertainty.result import BootstrapFit, EdgeTestFit
from workbench.referee.glasso import sensitivity
from workbench.referee.ruling import Ruling
from workbench.referee.uncertainty import bootstrap_summaries

_ROUNDING = 1e-12
# R takes 1 - pnorm(|z|), which is zero from about here on.
_LARGEST_Z = 8.3
# A resample has 63% of the distinct rows, and is worse conditioned than they all are.
_RESAMPLED = 4
_ILL_CONDITIONED = Defect(
    "ill-conditioned-resamples",
    "some resamples are too ill-conditioned for the usual tolerance",
    "Each resample that differs agrees when it is checked alone.",
)


def _tol(estimate: GraphFit) -> float:
    return float(getattr(estimate.model, "tol", CLOSED_FORM_TOLERANCE))


def _estimate_differences(ours: GraphFit, theirs: GraphFit) -> list[Difference]:
    found = check_of(ours.model).differences(ours, theirs)
    return [dataclasses.replace(each, quantity=f"estimate's {each.quantity}") for each in found]


def _ruling(estimate: GraphFit, ours: GraphFit, flaw: str) -> Ruling | None:
    if flaw:
        return Ruling("consistency", math.inf, 0.0, remark=flaw)
    return check_of(ours.model).judge(estimate, ours)


@checks_for(Bootstrap)
class BootstrapCheck(Check[Bootstrap, BootstrapFit]):
    """Both sides fit the same resamples, so there is no Monte Carlo error to allow for."""

    def differences(self, ours: BootstrapFit, theirs: BootstrapFit) -> list[Difference]:
        found = _estimate_differences(ours.estimate, theirs.estimate)
        if ours.draws.shape != theirs.draws.shape:
            sizes = ours.draws.shape[0], theirs.draws.shape[0]
            return [*found, Difference.between("resamples fitted", *sizes, 0)]
        p, tolerance = ours.data.p, self._tolerance(ours)
        gaps = (ours.draws - theirs.draws).data
        # An edge may be on one side only if it is within tolerance of zero there.
        faint = np.zeros(p * p)
        for draws in (ours.draws, theirs.draws):
            np.add.at(faint, draws.indices[np.abs(draws.data) <= tolerance], 1 / draws.shape[0])
        borderline = faint.reshape(p, p) + faint.reshape(p, p).T + _ROUNDING
        return [
            *found,
            Difference.between("resampled strengths", gaps, 0 * gaps, tolerance),
            Difference.between("lower", ours.lower, theirs.lower, tolerance),
            Difference.between("upper", ours.upper, theirs.upper, tolerance),
            Difference.between("frequency", ours.frequency, theirs.frequency, borderline),
        ]

    def judge(self, fit: BootstrapFit, ours: BootstrapFit) -> Ruling | None:
        due = bootstrap_summaries(fit.draws, fit.data.p, self.model.level).items()
        follows = all(
            np.allclose(getattr(fit, name), at, rtol=0, atol=_ROUNDING) for name, at in due
        )
        flaw = "" if follows else "has intervals or frequencies that are not those of its resamples"
        return _ruling(fit.estimate, ours.estimate, flaw)

    def explain(self, ours: BootstrapFit, theirs: BootstrapFit) -> Cause | None:
        """Every fit that differs must be reproduced, and explained by the estimator's own check."""
        seed, data = ours.provenance.seed, ours.data
        ruling = self.judge(theirs, ours)
        unfounded = ruling is not None and ruling.criterion == "consistency"
        if unfounded or seed != theirs.provenance.seed or ours.left_out != theirs.left_out:
            return None
        assert seed is not None
        # Repeating the bootstrap vouches for the estimate's strengths, but not for all of it.
        comparisons = [compare_fits(ours.estimate, theirs.estimate, fresh=False)]
        model = self.model.resampled_estimator(ours.estimate)
        place, tolerance = 0, self._tolerance(ours)
        for rows, own_seed in self.model.tasks(data, seed):  # type: ignore[arg-type]
            try:
                native = model.fit(data.take(rows), seed=own_seed)  # type: ignore[attr-defined]
            except (InputError, ConvergenceError):
                continue
            reported = [side.draws[[place]].toarray().ravel() for side in (ours, theirs)]
            place += 1
            if np.abs(reported[0] - reported[1]).max() <= tolerance:
                continue
            refit = fit_in_r(model, native.data, own_seed)
            again = [np.triu(graph_of(fit).matrix()).ravel() for fit in (native, refit)]
            if not np.allclose(reported, again, rtol=0, atol=tolerance):
                return None
            comparisons.append(compare_fits(native, refit, fresh=True))
        if not all(comparison.verdict.passed for comparison in comparisons):
            return None
        evidence = (
            f"the estimate, and the {len(comparisons) - 1} resamples that differ, each agree or "
            "are explained when checked alone."
        )
        cause = together((each.cause for each in comparisons), evidence)
        return cause or (_ILL_CONDITIONED.confirmed(evidence) if len(comparisons) > 1 else None)

    def _tolerance(self, ours: BootstrapFit) -> float:
        """How far an edge's strength may differ in one resample, and so in any percentile."""
        estimate, movement = ours.estimate, 10.0
        if isinstance(estimate, PrecisionFit):
            precision = standardized_precision(estimate)
            # A partial correlation moves with its entry and with two diagonal ones.
            movement = 2 * float(np.max(np.diag(sensitivity(precision)[0]) / np.diag(precision)))
        return min(2 * _tol(estimate) * _RESAMPLED * movement, widest_tolerance(_tol(estimate)))


@checks_for(EdgeTests)
class EdgeTestsCheck(Check[EdgeTests, EdgeTestFit]):
    def differences(self, ours: EdgeTestFit, theirs: EdgeTestFit) -> list[Difference]:
        data, precision = ours.data, standardized_precision(ours.estimate)
        units, movement = data.units, sensitivity(precision)[0]
        tol, root = _tol(ours.estimate), np.sqrt(np.diag(precision))
        moved = np.minimum(2 * tol * movement, widest_tolerance(tol) * outer(root))
        # To first order, 2 K - K R K moves by dK (I - R K) and its transpose.
        carried = moved @ np.abs(np.eye(data.p) - data.correlation @ precision)
        estimate = (carried + carried.T + _ROUNDING * movement) / units
        spread = 2 * float(np.max(np.diag(moved) / np.diag(precision)))
        z = estimate / ours.standard_error + spread * np.abs(ours.z)
        # A normal tail changes by a factor of at most 1 + |z| for each unit of z.
        factor = (1 + np.abs(ours.z)) * z
        worst = factor[np.abs(ours.z) < _LARGEST_Z].max()
        # No adjustment moves by a larger share than the p-values themselves did.
        gaps = np.maximum(np.abs(ours.p_value - theirs.p_value) - 1e-15, 0)
        worst = min(worst, np.max(gaps / np.maximum(ours.p_value, 1e-300)) + _ROUNDING)
        pairs = math.comb(data.p, 2)
        tolerances = {
            "debiased_precision": estimate,
            "standard_error": spread * ours.standard_error,
            "z": z,
            "p_value": factor * ours.p_value + 1e-15,
            "adjusted_p_value": worst * ours.adjusted_p_value + 1e-14 * pairs,
            "adjacency": np.abs(ours.adjusted_p_value - self.model.alpha) <= worst * ours.alpha,
        }
        return _estimate_differences(ours.estimate, theirs.estimate) + [
            Difference.between(name, getattr(ours, name), getattr(theirs, name), tolerance)
            for name, tolerance in tolerances.items()
        ]

    def judge(self, fit: EdgeTestFit, ours: EdgeTestFit) -> Ruling | None:
        return _ruling(fit.estimate, ours.estimate, "")

    def explain(self, ours: EdgeTestFit, theirs: EdgeTestFit) -> Cause | None:
        """If R's tests match when given the native estimate, the cause lies in R's estimate."""
        if coverage_of(theirs).flaw or not self.matches(ours, self.model.by_huge(ours.estimate)):
            return None
        return compare_fits(ours.estimate, theirs.estimate, fresh=True).cause
