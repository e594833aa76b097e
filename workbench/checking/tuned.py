"""Judging a tuned fit: its criterion curve, its choice, and the fit at the penalty chosen."""

import dataclasses
import math
from typing import Any

import numpy as np

from workbench.checking import huge_select
from workbench.checking.along_grid import explain_by_fits
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, check_of
from workbench.checking.compare import compare_fits
from workbench.checking.comparison import Cause
from workbench.checking.curves import GRID_TOLERANCE, curve_differences
from workbench.checking.difference import Difference
from workbench.models.tuning.penalized import PenalizedEstimator
from workbench.models.tuning.search import Search
from workbench.referee.ruling import Ruling
from workbench.referee.tuning import gaussian_deviance, rightful_choice, rotated_products
from workbench.results.base import NATIVE
from workbench.results.graphs import PrecisionFit, standardized_precision
from workbench.results.tuning import Tuning

_TIGHTER = 1e-3


class TunedCheck(Check[Any, Any]):
    """The fit at the chosen number is left to the estimator's own check."""

    def differences(self, ours: Any, theirs: Any) -> list[Difference]:
        found = []
        if isinstance(theirs.penalty, float):
            found.append(
                Difference.relative("penalty", ours.penalty, theirs.penalty, GRID_TOLERANCE)
            )
        if not _has_penalty(ours, theirs):
            return found
        if ours.tuning is not None and theirs.tuning is not None:
            found += curve_differences(self._search(ours), ours.tuning, theirs.tuning, self._error)
        check = check_of(self.model.at(ours.penalty))
        return found + check.differences(_untuned(ours), _untuned(theirs))

    def judge(self, fit: Any, ours: Any) -> Ruling | None:
        if not _has_penalty(fit, ours):
            return Ruling("choice of penalty", math.inf, 0.0, remark="has no penalty to judge at")
        if getattr(fit, "tuning", None) is None:
            return check_of(self.model.at(ours.penalty)).judge(fit, _untuned(ours))
        ruling = check_of(self.model.at(fit.penalty)).judge(_untuned(fit), _untuned(ours))
        if ruling is not None and not ruling.passed:
            return ruling
        if flaw := self._flaw(fit, ours):
            return Ruling("choice of penalty", math.inf, 0.0, remark=flaw)
        return ruling or Ruling("choice of penalty", 0.0, 0.0)

    def explain(self, ours: Any, theirs: Any) -> Cause | None:
        if ours.tuning is None or ours.provenance.seed != theirs.provenance.seed:
            return None
        backend, search = theirs.provenance.backend, self._search(ours)
        causes = (
            huge_select.explain_choice(search, ours.tuning, theirs.tuning, self._error)
            if backend == "huge"
            else self._explain_choice(search, ours.tuning, theirs)
        )
        if causes is None:
            if not (by_fits := explain_by_fits(search, ours.tuning, theirs.tuning, backend)):
                return None
            causes = [by_fits]
        if not causes and ours.tuning.chosen != theirs.tuning.chosen:
            causes.append(
                Cause(
                    "the choice turns on less than the solvers' accuracy",
                    "the two curves match within tolerance, and each side follows its own.",
                )
            )
        native = self.model.at(theirs.penalty).fit(ours.data, seed=search.seed)
        refit = compare_fits(native, _untuned(theirs), fresh=True)
        if not refit.verdict.passed:
            return None
        return huge_select.together([*causes, *([refit.cause] if refit.cause else [])])

    @property
    def _error(self) -> float:
        """Both sides' residuals, each of which can act on an entry and on its variances."""
        return 4 * float(getattr(self.model, "tol", CLOSED_FORM_TOLERANCE))

    def _search(self, ours: Any) -> Search:
        return Search(
            self.model, self.model.tuning_rule, ours.data, NATIVE, ours.provenance.seed or 0
        )

    def _flaw(self, fit: Any, ours: Any) -> str:
        tuning, data = fit.tuning, ours.data
        if not huge_select.follows_its_curve(tuning) or tuning.penalty != fit.penalty:
            return "is not at the penalty that its own criterion curve selects"
        if tuning.rotations is not None and not np.array_equal(tuning.penalties, tuning.values):
            return "lists penalties that are not those of its rotations"
        if tuning.rotations is not None and self._search(ours).rule.criterion == tuning.criterion:
            rows = data.standardized() * self.model.penalty_scale(data)
            due = max(rotated_products(rows, tuning.rotations[tuning.chosen]))
            if not math.isclose(due, fit.penalty, rel_tol=GRID_TOLERANCE, abs_tol=1e-15):
                return f"has a penalty of {fit.penalty:.4g} where its rotation gives {due:.4g}"
        gaussian = type(self.model).deviance is PenalizedEstimator.deviance
        if tuning.deviance is not None and gaussian and isinstance(fit, PrecisionFit):
            precision, n = standardized_precision(fit), data.require_n("a deviance")
            due = gaussian_deviance(data.correlation, precision, n)
            stated = tuning.deviance[tuning.chosen]
            if not abs(due - stated) <= self._error * n * np.abs(precision).sum():
                return f"reports a deviance of {stated:.8g} for a fit whose deviance is {due:.8g}"
        return ""

    def _explain_choice(self, search: Search, ours: Tuning, theirs: Any) -> list[Cause] | None:
        """The causes of any difference in the curves, or None if one is left over."""

        def matches(other: Tuning) -> bool:
            searched = rightful_choice(other.values, other.threshold) < len(ours.values)
            differences = curve_differences(search, ours, other, self._error)
            return searched and all(difference.within for difference in differences)

        if not huge_select.follows_its_curve(theirs.tuning):
            return None
        if matches(theirs.tuning):
            return []
        if not hasattr(self.model, "tol"):
            return None
        backend, tol = theirs.provenance.backend, max(self.model.tol * _TIGHTER, 1e-12)
        again, tighter = (
            model.fit(search.data, backend=backend, seed=search.seed).tuning
            for model in (theirs.model, dataclasses.replace(self.model, tol=tol))
        )
        if not np.array_equal(again.values, theirs.tuning.values) or not matches(tighter):
            return None
        evidence = f"rerun with tol={tol:g}, its {ours.criterion} matches along the grid."
        return [Cause(f"{backend} stopped early along the grid", evidence)]


def _has_penalty(*fits: Any) -> bool:
    return not any(isinstance(fit.penalty, float) and math.isnan(fit.penalty) for fit in fits)


def _untuned(fit: Any) -> Any:
    """The fit as an answer to the question with the chosen number in place of the rule."""
    if getattr(fit.model, "tuning_rule", None) is None or not isinstance(
        fit.model, PenalizedEstimator
    ):
        return fit
    return dataclasses.replace(fit, model=fit.model.at(fit.penalty), tuning=None)
