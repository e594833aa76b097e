"""An estimated network of binary items."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from workbench.arrays import Mask, Matrix, Vector, locked, symmetrized
from workbench.core.graph import Graph
from workbench.core.graph_fit import GraphFit
from workbench.core.result import Convergence


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IsingFit(GraphFit):
    """`weights` are log odds ratios given all other items, and `thresholds` the intercepts.

    Row j of `coefficients` holds the slopes of item j's regression, at the penalty `penalties[j]`.
    """

    quantity_names = ("weights", "thresholds", "coefficients", "penalties", "adjacency")

    coefficients: Matrix
    thresholds: Vector
    penalties: Vector
    rule: str
    convergence: Convergence = field(default_factory=Convergence)

    @cached_property
    def weights(self) -> Matrix:
        return locked(np.where(self._joined, symmetrized(self.coefficients), 0.0))

    @property
    def _joined(self) -> Mask:
        selects = self.coefficients != 0
        return np.asarray(selects & selects.T if self.rule == "and" else selects | selects.T)

    def _graph(self) -> Graph:
        return Graph.of_matrices(
            self.names, "conditional", self._joined, "log_odds_ratio", log_odds_ratio=self.weights
        )

    def facts(self) -> dict[str, object]:
        low, high = float(self.penalties.min()), float(self.penalties.max())
        penalty = low if low == high else f"{low:.3g} to {high:.3g}, chosen for each item by EBIC"
        return super().facts() | {"penalty": penalty} | self.convergence.facts()
