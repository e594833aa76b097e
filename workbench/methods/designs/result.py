"""A known Gaussian law, and observations drawn from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.arrays import Matrix, to_correlation
from workbench.core.graph import Graph, HasGraph
from workbench.core.graph_fit import precision_graph
from workbench.core.inverse import HasPrecision
from workbench.core.result import Result
from workbench.core.sparse import HeldSparsely, held
from workbench.core.specification import Specification
from workbench.core.summary import Summary

_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Truth(Result, HasGraph, HasPrecision):
    """A normal law with mean zero. `graph` is its conditional graph, where `precision` is not zero.

    `groups` maps names to clusters, and `effects[i, j]` is the effect of parent j on child i, in
    the designs that have them.
    """

    design: Specification
    seed: int | None
    names: tuple[str, ...]
    covariance: Matrix
    precision: HeldSparsely = HeldSparsely()
    groups: Mapping[str, str] | None = None
    effects: Matrix | None = None

    def _graph(self) -> Graph:
        return precision_graph(self.names, held(self, "precision"), held(self, "precision"))

    @cached_property
    def marginal_graph(self) -> Graph:
        """The pairs that are correlated, by more than the rounding of an inverted matrix."""
        correlation = to_correlation(self.covariance)
        edges = np.abs(correlation) > _ROUNDING
        return Graph.of_matrices(
            self.names, "marginal", edges, "correlation", correlation=correlation
        )

    def facts(self) -> dict[str, object]:
        return {"variables": len(self.names), "edges": self.edge_count, "seed": self.seed}

    def summary(self) -> Summary:
        return Summary(repr(self.design), self.facts(), {"True edges": self.edges()})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulation(Truth):
    """Independent observations, with the law that they came from."""

    values: Matrix

    @property
    def data(self) -> pd.DataFrame:
        """The observations as a table of your own, ready for any estimator."""
        return pd.DataFrame(self.values, columns=list(self.names), copy=True)

    def facts(self) -> dict[str, object]:
        return {"observations": len(self.values), **super().facts()}
