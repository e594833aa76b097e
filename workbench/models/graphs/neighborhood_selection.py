"""Neighbourhood selection."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import get_args

import numpy as np

from workbench.arrays import Vector
from workbench.data.base import Data
from workbench.data.square import aligned, as_square_table
from workbench.errors import UnsupportedError
from workbench.models.base import backend
from workbench.models.graphs.nodewise import NodewiseEstimator, require_optimum
from workbench.models.tuning.huge_select import huge_curve
from workbench.models.tuning.rules import Automatic, Rule
from workbench.models.tuning.search import Search
from workbench.native.penalties import Shape
from workbench.r import graph_estimators as r
from workbench.results.neighborhoods import EdgeRule, NeighborhoodFit
from workbench.results.tuning import Tuning
from workbench.runtime.settings import require_choice

_DEFAULT_RULE = Automatic()


@dataclass(frozen=True, repr=False)
class NeighborhoodSelection(NodewiseEstimator[NeighborhoodFit]):
    """Graph from each variable's penalised regression on the others.

    For each j, minimise |x_j - X b|^2 / 2n + sum P(|b_k|) over the other columns (Meinshausen and
    Bühlmann 2006), all standardised if `standardize` is set. `rule` joins two variables if either
    selects the other ("or") or if both do ("and"). `penalty` is a number or a tuning rule, and
    `shape` and `concavity` give P. Concave shapes start from the lasso and reach a stationary
    point. `tol` bounds the violation of its conditions on the correlation scale.
    """

    penalty: float | Rule = _DEFAULT_RULE
    _: KW_ONLY
    rule: EdgeRule = "or"
    shape: Shape = "lasso"
    concavity: float | None = None
    standardize: bool = True
    tol: float = 1e-6
    max_iter: int = 10_000

    def __post_init__(self) -> None:
        require_choice("rule", self.rule, get_args(EdgeRule))
        super().__post_init__()

    def adopt(self, result: object, data: Data) -> NeighborhoodFit:
        """`result` has variable j's coefficients in row j, in the input's units."""
        what = "the matrix of coefficients"
        coefficients = aligned(as_square_table(result, what), data.names, what)
        return self.from_standardized(data, coefficients * data.scale / data.scale[:, None])

    def by_huge(self, data: Data, penalties: Sequence[float]) -> NeighborhoodFit:
        """huge's answer at the end of a path, which must be this penalty."""
        return self.from_standardized(data, r.huge_neighborhoods(data.correlation, penalties))

    def package_curve(self, search: Search, grid: Vector) -> Tuning | None:
        if search.backend != "huge":
            return None
        self._require_lasso(search.data, "huge")
        return huge_curve(search, grid, method="mb", scr=False, sym=self.rule)

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> NeighborhoodFit:
        self._require_lasso(data, "huge")
        require_optimum(data, penalty := self.penalty_on(data))
        return self.by_huge(data, [penalty])

    @backend("glasso")
    def _glasso(self, data: Data, seed: int) -> NeighborhoodFit:
        self._require_lasso(data, "glasso")
        require_optimum(data, penalty := self.penalty_on(data))
        units = self.penalty_scale(data)
        weights = penalty / np.outer(units, units)
        coefficients = r.glasso_neighborhoods(data.correlation, weights, self.tol)
        return self.from_standardized(data, coefficients)

    def _require_lasso(self, data: Data, package: str) -> None:
        if self.shape != "lasso":
            raise UnsupportedError(f"{package} has only the lasso; backend 'glmnet' has any shape")
        if data.p == 1:
            raise UnsupportedError(f"{package} needs two variables; backend 'glmnet' does not")
        if package == "huge" and not self.standardize:
            raise UnsupportedError("huge always standardises; backend 'glmnet' does not")
