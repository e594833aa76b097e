"""Comparing tests. P-values are compared as logarithms, so that tiny ones count too."""

import numpy as np
from numpy.typing import ArrayLike

from workbench.checking.causes import Cause
from workbench.checking.check import Check, checks_for
from workbench.checking.difference import Difference
from workbench.checking.rounding import condition, rounding_tolerance, widest_tolerance
from workbench.core.inverse import inverse
from workbench.methods.independence.likelihood_ratio import GraphFitTest, RatioTest
from workbench.methods.independence.pair_tests import PairTest
from workbench.methods.independence.result import ChiSquaredFit, PairTestsFit
from workbench.r.packages.ggm.defects import DEVIANCE_DIGITS
from workbench.referee import settings
from workbench.referee.classical import judge_completion
from workbench.referee.glasso import sensitivity
from workbench.referee.ruling import Ruling

_SMALLEST_P_VALUE = 1e-290


def _logarithms(name: str, ours: ArrayLike, theirs: ArrayLike, allowed: ArrayLike) -> Difference:
    first, second = (np.log(np.maximum(side, _SMALLEST_P_VALUE)) for side in (ours, theirs))
    return Difference.between(f"log {name}", first, second, allowed)


@checks_for(PairTest)
class PairTestCheck(Check[PairTest, PairTestsFit]):
    def differences(self, ours: PairTestsFit, theirs: PairTestsFit) -> list[Difference]:
        correlation, (tested, given) = ours.data.correlation, self.model.columns(ours.data)
        sets = [tested] if given is None else [np.append(given, column) for column in tested]
        amplification = max(condition(correlation[np.ix_(chosen, chosen)]) for chosen in sets)
        unexplained = 1 - ours.correlation**2 + np.eye(len(tested))
        relative = rounding_tolerance(amplification / unexplained.min())
        size = np.sqrt(ours.df) + np.abs(ours.statistic)
        # The hazard of |t| is below this.
        hazard = 1 + (ours.df + 1) * np.abs(ours.statistic) / (ours.df + ours.statistic**2)
        allowed = relative * ((ours.df + 1) * 2 + hazard * np.sqrt(ours.df))
        return [
            Difference.between(
                "correlation",
                ours.correlation,
                theirs.correlation,
                rounding_tolerance(amplification),
            ),
            Difference.between("statistic", ours.statistic, theirs.statistic, relative * size),
            Difference.between("df", ours.df, theirs.df, 0.0),
            _logarithms("p-value", ours.p_value, theirs.p_value, allowed),
            _logarithms(
                "adjusted p-value", ours.adjusted_p_value, theirs.adjusted_p_value, allowed.max()
            ),
        ]


@checks_for(RatioTest)
class RatioTestCheck(Check[RatioTest, ChiSquaredFit]):
    def differences(self, ours: ChiSquaredFit, theirs: ChiSquaredFit) -> list[Difference]:
        columns = self.model.columns(ours.data)
        relative = rounding_tolerance(condition(ours.data.correlation[np.ix_(columns, columns)]))
        allowed = relative * max(ours.data.require_n("the test"), ours.deviance)
        # The hazard of chi-squared(1) is unbounded at zero; that of the others is at most 1/2.
        hazard = 1 + (ours.df == 1) / np.sqrt(ours.statistic + allowed)
        return [
            Difference.between("statistic", ours.statistic, theirs.statistic, allowed),
            Difference.between("deviance", ours.deviance, theirs.deviance, allowed),
            Difference.between("df", ours.df, theirs.df, 0.0),
            _logarithms("p-value", ours.p_value, theirs.p_value, allowed * hazard),
        ]


@checks_for(GraphFitTest)
class GraphFitCheck(RatioTestCheck):
    model: GraphFitTest

    def differences(self, ours: ChiSquaredFit, theirs: ChiSquaredFit) -> list[Difference]:
        assert ours.fitted is not None
        units = ours.data.units
        movement = sensitivity(inverse(ours.fitted / units))[1]
        allowed = min(2 * self._limit(ours) * movement, widest_tolerance(self.model.tol)) * units
        others = np.nan if theirs.fitted is None else theirs.fitted
        return [
            *super().differences(ours, theirs),
            Difference.between("fitted", ours.fitted, others, allowed),
        ]

    def judge(self, fit: ChiSquaredFit, ours: ChiSquaredFit) -> Ruling:
        data = ours.data
        fitted = np.nan if fit.fitted is None else fit.fitted
        return judge_completion(
            data.correlation,
            fitted / data.units,
            settings.graph(self.model.graph, data.names),
            self._limit(ours),
        )

    def explain(self, ours: ChiSquaredFit, theirs: ChiSquaredFit) -> Cause | None:
        if theirs.fitted is None or not self.judge(theirs, ours).passed:
            return None
        data = ours.data
        fitted = theirs.fitted / data.units
        log_ratio = np.linalg.slogdet(fitted)[1] - np.linalg.slogdet(data.correlation)[1]
        redone = self.model.tested_in_r(data, fitted, log_ratio, theirs.df)
        if not self.matches(ours, redone):
            return None
        return DEVIANCE_DIGITS.confirmed(
            f"from the determinants of S and of ggm's own estimate it is {redone.deviance:.8g}, "
            f"not {theirs.deviance:.8g}, and the whole test matches.",
        )

    def _limit(self, ours: ChiSquaredFit) -> float:
        return max(self.model.tol, rounding_tolerance(condition(ours.data.correlation)))
