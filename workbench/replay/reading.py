"""R's answer read against a native fit, one step of a path at a time."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Matrix, symmetrized
from workbench.checking.check import check_of
from workbench.checking.comparison import Cause, Comparison, Side, decide
from workbench.checking.difference import Difference
from workbench.checking.rounding import widest_tolerance
from workbench.referee.glasso import sensitivity
from workbench.referee.ruling import Ruling
from workbench.replay.saved_call import SavedCall
from workbench.results.base import NATIVE, Provenance

# The default threshold of glasso, and the fixed one of huge.
STATED_ACCURACY = 1e-4
ROUNDING = 1e-12
OURS = Provenance(NATIVE)


@dataclass(frozen=True, slots=True)
class Reading:
    differences: list[Difference]
    ruling: Ruling | None = None
    fit: Any = None  # R's answer as a fit

    @property
    def matches(self) -> bool:
        passed = self.ruling is None or self.ruling.passed
        return passed and all(difference.within for difference in self.differences)

    def plus(self, *more: Difference) -> "Reading":
        return dataclasses.replace(self, differences=[*self.differences, *more])


@dataclass(frozen=True, slots=True)
class _Causes(Cause):
    """`evidence` gives each cause with its own test."""

    def __str__(self) -> str:
        return self.evidence


def together(causes: Sequence[Cause]) -> Cause | None:
    names = "; ".join(dict.fromkeys(cause.name for cause in causes))
    return _Causes(names, " Also, ".join(map(str, causes))) if causes else None


def as_matrix(value: Any) -> Matrix:
    return np.atleast_2d(np.asarray(value, float))


def exactly(quantity: str, ours: ArrayLike, theirs: Any) -> Difference:
    """For counts, graphs and copies. What R left out differs."""
    return Difference.relative(quantity, ours, np.asarray(theirs, float), ROUNDING)


def tolerance(matrix: Matrix, reach: Matrix | float, residuals: float) -> Matrix:
    """How far the two sides' `residuals` together may move each entry, however ill-conditioned."""
    sizes = np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    return np.minimum(residuals * reach, widest_tolerance(residuals / 2) * sizes)


def read_precision(
    call: SavedCall, ours: Any, tol: float, precision: tuple[str, Any], *covariance: tuple[str, Any]
) -> Reading:
    """Each matrix comes with R's name for it, and is held to a residual of `tol`."""
    units, both = np.outer(ours.data.scale, ours.data.scale), tol + ours.model.tol
    standardized, given = ours.precision * units, as_matrix(precision[1])
    precision_reach, covariance_reach = sensitivity(standardized)
    allowed = tolerance(standardized, precision_reach, both)
    found = [Difference.between(precision[0], standardized, given * units, allowed)]
    fitted = ours.covariance / units
    found += [
        Difference.between(
            name, fitted, as_matrix(matrix) / units, tolerance(fitted, covariance_reach, both)
        )
        for name, matrix in covariance
    ]
    theirs = _stamped(call, dataclasses.replace(ours, precision=symmetrized(given)), ours, tol)
    return Reading(found, check_of(ours.model).judge(theirs, ours), theirs)


def read_regressions(call: SavedCall, ours: Any, tol: float, coefficients: Matrix) -> Reading:
    """`coefficients` are standardised, with a row for each response."""
    theirs = _stamped(call, ours.model.from_standardized(ours.data, coefficients), ours, tol)
    check = check_of(ours.model)
    return Reading(check.differences(ours, theirs), check.judge(theirs, ours), theirs)


def conclude(
    call: SavedCall,
    fits: Iterable[Any],
    readings: Sequence[Reading],
    explain: Callable[[], Cause | None] = lambda: None,
) -> Comparison:
    """One verdict on all `readings`, with the referee's on all the native `fits`."""
    native = _worst_ruling(check_of(fit.model).judge(fit, fit) for fit in fits)
    theirs = _worst_ruling(reading.ruling for reading in readings)
    found = _worst_of_each(found for reading in readings for found in reading.differences)
    return decide(Side(OURS, native), Side(call.provenance, theirs), found, explain)


def by_definition(call: SavedCall, *differences: Difference) -> Comparison:
    """A closed form with no referee, where any difference is a disagreement."""
    return decide(Side(OURS), Side(call.provenance), differences)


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
