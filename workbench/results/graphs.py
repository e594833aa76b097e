"""Results that are concentration graphs: a missing edge is a conditional independence."""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Matrix, locked, support
from workbench.results.base import Convergence, Fit
from workbench.results.inverse import inverse, partial_correlation
from workbench.results.networks import edge_table
from workbench.results.tuning import PenalizedFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GraphFit(Fit):
    """Any fit with an undirected graph over the variables."""

    @cached_property
    @abstractmethod
    def adjacency(self) -> Mask: ...

    @abstractmethod
    def edge_values(self) -> dict[str, Matrix]:
        """Matrices to list with the edges. The first is the edge's signed strength."""

    def edges(self) -> pd.DataFrame:
        """One row for each edge, strongest first: `source`, `target`, then the edge values."""
        return edge_table(self.names, self.adjacency, self.edge_values())

    @property
    def edge_count(self) -> int:
        return int(self.adjacency.sum()) // 2

    def tables(self) -> dict[str, pd.DataFrame]:
        return {**super().tables(), "edges": self.edges()}

    def facts(self) -> dict[str, object]:
        pairs = self.data.p * (self.data.p - 1) // 2
        return {**super().facts(), "edges": f"{self.edge_count:,} of {pairs:,} possible"}

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {"Edges, strongest first": self.edges()}

    def plot(self, **options: Any) -> "Figure":
        """The network; see `plot_network` for the options."""
        from workbench.report.plots.network import plot_network

        return plot_network(self, **options)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PrecisionFit(PenalizedFit, GraphFit):
    """A sparse precision matrix, in the input's units."""

    quantity_names = ("precision", "covariance", "partial_correlation", "adjacency")

    precision: Matrix
    convergence: Convergence = field(default_factory=Convergence)

    @cached_property
    def covariance(self) -> Matrix:
        return inverse(self.precision)

    @cached_property
    def partial_correlation(self) -> Matrix:
        return partial_correlation(self.precision)

    @cached_property
    def adjacency(self) -> Mask:
        return locked(support(self.precision))

    def edge_values(self) -> dict[str, Matrix]:
        return {"partial_correlation": self.partial_correlation, "precision": self.precision}

    def facts(self) -> dict[str, object]:
        facts = super().facts()
        if self.convergence.residual is not None:
            facts["optimality residual"] = f"at most {self.convergence.residual:.1e}"
        return facts


def standardized_precision(fit: Any) -> Matrix:
    """The precision of any fit that has one, on the correlation scale."""
    precision: Matrix = fit.precision * np.outer(fit.data.scale, fit.data.scale)
    return precision
