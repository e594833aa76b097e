"""The graphical lasso by an interior-point method."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Vector
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.models.base import backend
from workbench.models.graphs.graphical_lasso import GraphicalLasso
from workbench.models.tuning.penalized import PenalizedGraphEstimator
from workbench.models.tuning.rules import Rule, checked_penalty
from workbench.native.precision.interior_point import MOST_VARIABLES, max_det
from workbench.results.base import NATIVE, Convergence
from workbench.results.graphs import PrecisionFit
from workbench.runtime.settings import require_count, require_flag, require_number


@dataclass(frozen=True, repr=False)
class MaxDet(PenalizedGraphEstimator[PrecisionFit]):
    """The graphical lasso by an interior-point method: a second opinion, up to 60 variables.

    Maximise log det W subject to W_ii = S_ii and |W_ij - S_ij| <= penalty (Yuan and Lin 2007;
    Banerjee, El Ghaoui and d'Aspremont 2008). The inverse of W is the answer of `GraphicalLasso`
    with the same settings. `max_iter` limits the Newton steps, each of which costs p^6.
    """

    penalty: float | Rule
    _: KW_ONLY
    standardize: bool = True
    tol: float = 1e-6
    max_iter: int = 500

    def __post_init__(self) -> None:
        require_flag("standardize", self.standardize)
        self.normalize(
            penalty=checked_penalty(self.penalty),
            tol=require_number("tol", self.tol, at_least=1e-10, at_most=0.1),
            max_iter=require_count("max_iter", self.max_iter),
        )

    @property
    def by_descent(self) -> GraphicalLasso:
        """The same question, for coordinate descent."""
        return GraphicalLasso(self.penalty, standardize=self.standardize, tol=self.tol)

    def descend(self, data: Data, penalties: Vector) -> Iterator[PrecisionFit]:
        if data.p > MOST_VARIABLES:
            raise InputError(
                f"the interior-point solver takes at most {MOST_VARIABLES} variables, got "
                f"{data.p:,}; wb.GraphicalLasso solves the same problem at any size"
            )
        units, dual = self.penalty_scale(data), None
        for penalty in map(float, penalties):
            if penalty == 0:
                raise InputError("a penalty of zero leaves no interior; use wb.GraphicalLasso(0)")
            weights = penalty / np.outer(units, units)
            optimum = max_det(data.correlation, weights, self.tol, self.max_iter, dual)
            dual = optimum.dual
            yield PrecisionFit(
                data=data,
                precision=optimum.precision / np.outer(data.scale, data.scale),
                penalty=penalty,
                convergence=Convergence(optimum.steps, optimum.residual),
            )

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        return self.by_descent.deviance_floor(data, smallest_penalty)

    def adopt(self, result: object, data: Data) -> PrecisionFit:
        return self.by_descent.adopt(result, data)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> PrecisionFit:
        return next(self.descend(data, np.array([self.penalty])))

    @backend("glasso")
    def _glasso(self, data: Data, seed: int) -> PrecisionFit:
        return self.by_descent.fit(data, backend="glasso")
