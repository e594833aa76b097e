"""How sure a graph estimate is: bootstrap intervals, and tests of single edges."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.arrays import Mask, Matrix, locked
from workbench.results.graphs import GraphFit, PrecisionFit
from workbench.results.inverse import partial_correlation

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from scipy.sparse import csr_array


def edge_strength(fit: GraphFit) -> Matrix:
    """Each edge's signed strength, and zero off the graph."""
    return np.where(fit.adjacency, next(iter(fit.edge_values().values())), 0.0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BootstrapFit(GraphFit):
    """The graph of `estimate`, with an interval and a selection frequency for every pair.

    `draws` has a row for each resample that could be fitted, with the strength of the edge i < j
    at i * p + j.
    """

    quantity_names = ("frequency", "strength", "lower", "upper", "adjacency")

    estimate: GraphFit
    draws: "csr_array"
    frequency: Matrix
    lower: Matrix
    upper: Matrix
    level: float
    left_out: int = 0

    @cached_property
    def adjacency(self) -> Mask:
        return self.estimate.adjacency

    @cached_property
    def strength(self) -> Matrix:
        return locked(edge_strength(self.estimate))

    def edge_values(self) -> dict[str, Matrix]:
        name = next(iter(self.estimate.edge_values()))
        bounds = {"lower": self.lower, "upper": self.upper}
        return {name: self.strength, **bounds, "frequency": self.frequency}

    def facts(self) -> dict[str, object]:
        penalty = getattr(self.estimate, "penalty", None)
        facts = {**super().facts(), **({"penalty": penalty} if isinstance(penalty, float) else {})}
        return {**facts, "resamples": int(self.draws.shape[0]), "level": self.level}

    def plot_intervals(self, most: int = 40) -> "Figure":
        """The strongest edges with their intervals and frequencies; `plot` draws the network."""
        from workbench.report.plots.intervals import plot_intervals

        return plot_intervals(self, most)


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

    @cached_property
    def adjacency(self) -> Mask:
        return locked(self.adjusted_p_value <= self.alpha)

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

    def edge_values(self) -> dict[str, Matrix]:
        names = ("partial_correlation", "z", "p_value", "adjusted_p_value")
        return {name: getattr(self, name) for name in names}

    def facts(self) -> dict[str, object]:
        penalty = self.estimate.penalty
        facts = {**super().facts(), **({"penalty": penalty} if isinstance(penalty, float) else {})}
        return {**facts, "alpha": self.alpha}

    def _margin(self) -> Any:
        from scipy.special import ndtri

        return ndtri((1 + self.level) / 2) * self.standard_error
