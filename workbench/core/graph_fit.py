"""Fits that have a graph."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Array, Indices, Matrix
from workbench.core.estimator import Fit
from workbench.core.graph import Graph, HasGraph
from workbench.core.inverse import HasPrecision, inverse
from workbench.core.result import Convergence
from workbench.core.sparse import MOST_EXPORTED, HeldSparsely, held
from workbench.core.summary import known
from workbench.core.tuned_fit import PenalizedFit
from workbench.data.grouped import Grouped
from workbench.data.totals import MOST_EXAMINED, dependence


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NetworkFit(Fit, HasGraph):
    """Any fit with a graph over the variables, whether conditional or marginal."""

    @cached_property
    def graph(self) -> Graph:
        return self._graph().replaced(
            chosen_on=self.data.fingerprint if self.selects_graph else None
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {**super().tables(), "edges": self.edges()}

    def facts(self) -> dict[str, object]:
        return super().facts() | self.graph.facts()

    def highlights(self) -> dict[str, pd.DataFrame]:
        return self.graph.highlights()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GraphFit(NetworkFit):
    """A fit whose main answer is its graph, and whose picture is therefore a network."""

    @property
    def all_notes(self) -> tuple[str, ...]:
        # A default fit refuses such columns. Looking for them here costs the other fits nothing.
        examined = self.selects_graph and self.data.p <= MOST_EXAMINED
        examined &= not isinstance(self.data, Grouped)
        found = examined and self.graph.kind == "conditional" and dependence(self.data)
        return super().all_notes + ((f"Edges may be false, because {found}.",) if found else ())


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PrecisionFit(PenalizedFit, GraphFit, HasPrecision):
    """A sparse precision matrix, in the input's units."""

    quantity_names = ("precision", "covariance", "partial_correlation", "adjacency")

    precision: HeldSparsely = HeldSparsely()
    convergence: Convergence = field(default_factory=Convergence)

    @cached_property
    def covariance(self) -> Matrix:
        return inverse(self.precision)

    def _graph(self) -> Graph:
        return precision_graph(self.names, self._joined, held(self, "precision"))

    @property
    def edge_positions(self) -> Indices:
        # A search needs this of every fit along its grid, and has no use for the strengths.
        first, second = self._joined.nonzero()
        return np.sort((first.astype(np.int64) * self.data.p + second)[first < second])

    @property
    def _joined(self) -> Array:
        """A matrix, perhaps a sparse one, that is not zero where there is an edge."""
        precision: Array = held(self, "precision")
        return precision

    def quantities(self) -> dict[str, Any]:
        if self.data.p <= MOST_EXPORTED:
            return super().quantities()
        others = (name for name in self.quantity_names if name not in PrecisionFit.quantity_names)
        return {
            "edge_ends": self.graph.ends,
            **{f"edge_{name}": values for name, values in self.graph.values.items()},
            "precision_diagonal": held(self, "precision").diagonal(),
            **known({name: getattr(self, name) for name in others}),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        if self.data.p <= MOST_EXPORTED:
            return super().tables()
        diagonal = self._labelled("precision", held(self, "precision").diagonal())
        return {"edges": self.edges(), "precision_diagonal": diagonal, **self._curve_table()}

    def facts(self) -> dict[str, object]:
        return super().facts() | self.convergence.facts()


def precision_graph(
    names: tuple[str, ...], adjacency: Array, precision: Array, **more: Matrix
) -> Graph:
    """The conditional graph `adjacency`, whose strengths are the partial correlations."""
    plain = Graph.of_matrices(
        names, "conditional", adjacency, "precision", precision=precision, **more
    )
    with np.errstate(all="ignore"):
        first, second = (1 / np.sqrt(precision.diagonal()))[plain.ends.T]
        partial = 0.0 - first * second * plain.strengths
    return Graph.of_edges(
        names,
        "conditional",
        plain.ends,
        "partial_correlation",
        partial_correlation=partial,
        **plain.values,
    )


def standardized_precision(fit: Any) -> Matrix:
    """The precision of any fit that has one, on the correlation scale."""
    precision: Matrix = fit.precision * fit.data.units
    return precision
