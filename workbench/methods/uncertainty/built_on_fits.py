"""The check of a result that is worked out from other fits, such as those to resamples."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.arrays import Array, Indices
from workbench.checking.causes import Cause, Defect, together
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, check_of
from workbench.checking.compare import compare_fits
from workbench.checking.difference import Difference
from workbench.checking.rounding import widest_tolerance
from workbench.core.estimator import Fit
from workbench.methods.uncertainty.refits import Resampled, as_row, network_by
from workbench.referee.audit import ROUNDING, mismatch
from workbench.referee.ruling import Ruling

# A strength moves by some multiple of a fit's residual. A refit beyond this is checked alone.
_MOVEMENT = 20
_SUMMARY_MOVEMENT = 100
_FOLLOWS = Defect(
    "summary-within-accuracy",
    "a summary turns on less than the solvers' accuracy",
    "The networks match, and each side's counts, paths and p-values follow from its own networks.",
)


class BuiltOnFitsCheck(Check[Any, Any]):
    """Counts and shortest paths jump with the weights, so no tolerance on them proves anything.

    The networks are therefore compared at the solvers' accuracy, and the referee holds each side's
    summaries to that side's own networks, to rounding.
    """

    def due(self, fit: Any) -> Mapping[str, Array]:
        """The referee's summaries of the networks in `fit`, by attribute."""
        raise NotImplementedError

    def estimates(self, fit: Any) -> Mapping[str, Fit]:
        return {"estimate": fit.estimate}

    def resamples(self, ours: Any) -> tuple[Resampled, list[tuple[Indices, int]]] | None:
        """What the rows of `draws` were fitted to; None if they are part of an estimate."""
        return None

    def resampled_estimator(self, ours: Any) -> Any:
        return self.model.estimator

    def differences(self, ours: Any, theirs: Any) -> list[Difference]:
        found, others = [], self.estimates(theirs)
        for name, fit in self.estimates(ours).items():
            found += [
                dataclasses.replace(each, quantity=f"{name}'s {each.quantity}")
                for each in check_of(fit.model).differences(fit, others[name])
            ]
        if hasattr(ours, "fitted"):
            found.append(Difference.between("resamples fitted", ours.fitted, theirs.fitted, 0))
            if ours.draws.shape == theirs.draws.shape:
                gaps, allowed = (ours.draws - theirs.draws).data, self._allowed(_MOVEMENT)
                found.append(Difference.between("resampled strengths", gaps, 0 * gaps, allowed))
        for name in ours.quantities():
            own, other = (np.asarray(getattr(side, name), float) for side in (ours, theirs))
            if own.shape == other.shape:
                both_missing = np.isnan(own) & np.isnan(other)
                own, other = np.where(both_missing, 0, own), np.where(both_missing, 0, other)
            allowed = self._allowed(_SUMMARY_MOVEMENT) * np.maximum(np.abs(own), 1)
            found.append(Difference.between(name, own, other, allowed))
        return found

    def judge(self, fit: Any, ours: Any) -> Ruling:
        if flaw := self._flaw(fit):
            return Ruling("consistency", math.inf, 0.0, remark=flaw)
        pairs = zip(self.estimates(fit).values(), self.estimates(ours).values(), strict=True)
        rulings = [check_of(own.model).judge(each, own) for each, own in pairs]
        return max(
            filter(None, rulings),
            key=lambda ruling: (not ruling.passed, ruling.error),
            default=Ruling("consistency", 0.0, 0.0),
        )

    def explain(self, ours: Any, theirs: Any) -> Cause | None:
        """Every fit that differs must be reproduced, and pass the estimator's own check."""
        if self._flaw(theirs) or ours.provenance.seed != theirs.provenance.seed:
            return None
        pairs = zip(self.estimates(ours).values(), self.estimates(theirs).values(), strict=True)
        comparisons, apart = [compare_fits(*pair, fresh=False) for pair in pairs], np.empty(0, int)
        # R's own rows, since their last digits can decide what it selects.
        if (resamples := self.resamples(theirs)) is not None:
            if not np.array_equal(ours.fitted, theirs.fitted):
                return None
            (data, tasks), allowed = resamples, self._allowed(_MOVEMENT)
            apart = np.flatnonzero(abs(ours.draws - theirs.draws).max(axis=1).toarray() > allowed)
            for place in apart:
                rows, seed = tasks[place]
                taken, inner = data.take(rows), self.resampled_estimator(ours)
                fits = [network_by(inner, taken, seed, in_r=in_r) for in_r in (False, True)]
                for fit, side in zip(fits, (ours, theirs), strict=True):
                    if not abs(as_row(fit.graph) - side.draws[[place]]).max() <= allowed:
                        return None
                comparisons.append(compare_fits(*fits, fresh=True))
        if not all(comparison.verdict.passed for comparison in comparisons):
            return None
        alone = f", also the {len(apart)} resamples that differ when each is checked alone"
        evidence = (
            f"the networks agree or are explained{alone * bool(len(apart))}, and each side's "
            "summaries follow from its own."
        )
        return together((c.cause for c in comparisons), evidence) or _FOLLOWS.confirmed(evidence)

    def _flaw(self, fit: Any) -> str:
        try:
            with np.errstate(all="ignore"):
                summaries = self.due(fit)
        except (ArithmeticError, LookupError, ValueError):
            return "holds networks that cannot be read"
        for name, due in summaries.items():
            size = np.maximum(np.abs(due), 1) if due.dtype.kind == "f" else None
            if flaw := mismatch(getattr(fit, name), due, ROUNDING, size):
                return f"has summaries that do not follow from its networks ({name} {flaw})"
        return ""

    def _allowed(self, movement: float) -> float:
        inner = getattr(self.model.estimator, "estimator", self.model.estimator)
        tol = float(getattr(inner, "tol", CLOSED_FORM_TOLERANCE))
        return min(movement * tol, widest_tolerance())
