"""What the cross-check needs to know about a family of estimators."""

import dataclasses
import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from workbench.checking import checks
from workbench.checking.comparison import Cause
from workbench.checking.difference import Difference
from workbench.referee.ruling import Ruling
from workbench.results.base import Fit

M = TypeVar("M")
F = TypeVar("F", bound=Fit)
C = TypeVar("C", bound=type["Check[Any, Any]"])

CLOSED_FORM_TOLERANCE = 1e-10
# In steps, because on collinear columns rounding can keep R from ever meeting the last.
_TIGHTER = (1e-2, 1e-4)

_registered: dict[type, type["Check[Any, Any]"]] = {}


class Inconclusive(Exception):
    """Raised by a check that could detect nothing, such as on too short a run: "unchecked"."""


class Check(Generic[M, F]):
    """Judges answers to `model`. As it stands it suits closed forms, which must match to 1e-10."""

    def __init__(self, model: M) -> None:
        self.model = model

    def differences(self, ours: F, theirs: F) -> list[Difference]:
        """Whole quantities, with tolerances from stated accuracy or from Monte Carlo error."""
        others = theirs.quantities()
        return [
            Difference.relative(name, value, others.get(name, np.nan), CLOSED_FORM_TOLERANCE)
            for name, value in ours.quantities().items()
        ]

    def judge(self, fit: F, ours: F) -> Ruling | None:
        """The referee's ruling on `fit` as an answer to `self.model` on `ours.data`."""
        return None

    def explain(self, ours: F, theirs: F) -> Cause | None:
        """Confirm a cause by a test on this input.

        Called only if the referee passed `ours`, and `theirs` really is R's answer to the same
        question. A cause must account for the whole difference.
        """
        return None

    def tol_of(self, fit: Fit) -> float:
        """Another answer to this question is held to the accuracy that was asked of it."""
        model: Any = self.model
        asked: Any = fit.model if model.asks_the_same_as(fit.model) else model
        return float(asked.tol)

    def matches(self, ours: F, other: F) -> bool:
        """Whether `other` would agree: the test of a rerun."""
        ruling = self.judge(other, ours)
        close = all(difference.within for difference in self.differences(ours, other))
        return close and (ruling is None or ruling.passed)

    def stopped_early(self, ours: F, theirs: F) -> Cause | None:
        """The cause, if R matches once it is asked for more accuracy."""
        model: Any = self.model
        backend, asked = theirs.provenance.backend, min(model.tol, self.tol_of(theirs))
        for factor in _TIGHTER:
            tighter = dataclasses.replace(model, tol=max(asked * factor, 1e-12))
            rerun = tighter.fit(ours.data, backend=backend)
            if self.matches(ours, dataclasses.replace(rerun, model=model)):
                evidence = f"rerun with tol={tighter.tol:g}, it matches and passes."
                return Cause(f"{backend} stopped early", evidence)
        return None


def checks_for(*models: type) -> Callable[[C], C]:
    """Register a `Check` for these specifications and their subclasses."""

    def register(check: C) -> C:
        _registered.update(dict.fromkeys(models, check))
        return check

    return register


def check_of(model: object) -> Check[Any, Any]:
    load_checks()
    known = (_registered[kind] for kind in type(model).__mro__ if kind in _registered)
    return next(known, Check)(model)


@functools.cache
def load_checks() -> None:
    for module in pkgutil.iter_modules(checks.__path__):
        importlib.import_module(f"{checks.__name__}.{module.name}")
