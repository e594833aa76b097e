"""The graphical lasso by an interior-point method."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from workbench.arrays import Vector, outer
from workbench.core.estimator import backend
from workbench.core.graph_fit import PrecisionFit
from workbench.core.result import Convergence
from workbench.core.tuning.tunable import Penalty, Tunable
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.kernels.interior_point import MOST_VARIABLES, max_det
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.penalized.rules import GRAPH_RULES
from workbench.runtime.settings import Count, number


@dataclass(frozen=True, repr=False)
class MaxDet(Tunable[PrecisionFit]):
    """The graphical lasso by an interior-point method: a second opinion, up to 60 variables.

    Maximise log det W subject to W_ii = S_ii and ``|W_ij - S_ij| <= penalty`` (Yuan and Lin 2007;
    Banerjee, El Ghaoui and d'Aspremont 2008). The inverse of W is the answer of `GraphicalLasso`
    with the same settings.

    Parameters
    ----------
    penalty : float or rule
        The positive bound on the distance of W's entries from S's, or a rule that chooses it.
    standardize : bool
        Whether S is the correlation matrix. Results are in the input's units either way.
    tol : float
        The largest violation of the optimality conditions, on the correlation scale.
    max_iter : int
        The most Newton steps, each of which costs of the order of p^6 operations.
    """

    rules = GRAPH_RULES
    finds_graph = True

    penalty: Penalty
    _: KW_ONLY
    standardize: bool = True
    tol: Annotated[float, number(at_least=1e-10, at_most=0.1)] = 1e-6
    max_iter: Count = 500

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
            weights = penalty / outer(units)
            optimum = max_det(data.correlation, weights, self.tol, self.max_iter, dual)
            dual = optimum.dual
            yield PrecisionFit(
                data=data,
                precision=optimum.precision / data.units,
                penalty=penalty,
                convergence=Convergence(optimum.steps, optimum.residual),
            )

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        return self.by_descent.deviance_floor(data, smallest_penalty)

    def adopt(self, result: object, data: Data) -> PrecisionFit:
        return self.by_descent.adopt(result, data)

    @backend("glasso")
    def _glasso(self, data: Data, seed: int) -> PrecisionFit:
        return self.by_descent.fit(data, backend="glasso")
