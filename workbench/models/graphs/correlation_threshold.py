"""The graph of large correlations."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from workbench.arrays import Mask, Vector
from workbench.data.base import Data
from workbench.models.base import backend
from workbench.models.tuning.huge_select import huge_curve
from workbench.models.tuning.penalized import PenalizedGraphEstimator
from workbench.models.tuning.rules import RIC, ChanceLevel, EdgeCount, Rule, StARS, checked_penalty
from workbench.models.tuning.search import Search
from workbench.r.graph_estimators import huge_threshold
from workbench.results.base import NATIVE
from workbench.results.graph_estimates import CorrelationGraphFit
from workbench.results.tuning import Tuning


@dataclass(frozen=True, repr=False)
class CorrelationThreshold(PenalizedGraphEstimator[CorrelationGraphFit]):
    """Graph of the pairs whose absolute correlation exceeds the penalty.

    Its edges are marginal, not conditional, dependences. It has the connected components of the
    graphical lasso at the same penalty. `penalty` is a number, or a rule that needs no likelihood:
    ChanceLevel, which is the default, EdgeCount, StARS or RIC.
    """

    rules: ClassVar[tuple[type[Rule], ...]] = (StARS, RIC, ChanceLevel, EdgeCount)

    penalty: float | Rule = field(default=ChanceLevel())

    def __post_init__(self) -> None:
        self.normalize(penalty=checked_penalty(self.penalty))

    def package_curve(self, search: Search, grid: Vector) -> Tuning | None:
        return huge_curve(search, grid, method="ct") if search.backend == "huge" else None

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CorrelationGraphFit:
        assert isinstance(self.penalty, float)
        return self._as_fit(data, np.abs(data.correlation) > self.penalty)

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> CorrelationGraphFit:
        assert isinstance(self.penalty, float)
        return self._as_fit(data, huge_threshold(data.correlation, self.penalty))

    def _as_fit(self, data: Data, kept: Mask) -> CorrelationGraphFit:
        assert isinstance(self.penalty, float)
        correlation = np.where(kept, data.correlation, np.eye(data.p))
        return CorrelationGraphFit(data=data, correlation=correlation, penalty=self.penalty)
