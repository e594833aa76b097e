"""R's answer assessed against a native fit, one step of a path at a time."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Matrix, symmetrized
from workbench.checking.causes import STOPPED_EARLY, Cause, tight_enough
from workbench.checking.check import check_of
from workbench.checking.compare import flawed
from workbench.checking.comparison import Comparison, Side, decide
from workbench.checking.coverage import coverage_of
from workbench.checking.difference import Difference
from workbench.core.result import NATIVE, Provenance
from workbench.methods.graphical_lasso.check import precision_differences
from workbench.referee.ruling import Ruling
from workbench.scripts.replay.saved_call import SavedCall

# The default threshold of glasso, and the fixed one of huge.
R_DEFAULT_ACCURACY = 1e-4
ROUNDING = 1e-12
OURS = Provenance(NATIVE)


@dataclass(frozen=True, slots=True)
class Assessment:
    """How one of R's answers differs from the native one, and what the referee makes of it."""

    differences: list[Difference]
    ruling: Ruling | None = None
    fit: Any = None  # R's answer as a fit

    @property
    def matches(self) -> bool:
        passed = self.ruling is None or self.ruling.passed
        return passed and all(difference.within for difference in self.differences)

    def plus(self, *more: Difference) -> "Assessment":
        return dataclasses.replace(self, differences=[*self.differences, *more])


def as_matrix(value: Any) -> Matrix:
    return np.atleast_2d(np.asarray(value, float))


def exactly(quantity: str, ours: ArrayLike, theirs: Any) -> Difference:
    """Compare counts, graphs or copies, which allow no error. A missing part differs."""
    return Difference.relative(quantity, ours, np.asarray(theirs, float), ROUNDING)


def assess_precision(call: SavedCall, ours: Any, tol: float, **answer: object) -> Assessment:
    """R's precision, and then any covariance, under R's names, held to a residual of `tol`."""
    matrices = {name: as_matrix(matrix) for name, matrix in answer.items()}
    found = precision_differences(ours, (tol + ours.model.tol) / 2, **matrices)
    precision = symmetrized(next(iter(matrices.values())))
    theirs = _stamped(call, ours.replaced(precision=precision), ours, tol)
    return Assessment(found, check_of(ours.model).judge(theirs, ours), theirs)


def assess_regressions(call: SavedCall, ours: Any, tol: float, coefficients: Matrix) -> Assessment:
    """`coefficients` are standardised, with a row for each response."""
    theirs = _stamped(call, ours.model.from_standardized(ours.data, coefficients), ours, tol)
    check = check_of(ours.model)
    return Assessment(check.differences(ours, theirs), check.judge(theirs, ours), theirs)


def conclude(
    call: SavedCall,
    fits: Sequence[Any],
    assessments: Sequence[Assessment],
    explain: Callable[[], Cause | None] = lambda: None,
) -> Comparison:
    """One verdict on all `assessments`, with the referee's on all the native `fits`."""
    native = _worst_ruling(check_of(fit.model).judge(fit, fit) for fit in fits)
    # The fits of one site share their code, so an audit of the rest of a fit speaks for many.
    due = not call.findings.get("audited") or call.turn.bit_count() == 1
    if due and (failed := flawed(fits[0], coverage_of(fits[0]))):
        call.findings["audited"] = False
        return failed
    call.findings["audited"] = True
    theirs = _worst_ruling(assessment.ruling for assessment in assessments)
    found = _worst_of_each(found for assessment in assessments for found in assessment.differences)
    return decide(Side(OURS, native), Side(call.provenance, theirs), found, explain)


def by_definition(call: SavedCall, *differences: Difference) -> Comparison:
    """A closed form with no referee, where any difference is a disagreement."""
    return decide(Side(OURS), Side(call.provenance), differences)


def stopped_early_here(
    call: SavedCall, solver: str, asked: float, matches_at: Callable[[float], bool]
) -> Cause | None:
    """The accuracy that settled an earlier call of the site is tried first, on this input."""
    known = call.findings.get("accuracy")
    if (tol := known if known and matches_at(known) else tight_enough(asked, matches_at)) is None:
        return None
    call.findings["accuracy"] = tol
    evidence = f"rerun for an accuracy of {tol:g}, it matches and passes."
    return STOPPED_EARLY.confirmed(evidence, solver=solver)


def noted(comparison: Comparison, *notes: str) -> Comparison:
    return dataclasses.replace(comparison, notes=(*comparison.notes, *filter(None, notes)))


def _stamped(call: SavedCall, fit: Any, ours: Any, tol: float) -> Any:
    model = dataclasses.replace(ours.model, tol=tol)
    return dataclasses.replace(fit, model=model, provenance=call.provenance)


def _worst_ruling(rulings: Iterable[Ruling | None]) -> Ruling | None:
    given = (ruling for ruling in rulings if ruling is not None)
    return max(given, key=lambda ruling: (not ruling.passed, ruling.error), default=None)


def _worst_of_each(differences: Iterable[Difference]) -> list[Difference]:
    worst: dict[str, Difference] = {}
    for found in differences:
        known = worst.get(found.quantity, found)
        largest = float(np.maximum(known.largest, found.largest))
        kept = max(known, found, key=lambda difference: difference.used)
        worst[found.quantity] = dataclasses.replace(kept, largest=largest)
    return list(worst.values())
