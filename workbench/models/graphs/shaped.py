"""What the estimators with a `shape` share, and how their searches end where estimates do."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from workbench.data.base import Data
from workbench.errors import InputError
from workbench.models.shapes import checked_concavity, concavity_in_use
from workbench.models.tuning.penalized import PenalizedEstimator
from workbench.models.tuning.rules import RIC, ChanceLevel, GridRule, checked_penalty
from workbench.models.tuning.search import Search
from workbench.native.penalties import Shape
from workbench.native.regression.problem import Problem
from workbench.r.reweighted import Question
from workbench.results.tuning import PenalizedFit
from workbench.runtime.settings import require_count, require_flag, require_number

F = TypeVar("F", bound=PenalizedFit)

_SINGULAR = 1e-8


class PenaltyTooSmall(InputError):
    """There is no usable estimate at `penalty`, so a search need go no lower."""

    def __init__(self, message: str, penalty: float) -> None:
        super().__init__(message, penalty)
        self.penalty = penalty

    def __str__(self) -> str:
        return str(self.args[0])


def is_invertible(data: Data) -> bool:
    if data.n is not None and data.n < data.p + (not data.mean_known):
        return False
    return bool(np.linalg.eigvalsh(data.correlation)[0] > _SINGULAR)


@dataclass(frozen=True, repr=False)
class ShapedEstimator(PenalizedEstimator[F]):
    """Subclasses declare the settings below as fields, in their own order, or fix them."""

    if TYPE_CHECKING:
        penalty: Any = None
        shape: Shape = "lasso"
        concavity: float | None = None
        standardize: bool = True
        tol: float = 1e-6
        max_iter: int = 10_000

    def __post_init__(self) -> None:
        require_flag("standardize", self.standardize)
        self.normalize(
            penalty=checked_penalty(self.penalty),
            concavity=checked_concavity(self.shape, self.concavity),
        )
        self.check_accuracy()
        if self.shape == "adaptive" and isinstance(self.penalty, RIC | ChanceLevel):
            raise InputError(
                f"{type(self.penalty).__name__} gives a penalty on the lasso's scale, not the "
                "adaptive lasso's"
            )

    def check_accuracy(self) -> None:
        self.normalize(
            tol=require_number("tol", self.tol, at_least=1e-12, at_most=0.1),
            max_iter=require_count("max_iter", self.max_iter),
        )

    def penalty_on(self, data: Data) -> float:
        """The penalty as a number."""
        if not isinstance(self.penalty, float):
            raise InputError(f"a bare result does not say which penalty {self.penalty!r} chose")
        return self.penalty

    def has_plain_pilot(self, data: Data) -> bool:
        """Whether the adaptive weights come from the unpenalised estimate, not from the lasso."""
        return self.shape == "adaptive" and is_invertible(data)

    def regression_problem(self, data: Data) -> Problem:
        concavity = concavity_in_use(self.shape, self.concavity)
        units = np.array(self.penalty_scale(data))
        return Problem(units, self.shape, concavity, False, self.tol, self.max_iter)

    def question_for_r(self, data: Data) -> Question:
        concavity = concavity_in_use(self.shape, self.concavity)
        penalty, plain_pilot = self.penalty_on(data), self.has_plain_pilot(data)
        return Question(self.shape, penalty, concavity, plain_pilot, self.tol, self.max_iter)

    def tuned(self, search: Search) -> F:
        """Cuts the grid short above a penalty that proves too small."""
        try:
            return super().tuned(search)
        except PenaltyTooSmall as error:
            if not isinstance(rule := search.rule, GridRule):
                raise
            *_, grid = rule.grids(self.largest_penalty(search.data))
            if not (usable := grid[grid > error.penalty]).size:
                raise
            shorter = dataclasses.replace(rule, grid=usable)
            fit = self.tuned(dataclasses.replace(search, rule=shorter))
            note = f"The grid was cut short: {error}."
            return dataclasses.replace(fit, notes=(*fit.notes, note))

    def require_unsaturated(self, fit: F, most_predictors: int) -> None:
        """log RSS has no floor as a regression nears an exact fit, so criteria stop short of it."""
        assert isinstance(fit.penalty, float)
        if most_predictors > fit.data.require_n("an information criterion") / 2:
            raise PenaltyTooSmall(
                f"at a penalty of {fit.penalty:.3g} a regression has more than n/2 predictors, "
                "too many for an information criterion",
                fit.penalty,
            )
