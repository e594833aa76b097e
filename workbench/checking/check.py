"""What the cross-check needs to know about a family of estimators."""

import dataclasses
import functools
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np

from workbench.checking.causes import Cause, stopped_early
from workbench.checking.difference import Difference
from workbench.checking.report import Report
from workbench.core.estimator import Fit
from workbench.core.tuning.tunable import Rule, Tunable
from workbench.data.base import Data
from workbench.referee.ruling import Ruling

M = TypeVar("M")
F = TypeVar("F", bound=Fit)
C = TypeVar("C", bound=type["Check[Any, Any]"])

CLOSED_FORM_TOLERANCE = 1e-10

_registered: dict[type, type["Check[Any, Any]"]] = {}


# Each has R read the raw table for itself, and compares that with the native reading.
INPUT_TESTS: list[Callable[[Data], list[Difference]]] = []
# Each begins something that a cross-check would wait for later, such as the start of R.
PREPARATIONS: list[Callable[[], None]] = []


class Inconclusive(Exception):
    """A check could detect nothing, as on too short a run. The verdict is then "unchecked"."""


class Check(Generic[M, F]):
    """Judges answers to `model`. As it stands it suits closed forms, which must match to 1e-10."""

    # Whether this check also judges how a setting was chosen. If not, `TunedCheck` does that.
    covers_tuning: ClassVar[bool] = False

    def __init__(self, model: M) -> None:
        self.model = model

    def ask(self, ours: F, backend: str, seed: int | None) -> F:
        """R's answer for a cross-check. A family may give R a run length of its own."""
        return cast(F, ours.model.fit(ours.data, backend=backend, seed=seed))

    def differences(self, ours: F, theirs: F) -> list[Difference]:
        """Compare whole quantities, within the solvers' accuracy or their Monte Carlo error."""
        others = theirs.quantities()
        return [
            Difference.relative(name, value, others.get(name, np.nan), CLOSED_FORM_TOLERANCE)
            for name, value in ours.quantities().items()
        ]

    def judge(self, fit: F, ours: F) -> Ruling | None:
        """The referee's ruling on `fit` as an answer to `self.model` on `ours.data`."""
        return None

    def judge_alone(self, ours: F) -> Ruling | None:
        """The referee's ruling on a fit too large to go to R as dense matrices; else None."""
        return None

    def explain(self, ours: F, theirs: F) -> Cause | None:
        """Confirm a cause by a test on this input.

        Called only if the referee passed `ours`, and `theirs` really is R's answer to the same
        question. A cause must account for the whole difference.
        """
        return None

    def extended(self, report: Report, ours: F) -> Report:
        """Add to a cross-check what this family's reports show besides the comparisons."""
        return report

    def tol_of(self, fit: Fit) -> float:
        """The accuracy to which a fit is held: its own, if it answers this same question."""
        model: Any = self.model
        asked: Any = fit.model if model.asks_the_same_as(fit.model) else model
        return float(asked.tol)

    def matches(self, ours: F, other: F) -> bool:
        """Whether `other`, which is usually a rerun in R, would get the verdict "agree"."""
        ruling = self.judge(other, ours)
        close = all(difference.within for difference in self.differences(ours, other))
        return close and (ruling is None or ruling.passed)

    def stopped_early(self, ours: F, theirs: F) -> Cause | None:
        """The cause, if R matches once it is asked for more accuracy."""
        backend = theirs.provenance.backend

        def matches_at(tol: float) -> bool:
            rerun = self.at_tol(tol).fit(ours.data, backend=backend)
            return self.matches(ours, rerun.replaced(model=self.model))

        return stopped_early(backend, min(self.tol_of(ours), self.tol_of(theirs)), matches_at)

    def at_tol(self, tol: float) -> Any:
        return dataclasses.replace(cast(Any, self.model), tol=tol)


def checks_for(*models: type) -> Callable[[C], C]:
    """Register a `Check` for these specifications and their subclasses."""

    def register(check: C) -> C:
        _registered.update(dict.fromkeys(models, check))
        return check

    return register


def check_of(model: object) -> Check[Any, Any]:
    load_checks()
    known = (_registered[kind] for kind in type(model).__mro__ if kind in _registered)
    check = next(known, Check)
    searches = isinstance(model, Tunable) and model.searched and not check.covers_tuning
    return (_registered[Rule] if searches else check)(model)


@functools.cache
def load_checks() -> None:
    """Import every module that registers a check or a defect. They are found by their names."""
    package = Path(__file__).parents[1]
    for pattern in ("checking/tuned.py", "methods/*/check.py", "r/packages/*/*defects.py"):
        for path in sorted(package.glob(pattern)):
            parts = path.relative_to(package.parent).with_suffix("").parts
            importlib.import_module(".".join(parts))
