"""Judging correlations and normal scores, and the ways in which psych and huge miss them."""

import dataclasses
import math

import numpy as np

from workbench.arrays import Matrix, to_correlation
from workbench.checking.causes import Cause, Defect, together
from workbench.checking.check import (
    CLOSED_FORM_TOLERANCE,
    INPUT_TESTS,
    PREPARATIONS,
    Check,
    checks_for,
)
from workbench.checking.difference import Difference
from workbench.core.result import OWN_SCRIPT
from workbench.data.base import Data
from workbench.data.definite import ROUNDING
from workbench.data.observations import Observations
from workbench.kernels.contingency import LARGEST
from workbench.methods.correlations.model import Correlation, NormalScores, needs_script
from workbench.methods.correlations.result import CorrelationFit, NormalScoresFit
from workbench.r.calls import expect_calls
from workbench.r.classical import sample_covariance
from workbench.r.packages.huge.defects import FIRST_DIVISOR, GAPS_COUNTED, GAPS_RANKED
from workbench.r.packages.psych.defects import MISSES_MAXIMUM, PLATEAU
from workbench.referee.correlations import judge_incomplete_normal, judge_polychoric, judge_repair
from workbench.referee.normal_scores import Gaps, counted_scores
from workbench.referee.ruling import Ruling

# EM and the repair converge linearly in R, and stop at steps of 1e-13 and 1e-12 of the norm.
_ITERATED = 1e-8
# A maximum found from values of the function is known to about the root of their accuracy.
_MAXIMISED = 1e-6
# psych leaves `optimize` at its default tolerance.
_PSYCH = float(np.finfo(float).eps ** 0.25)


# Past this many pairs, R's polychoric or Kendall correlations would cost more than the check.
_MOST_SLOW_PAIRS = 50


def _as_r_reads(data: Data) -> list[Difference]:
    if not isinstance(data, Observations):
        return []
    if data.has_plain_rows and data.transform is None:
        allowed = CLOSED_FORM_TOLERANCE + 1e-15 * float(np.max(np.abs(data.mean) / data.scale))
        theirs = sample_covariance(data)
        return [Difference.relative("input's covariance", data.covariance, theirs, allowed)]
    slow = data.ordinal.any() or data.correlation_kind == "kendall" or data.uses_em
    if slow and math.comb(data.p, 2) * max(data.n / 500, 1) > _MOST_SLOW_PAIRS:
        return []
    model, backend = Correlation(), OWN_SCRIPT if needs_script(data) else "stats"
    found = CorrelationCheck(model).differences(model.fit(data), model.fit(data, backend=backend))
    return [dataclasses.replace(each, quantity=f"input's {each.quantity}") for each in found]


INPUT_TESTS.append(_as_r_reads)
PREPARATIONS.append(expect_calls)


@checks_for(Correlation)
class CorrelationCheck(Check[Correlation, CorrelationFit]):
    def differences(self, ours: CorrelationFit, theirs: CorrelationFit) -> list[Difference]:
        first, second = _unrepaired(ours), _unrepaired(theirs)
        tol = max(_accuracy(fit, ours.data) for fit in (ours, theirs))
        found = [Difference.between("unrepaired", first, second, tol)]
        if ours.data.repair is not None:
            # The repair is a projection: it brings two matrices no further apart in Frobenius norm.
            tol = _ITERATED + min(found[0].frobenius, tol * len(first))
        found.append(Difference.between("correlation", ours.correlation, theirs.correlation, tol))
        if ours.mean is not None and ours.covariance is not None:
            mean, covariance = (
                np.nan if v is None else v for v in (theirs.mean, theirs.covariance)
            )
            movement = tol * ours.data.scale + 4 * np.spacing(np.abs(ours.mean))
            found.append(Difference.between("mean", ours.mean, mean, movement))
            found.append(Difference.relative("covariance", ours.covariance, covariance, tol))
        return found

    def judge(self, fit: CorrelationFit, ours: CorrelationFit) -> Ruling | None:
        rulings = [r for r in (_judge_estimate(fit, ours.data), _judge_repair(fit)) if r]
        return max(rulings, key=lambda r: (not r.passed, r.error / r.limit), default=None)

    def explain(self, ours: CorrelationFit, theirs: CorrelationFit) -> Cause | None:
        if theirs.provenance.backend != "psych":
            return None
        estimate, repair = _judge_estimate(theirs, ours.data), _judge_repair(theirs)
        if estimate is None or estimate.passed or (repair is not None and not repair.passed):
            return None
        if not self.matches(ours, self.model.fit(ours.data, backend=OWN_SCRIPT)):
            return None
        gaps = np.nan_to_num(np.abs(_unrepaired(ours) - _unrepaired(theirs)), nan=np.inf)
        i, j = np.unravel_index(gaps.argmax(), gaps.shape)
        flat = abs(_unrepaired(ours)[i, j]) == LARGEST
        return (PLATEAU if flat else MISSES_MAXIMUM).confirmed(
            f"for {ours.names[i]!r} and {ours.names[j]!r} it gives {_unrepaired(theirs)[i, j]:.5f} "
            f"where the maximum is at {_unrepaired(ours)[i, j]:.5f}; R's `optimize`, on the same "
            "levels with cell probabilities by quadrature, matches and passes.",
        )


def _unrepaired(fit: CorrelationFit) -> Matrix:
    return fit.correlation if fit.unrepaired is None else fit.unrepaired


def _accuracy(fit: CorrelationFit, data: Data) -> float:
    if isinstance(data, Observations) and data.ordinal.any():
        return _PSYCH if fit.provenance.backend == "psych" else _MAXIMISED
    return _ITERATED if isinstance(data, Observations) and data.uses_em else CLOSED_FORM_TOLERANCE


def _judge_estimate(fit: CorrelationFit, data: Data) -> Ruling | None:
    if not isinstance(data, Observations):
        return None
    limit = _accuracy(fit, data)
    if data.ordinal.any():
        return judge_polychoric(data.raw, data.ordinal, _unrepaired(fit), limit)
    if not data.uses_em:
        return None
    if fit.mean is None or fit.covariance is None:
        return Ruling("likelihood score", np.inf, limit, remark="has no mean and covariance")
    if not np.abs(to_correlation(fit.covariance) - _unrepaired(fit)).max() <= limit:
        return Ruling("likelihood score", np.inf, limit, remark="contradicts its own covariance")
    rows = data.raw if data.transform is None else counted_scores(data.raw, data.transform)
    rounding = float((4 * np.spacing(np.abs(data.mean)) / data.scale).max())
    return judge_incomplete_normal(
        rows, fit.mean, fit.covariance, limit + rounding, mean_known=data.mean_known
    )


def _judge_repair(fit: CorrelationFit) -> Ruling | None:
    given = _unrepaired(fit)
    floor = 0.0 if fit.data.repair is None else fit.data.repair.floor
    untouched = np.array_equal(given, fit.correlation)
    if untouched and np.linalg.eigvalsh(given)[0] >= floor - 2 * ROUNDING:
        return None
    return judge_repair(given, fit.correlation, floor, _ITERATED)


@checks_for(NormalScores)
class NormalScoresCheck(Check[NormalScores, NormalScoresFit]):
    def differences(self, ours: NormalScoresFit, theirs: NormalScoresFit) -> list[Difference]:
        return [_gap(ours.scores, theirs.scores)]

    def judge(self, fit: NormalScoresFit, ours: NormalScoresFit) -> Ruling:
        assert isinstance(ours.data, Observations)
        error = _gap(counted_scores(ours.data.raw, self.model.kind), fit.scores).largest
        return Ruling("error by recount", error, CLOSED_FORM_TOLERANCE)

    def explain(self, ours: NormalScoresFit, theirs: NormalScoresFit) -> Cause | None:
        assert isinstance(ours.data, Observations)
        slips: list[tuple[Gaps, list[Defect]]] = [
            ("left out", [FIRST_DIVISOR]),
            ("counted", [GAPS_COUNTED]),
            ("ranked last", [GAPS_RANKED]),
            ("ranked last", [GAPS_RANKED, FIRST_DIVISOR]),
        ]
        for gaps, defects in slips if theirs.provenance.backend == "huge" else ():
            own = FIRST_DIVISOR not in defects
            redone = counted_scores(ours.data.raw, self.model.kind, gaps, own_divisor=own)
            if _gap(redone, theirs.scores).within:
                evidence = "doing the same reproduces each of its scores."
                return together((defect.confirmed(evidence) for defect in defects), evidence)
        return None


def _gap(ours: Matrix, theirs: Matrix) -> Difference:
    # As infinities, two gaps match each other and nothing else.
    first, second = (np.where(np.isnan(side), np.inf, side) for side in (ours, theirs))
    return Difference.between("scores", first, second, CLOSED_FORM_TOLERANCE)
