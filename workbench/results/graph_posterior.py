"""Posteriors over concentration graphs, and of the precision matrix on one graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Matrix, Vector, locked
from workbench.results.base import Provenance, Result
from workbench.results.graphs import GraphFit
from workbench.results.inverse import partial_correlation
from workbench.results.posterior import PosteriorFit
from workbench.results.summary import Summary
from workbench.runtime.settings import require_count, require_number


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LogConstant(Result):
    """The logarithm of a normalising constant. `standard_error` is 0 unless it was simulated."""

    value: float
    standard_error: float
    method: str
    effective_draws: float | None = None
    provenance: Provenance

    @property
    def exact(self) -> bool:
        return self.standard_error == 0

    def __float__(self) -> float:
        return self.value

    def summary(self) -> Summary:
        facts: dict[str, object] = {"method": self.method, "backend": self.provenance}
        if not self.exact:
            facts |= {"standard error": self.standard_error, "seed": self.provenance.seed}
        if self.effective_draws is not None:
            facts["effective draws"] = f"{self.effective_draws:,.0f}"
        return Summary(f"log constant {self.value:.6f}", facts)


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

    @cached_property
    def adjacency(self) -> Mask:
        return self.select(0.5)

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

    def edge_values(self) -> dict[str, Matrix]:
        return {"edge_probability": self.edge_probability}

    def facts(self) -> dict[str, object]:
        own = {"algorithm": self.algorithm, "expected edges": self.expected_edges}
        return {**super().facts(), **own}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GraphPosteriorFit(StructureFit):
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

    @cached_property
    def partial_correlation(self) -> Matrix:
        """Of the posterior mean precision."""
        return partial_correlation(self.precision)

    def edge_values(self) -> dict[str, Matrix]:
        return {"partial_correlation": self.partial_correlation, **super().edge_values()}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CopulaFit(GraphPosteriorFit):
    """`precision` and `correlation` are those of the latent normals, which have unit variance."""

    quantity_names = (*GraphPosteriorFit.quantity_names, "correlation")

    @property
    def correlation(self) -> Matrix | None:
        """None from BDgraph, which does not report it."""
        return self.run.means.get("correlation")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FixedGraphFit(PosteriorFit, GraphFit):
    """Posterior means of the precision and the covariance, given the graph."""

    quantity_names = ("precision", "covariance", "partial_correlation", "adjacency")

    graph: Mask

    @cached_property
    def adjacency(self) -> Mask:
        return self.graph

    @property
    def precision(self) -> Matrix:
        return self.run.means["precision"]

    @property
    def covariance(self) -> Matrix:
        return self.run.means["covariance"]

    @cached_property
    def partial_correlation(self) -> Matrix:
        """Of the posterior mean precision."""
        return partial_correlation(self.precision)

    def edge_values(self) -> dict[str, Matrix]:
        return {"partial_correlation": self.partial_correlation, "precision": self.precision}
