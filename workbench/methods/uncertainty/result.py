"""How sure a graph estimate is: bootstrap intervals, and tests of single edges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from workbench.arrays import Matrix, Sparse, locked
from workbench.core.drawing import Picture, drawn
from workbench.core.graph import Graph
from workbench.core.graph_fit import GraphFit, PrecisionFit
from workbench.core.inverse import partial_correlation
from workbench.core.sparse import HeldSparsely


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BootstrapFit(GraphFit):
    """The graph of `estimate`, with an interval and a selection frequency for every pair.

    `draws` has a row for each resample that could be fitted, with the strength of the edge i < j
    at i * p + j.
    """

    quantity_names = ("frequency", "strength", "lower", "upper", "adjacency")

    estimate: GraphFit
    draws: Sparse
    frequency: HeldSparsely = HeldSparsely()
    lower: HeldSparsely = HeldSparsely()
    upper: HeldSparsely = HeldSparsely()
    level: float
    left_out: int = 0

    def _graph(self) -> Graph:
        inner = self.estimate.graph
        summaries = {
            name: getattr(self, name)[*inner.ends.T] for name in ("lower", "upper", "frequency")
        }
        return inner.replaced(values={inner.strength_name: inner.strengths, **summaries})

    @cached_property
    def strength(self) -> Matrix:
        return self.graph.matrix()

    def facts(self) -> dict[str, object]:
        penalty = getattr(self.estimate, "penalty", None)
        facts = {**super().facts(), **({"penalty": penalty} if isinstance(penalty, float) else {})}
        return {**facts, "resamples": int(self.draws.shape[0]), "level": self.level}

    def plot_intervals(self, most: int = 40) -> Picture:
        """The strongest edges with their intervals and frequencies; `plot` draws the network."""
        return drawn(self, "intervals", most)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EdgeTestFit(GraphFit):
    """A test of each pair's conditional independence. The graph is that of the pairs rejected.

    `debiased_precision`, its `standard_error` and its interval are in the input's units. The
    intervals hold one at a time. The diagonals of `z` and of the p-values are 0 and 1.
    """

    quantity_names = (
        "p_value", "adjusted_p_value", "z", "debiased_precision", "standard_error",
        "lower", "upper", "adjacency",
    )  # fmt: skip

    estimate: PrecisionFit
    debiased_precision: Matrix
    standard_error: Matrix
    p_value: Matrix
    adjusted_p_value: Matrix
    alpha: float
    level: float

    def _graph(self) -> Graph:
        names = ("partial_correlation", "z", "p_value", "adjusted_p_value")
        rejected, values = (
            self.adjusted_p_value <= self.alpha,
            {name: getattr(self, name) for name in names},
        )
        return Graph.of_matrices(
            self.names, "conditional", rejected, "partial_correlation", **values
        )

    @cached_property
    def z(self) -> Matrix:
        z = self.debiased_precision / self.standard_error
        np.fill_diagonal(z, 0.0)
        return locked(z)

    @cached_property
    def lower(self) -> Matrix:
        return locked(self.debiased_precision - self._margin())

    @cached_property
    def upper(self) -> Matrix:
        return locked(self.debiased_precision + self._margin())

    @cached_property
    def partial_correlation(self) -> Matrix:
        return partial_correlation(self.debiased_precision)

    def facts(self) -> dict[str, object]:
        penalty = self.estimate.penalty
        facts = {**super().facts(), **({"penalty": penalty} if isinstance(penalty, float) else {})}
        return {**facts, "alpha": self.alpha}

    def _margin(self) -> Matrix:

        return float(scipy.special.ndtri((1 + self.level) / 2)) * self.standard_error
