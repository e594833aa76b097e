"""A known Gaussian law, and observations drawn from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from workbench.arrays import Mask, Matrix
from workbench.results.base import Result
from workbench.results.inverse import partial_correlation
from workbench.results.networks import edge_table
from workbench.results.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.models.designs.base import Design


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Truth(Result):
    """A normal law with mean zero. `adjacency` is its concentration graph.

    `groups` maps names to clusters, and `effects[i, j]` is the effect of parent j on child i, in
    the designs that have them.
    """

    design: "Design"
    seed: int | None
    names: tuple[str, ...]
    covariance: Matrix
    precision: Matrix
    adjacency: Mask
    groups: Mapping[str, str] | None = None
    effects: Matrix | None = None

    @cached_property
    def partial_correlation(self) -> Matrix:
        return partial_correlation(self.precision)

    @property
    def edge_count(self) -> int:
        return int(self.adjacency.sum()) // 2

    def edges(self) -> pd.DataFrame:
        values = {"partial_correlation": self.partial_correlation, "precision": self.precision}
        return edge_table(self.names, self.adjacency, values)

    def facts(self) -> dict[str, object]:
        return {"variables": len(self.names), "edges": self.edge_count, "seed": self.seed}

    def summary(self) -> Summary:
        return Summary(repr(self.design), self.facts(), {"True edges": self.edges()})

    def plot(self, **options: Any) -> "Figure":
        """The true network; see `plot_network` for the options."""
        from workbench.report.plots.network import plot_network

        return plot_network(self, **{"groups": self.groups, **options})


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
