"""What the estimators with a `shape` share: the penalty's form, and when a fit is too dense."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.tuned_fit import PenalizedFit
from workbench.core.tuning.tunable import TooDense
from workbench.data.base import Data
from workbench.errors import ConvergenceError, InputError
from workbench.kernels.penalties import Shape, profile
from workbench.kernels.regression import Stage
from workbench.methods.penalized.rules import RIC, ChanceLevel
from workbench.runtime.settings import (
    number,
    require_number,
)

# An adaptive weight divides by the pilot, which magnifies its error.
PILOT_ACCURACY = 1e-3
# In R, the weights settle this much more closely than the residual that was asked for.
_SETTLED_IN_R = 0.01
# The default, and the bound that it must exceed.
_CONCAVITIES = {"scad": (3.7, 2.0), "mcp": (3.0, 1.0)}


ShapedTolerance = Annotated[float, number(at_least=1e-12, at_most=0.1)]


def checked_concavity(shape: Shape, concavity: float | None) -> float | None:
    """None stays None, and stands for the shape's default."""
    if concavity is None:
        return None
    if shape not in _CONCAVITIES:
        raise InputError(f"concavity belongs to the shapes 'scad' and 'mcp', not to {shape!r}")
    return require_number(f"concavity for {shape!r}", concavity, above=_CONCAVITIES[shape][1])


def concavity_in_use(shape: Shape, concavity: float | None) -> float | None:
    """`concavity`, or by default 3.7 for SCAD and 3 for MCP; None for the other shapes."""
    if concavity is None and shape in _CONCAVITIES:
        return _CONCAVITIES[shape][0]
    return concavity


@dataclass(frozen=True, slots=True)
class Shaping:
    """All the settings of a penalised fit but the size of its penalty."""

    tol: float
    max_iter: int
    shape: Shape = "lasso"
    concavity: float | None = None
    standardize: bool = True
    square_root: bool = False

    def require_suited_to(self, penalty: object) -> None:
        checked_concavity(self.shape, self.concavity)
        if self.shape == "adaptive" and isinstance(penalty, RIC | ChanceLevel):
            raise InputError(
                f"{type(penalty).__name__} gives a penalty on the lasso's scale, not the "
                "adaptive lasso's"
            )

    @property
    def concavity_in_use(self) -> float | None:
        found = concavity_in_use(self.shape, self.concavity)
        return None if found is None else float(found)

    def has_plain_pilot(self, data: Data) -> bool:
        """Whether the adaptive weights come from the unpenalised estimate, not from the lasso."""
        return self.shape == "adaptive" and data.is_invertible

    def lasso_stage(self, penalty: float) -> Stage:
        """The lasso: the whole answer, the start of a concave shape, or an adaptive pilot."""
        tol = max(self.tol * PILOT_ACCURACY, 1e-14) if self.shape == "adaptive" else self.tol
        return Stage(float(penalty), np.inf, np.inf, self.square_root, tol, self.max_iter)

    def final_stage(self, penalty: float) -> Stage:
        form = profile(self.shape, float(penalty), self.concavity_in_use)
        return Stage(*form, self.square_root, self.tol, self.max_iter)

    def require_accuracy(self, residual: float) -> None:
        if not residual <= self.tol:
            raise ConvergenceError(
                f"a penalised regression stopped at a residual of {residual:.1e}, short of "
                f"tol={self.tol:g}; raise the penalty, tol or max_iter"
            )

    def for_r(self, penalty: float, plain_pilot: bool) -> dict[str, object]:
        """The arguments of the R scripts. `plain_pilot` asks for the unpenalised adaptive pilot."""
        return {
            "shape": "square_root" if self.square_root else self.shape,
            "penalty": penalty,
            "concavity": self.concavity_in_use,
            "plain_pilot": plain_pilot,
            "tol": max(self.tol * _SETTLED_IN_R, 1e-13),
            "max_iter": self.max_iter,
        }


def require_unsaturated(fit: PenalizedFit, most_predictors: int) -> None:
    """log RSS has no floor as a regression nears an exact fit, so criteria stop short of it."""
    assert isinstance(fit.penalty, float)
    if most_predictors > fit.data.require_n("an information criterion") / 2:
        raise TooDense(
            f"at a penalty of {fit.penalty:.3g} a regression has more than n/2 predictors, "
            "too many for an information criterion",
            fit.penalty,
        )


def require_optimum(data: Data, penalty: float) -> None:
    if penalty == 0:
        data.require_full_rank("a penalty of zero", "use a positive penalty")
