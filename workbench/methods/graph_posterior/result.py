"""Posteriors over conditional graphs."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Matrix, Vector, locked
from workbench.core.graph import Graph
from workbench.core.graph_fit import GraphFit
from workbench.core.inverse import HasPrecision
from workbench.core.sampling.sampler import PosteriorFit
from workbench.runtime.settings import require_count, require_number


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StructureFit(PosteriorFit, GraphFit):
    """Posterior edge probabilities. `adjacency` is the median graph: the edges above one half.

    `algorithm` says how they were computed, and names any approximation.
    """

    quantity_names: ClassVar[tuple[str, ...]] = ("edge_probability", "adjacency")

    algorithm: str
    graphs: Mask | None = None
    graph_probability: Vector | None = None

    @cached_property
    def edge_probability(self) -> Matrix:
        return locked(np.clip(self.run.means["edge_probability"], 0, 1))

    def _graph(self) -> Graph:
        chance = {"edge_probability": self.edge_probability}
        return Graph.of_matrices(
            self.names, "conditional", self.select(0.5), "edge_probability", **chance
        )

    @property
    def expected_edges(self) -> float:
        return float(self.edge_probability.sum() / 2)

    def select(self, cut: float) -> Mask:
        """The graph of the edges whose probability is above `cut`."""
        return locked(self.edge_probability > require_number("cut", cut, at_least=0, at_most=1))

    def top_graphs(self, count: int = 10) -> pd.DataFrame:
        """The most probable graphs: from enumeration, or else by their shares of the draws."""
        require_count("count", count)
        graphs, shares = self.graphs, self.graph_probability
        if graphs is None or shares is None:
            drawn = self.draws("adjacency").reshape(-1, self.data.p**2)
            _, first, visits = np.unique(
                np.packbits(drawn, axis=1), axis=0, return_index=True, return_counts=True
            )
            graphs, shares = drawn[first].reshape(-1, *self.adjacency.shape), visits / len(drawn)
        best = np.argsort(-shares, kind="stable")[:count]
        pairs = [
            [(self.names[i], self.names[j]) for i, j in np.argwhere(np.triu(graph))]
            for graph in graphs[best]
        ]
        return pd.DataFrame({"probability": shares[best], "edges": pairs})

    def facts(self) -> dict[str, object]:
        own = {"algorithm": self.algorithm, "expected edges": self.expected_edges}
        return {**super().facts(), **own}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GraphPosteriorFit(StructureFit, HasPrecision):
    """`precision` is the posterior mean over all graphs, so it is not sparse."""

    quantity_names: ClassVar[tuple[str, ...]] = (
        "edge_probability",
        "precision",
        "partial_correlation",
        "adjacency",
    )

    @property
    def precision(self) -> Matrix:
        return self.run.means["precision"]

    def _graph(self) -> Graph:
        values = {name: getattr(self, name) for name in ("partial_correlation", "edge_probability")}
        return Graph.of_matrices(
            self.names, "conditional", self.select(0.5), "partial_correlation", **values
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CopulaFit(GraphPosteriorFit):
    """`precision` and `correlation` are those of the latent normals, which have unit variance."""

    quantity_names = (*GraphPosteriorFit.quantity_names, "correlation")

    @property
    def correlation(self) -> Matrix | None:
        """None from BDgraph, which does not report it."""
        return self.run.means.get("correlation")
