"""The graph of large correlations."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Mask, Vector
from workbench.core.estimator import backend
from workbench.core.graph import Graph
from workbench.core.graph_fit import GraphFit
from workbench.core.result import NATIVE
from workbench.core.sparse import HeldSparsely, held
from workbench.core.tuned_fit import PenalizedFit, Tuning
from workbench.core.tuning.tunable import Penalty, Search, Tunable
from workbench.data.base import Data
from workbench.methods.penalized.rules import RULES_WITHOUT_LIKELIHOOD, ChanceLevel
from workbench.r.packages.huge.adapter import huge_threshold
from workbench.r.packages.huge.selection import huge_curve


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CorrelationGraphFit(PenalizedFit, GraphFit):
    """A graph of large marginal correlations: a missing edge is no conditional independence."""

    quantity_names = ("correlation", "adjacency")

    correlation: HeldSparsely = HeldSparsely()

    def _graph(self) -> Graph:
        kept = held(self, "correlation")
        return Graph.of_matrices(self.names, "marginal", kept, "correlation", correlation=kept)


@dataclass(frozen=True, repr=False)
class CorrelationThreshold(Tunable[CorrelationGraphFit]):
    """Graph of the pairs whose absolute correlation exceeds the penalty.

    Its edges are marginal, not conditional, dependences. It has the connected components of the
    graphical lasso at the same penalty.

    Parameters
    ----------
    penalty : float or rule
        The size that a correlation must exceed, or a rule that needs no likelihood: `ChanceLevel`,
        `EdgeCount`, `StARS` or `RIC`.
    """

    rules = RULES_WITHOUT_LIKELIHOOD
    finds_graph = True

    penalty: Penalty = ChanceLevel()

    def package_curve(self, search: Search, grid: Vector) -> Tuning | None:
        return huge_curve(search, grid, method="ct") if search.backend == "huge" else None

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CorrelationGraphFit:
        return self._as_fit(data, np.abs(data.correlation) > self.penalty_on(data))

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> CorrelationGraphFit:
        return self._as_fit(data, huge_threshold(data.correlation, self.penalty_on(data)))

    def _as_fit(self, data: Data, kept: Mask) -> CorrelationGraphFit:
        assert isinstance(self.penalty, float)
        correlation = np.where(kept, data.correlation, np.eye(data.p))
        return CorrelationGraphFit(data=data, correlation=correlation, penalty=self.penalty)
