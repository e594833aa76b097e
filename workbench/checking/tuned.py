"""Judging a tuned fit: its criterion curve, its choice, and the fit at the penalty chosen."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.arrays import Vector
from workbench.checking.causes import Cause, stopped_early, tie, together
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, check_of, checks_for
from workbench.checking.compare import compare_fits, same_numbers
from workbench.checking.curves import GRID_TOLERANCE, curve_differences, follows_its_curve
from workbench.checking.difference import Difference
from workbench.core.estimator import Fit
from workbench.core.graph_fit import PrecisionFit, standardized_precision
from workbench.core.result import NATIVE
from workbench.core.tuned_fit import PenalizedFit, Tuning
from workbench.core.tuning.tunable import Rule, Search, Tunable
from workbench.data.base import Data
from workbench.referee.ruling import Ruling
from workbench.referee.tuning import gaussian_deviance, rightful_choice, rotated_products
from workbench.runtime.replicates import Outcome, Task

# By backend, for a package that searches by itself: the causes of every difference in the curve
# and the choice, or None if one is left over.
CHOICE_TESTS: dict[str, Callable[[Search, Tuning, Tuning, float], list[Cause] | None]] = {}


@checks_for(Rule)
class TunedCheck(Check[Tunable[PenalizedFit], PenalizedFit]):
    """The fit at the chosen number is left to the estimator's own check."""

    def differences(self, ours: PenalizedFit, theirs: PenalizedFit) -> list[Difference]:
        found, (own, other) = [], (_chosen(self.model, fit) for fit in (ours, theirs))
        if own is not None and other is not None:
            setting = self.model.tuned_fields[0]
            found.append(Difference.relative(setting, own, other, GRID_TOLERANCE))
            if math.isnan(own + other):
                return found
        if ours.tuning is not None and theirs.tuning is not None:
            found += self._curve_differences(self._search(ours), ours.tuning, theirs.tuning)
        check = check_of(_settled(self.model, ours))
        return found + check.differences(_untuned(ours), _untuned(theirs))

    def judge(self, fit: PenalizedFit, ours: PenalizedFit) -> Ruling | None:
        if any(math.isnan(_chosen(self.model, side) or 0) for side in (fit, ours)):
            return Ruling("choice of penalty", math.inf, 0.0, remark="has no penalty to judge at")
        if fit.tuning is None:
            return check_of(_settled(self.model, ours)).judge(fit, _untuned(ours))
        ruling = check_of(_settled(self.model, fit)).judge(_untuned(fit), _untuned(ours))
        if ruling is not None and not ruling.passed:
            return ruling
        if flaw := self._flaw(fit, fit.tuning, ours):
            return Ruling("choice of penalty", math.inf, 0.0, remark=flaw)
        return ruling or Ruling("choice of penalty", 0.0, 0.0)

    def explain(self, ours: PenalizedFit, theirs: PenalizedFit) -> Cause | None:
        own, other = ours.tuning, theirs.tuning
        if own is None or other is None or ours.provenance.seed != theirs.provenance.seed:
            return None
        backend, search = theirs.provenance.backend, self._search(ours)
        causes = (
            CHOICE_TESTS[backend](search, own, other, self._error)
            if backend in CHOICE_TESTS
            else self._explain_choice(search, own, other, theirs)
        )
        if causes is None:
            if not (by_fits := explain_by_fits(search, own, other, backend)):
                return None
            causes = [by_fits]
        if not causes and own.chosen != other.chosen:
            causes.append(tie())
        native = _settled(self.model, theirs).fit(ours.data, seed=search.seed)
        refit = compare_fits(native, _untuned(theirs), fresh=True)
        return together([*causes, refit.cause]) if refit.verdict.passed else None

    def _curve_differences(self, search: Search, ours: Tuning, theirs: Tuning) -> list[Difference]:
        """Where several settings were chosen, there is a curve for each value of the later ones."""
        first, second = (
            sorted((side, *side.others), key=lambda curve: list(curve.fixed.values()))
            for side in (ours, theirs)
        )
        found = [
            difference
            for own, other in zip(first, second, strict=False)
            for difference in curve_differences(search.fixing(own.fixed), own, other, self._error)
        ]
        if not ours.fixed:
            return found
        # The last row holds the values that were chosen.
        own_values, other_values = (
            [list(curve.fixed.values()) for curve in (*side, chosen)]
            for side, chosen in ((first, ours), (second, theirs))
        )
        later = ", ".join(ours.fixed)
        return [*found, Difference.entrywise(later, own_values, other_values, GRID_TOLERANCE)]

    @property
    def _error(self) -> float:
        """Both sides' residuals, each of which can act on an entry and on its variances."""
        return 4 * float(getattr(self.model, "tol", CLOSED_FORM_TOLERANCE))

    def _search(self, ours: Fit) -> Search:
        return self.model.search(ours.data, NATIVE, ours.provenance.seed or 0)

    def _flaw(self, fit: PenalizedFit, tuning: Tuning, ours: Fit) -> str:
        data, chosen = ours.data, _chosen(self.model, fit)
        if not follows_its_curve(tuning, self.model.tie) or chosen not in (None, tuning.penalty):
            return "is not at the penalty that its own criterion curve selects"
        if tuning.rotations is not None and not np.array_equal(tuning.penalties, tuning.values):
            return "lists penalties that are not those of its rotations"
        if tuning.rotations is not None and self._search(ours).rule.criterion == tuning.criterion:
            rows = self._search(ours).rows().standardized() * self.model.penalty_scale(data)
            due = max(rotated_products(rows, tuning.rotations[tuning.chosen]))
            if not math.isclose(due, tuning.penalty, rel_tol=GRID_TOLERANCE, abs_tol=1e-15):
                return f"has a penalty of {tuning.penalty:.4g} where its rotation gives {due:.4g}"
        gaussian = type(self.model).deviance is Tunable.deviance
        if tuning.deviance is not None and gaussian and isinstance(fit, PrecisionFit):
            precision, n = standardized_precision(fit), data.require_n("a deviance")
            due = gaussian_deviance(data.correlation, precision, n)
            reported = tuning.deviance[tuning.chosen]
            if not abs(due - reported) <= self._error * n * np.abs(precision).sum():
                return f"reports a deviance of {reported:.8g} for a fit whose deviance is {due:.8g}"
        return ""

    def _explain_choice(
        self, search: Search, ours: Tuning, theirs: Tuning, fit: Fit
    ) -> list[Cause] | None:
        """The causes of any difference in the curves, or None if one is left over."""

        def matches(other: Tuning) -> bool:
            searched = rightful_choice(other.values, other.threshold) < len(ours.values)
            differences = self._curve_differences(search, ours, other)
            return searched and all(difference.within for difference in differences)

        if not follows_its_curve(theirs):
            return None
        if matches(theirs):
            return []
        if not hasattr(self.model, "tol"):
            return None
        backend = fit.provenance.backend

        def rerun(model: Any) -> Any:
            return model.fit(search.data, backend=backend, seed=search.seed).tuning

        if not np.array_equal(rerun(fit.model).values, theirs.values):
            return None
        cause = stopped_early(backend, self.model.tol, lambda tol: matches(rerun(self.at_tol(tol))))
        return [cause] if cause else None


def _chosen(model: Tunable[PenalizedFit], fit: PenalizedFit) -> float | None:
    """The number that the user reads from the fit, which counts even if its curve differs."""
    value = vars(fit).get(model.tuned_fields[0])
    return value if isinstance(value, int | float) else None


def _untuned(fit: PenalizedFit) -> PenalizedFit:
    """The fit as an answer to the question with the chosen number in place of the rule."""
    if not (isinstance(fit.model, Tunable) and fit.model.searched):
        return fit
    return fit.replaced(model=_settled(fit.model, fit), tuning=None)


def _settled(model: Tunable[PenalizedFit], fit: PenalizedFit) -> Tunable[PenalizedFit]:
    value, tuning = _chosen(model, fit), fit.tuning
    if tuning is None:
        return model if value is None else model.at(value)
    return dataclasses.replace(model, **tuning.fixed).at(tuning.penalty if value is None else value)


class _Unexplained(Exception):
    """One fit along the grid neither agrees nor is explained."""


@dataclass(frozen=True)
class _Checked(Search):
    """Hands the rule the fits of backend `other`, each checked against the native one."""

    other: str
    causes: list[Cause | None]

    def fits(self, data: Data, penalties: Vector) -> Iterator[Any]:
        for at, native in enumerate(super().fits(data, penalties)):
            model = self.model.at(penalties[at])
            theirs = self.model.fit_along(data, penalties[: at + 1], self.other)
            comparison = compare_fits(native.replaced(model=model), theirs, fresh=True)
            if not comparison.verdict.passed:
                raise _Unexplained
            self.causes.append(comparison.cause)
            yield theirs

    def each(self, work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]:
        # Only this thread's calls to R are recorded.
        return map(work, tasks)


def explain_by_fits(search: Search, ours: Tuning, theirs: Tuning, backend: str) -> Cause | None:
    """Each side's fits must give that side's curve, and every pair of them must check out."""
    if not ours.has_grid or ours.others or not same_numbers(search.tuning(), ours):
        return None
    checked = _Checked(
        search.model, search.rule, search.data, search.backend, search.seed, backend, []
    )
    try:
        if not same_numbers(search.rule.curve(checked, ours.penalties), theirs):
            return None
    except _Unexplained:
        return None
    return together(
        checked.causes,
        f"that is confirmed for {sum(map(bool, checked.causes)):,} of the {len(checked.causes):,} "
        f"fits along the grid, the rest agree, and each side's fits give its {ours.criterion}.",
    )
