"""The base of the checks of estimators that accept a tuning rule."""

from typing import Any, TypeVar

from workbench.checking.check import Check
from workbench.results.base import Fit

M = TypeVar("M")
F = TypeVar("F", bound=Fit)


class PenalizedCheck(Check[M, F]):
    """Subclasses judge a fit at a numeric penalty; a model with a rule gets a `TunedCheck`."""

    def __new__(cls, model: Any) -> Any:
        from workbench.checking.tuned import TunedCheck

        return super().__new__(cls) if model.tuning_rule is None else TunedCheck(model)
