"""Posteriors over a covariance or a precision matrix."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from workbench.arrays import Array, Mask, Matrix
from workbench.core.covariance_fit import CovarianceFit
from workbench.core.graph import Graph
from workbench.core.graph_fit import NetworkFit, PrecisionFit, precision_graph
from workbench.core.sampling.sampler import Interval, PosteriorFit
from workbench.core.tuned_fit import PenalizedFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CovariancePosterior(PosteriorFit, CovarianceFit):
    """`covariance` is the posterior mean, in the input's units, and `precision` its inverse."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CovarianceGraphPosterior(CovariancePosterior, NetworkFit):
    """A posterior with a marginal graph, in which variables without an edge are uncorrelated.

    Where the graph is uncertain, it has the edges whose `edge_probability` exceeds a half.
    """

    quantity_names: ClassVar[tuple[str, ...]] = ("covariance", "edge_probability", "adjacency")

    @property
    def selects_graph(self) -> bool:  # type: ignore[override]
        return self.edge_probability is not None or isinstance(self, PostProcessedFit)

    @property
    def edge_probability(self) -> Matrix | None:
        return self.run.means.get("edge_probability")

    def _graph(self) -> Graph:
        values = {"correlation": self.correlation, "covariance": self.covariance}
        edges: Array = self.covariance
        if (chance := self.edge_probability) is not None:
            values, edges = values | {"edge_probability": chance}, chance > 0.5
        return Graph.of_matrices(self.names, "marginal", edges, "correlation", **values)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PostProcessedFit(CovarianceGraphPosterior, PenalizedFit):
    """It has a `bandwidth` or a `threshold`. If a rule chose that, `tuning` holds the curve."""

    threshold: float | None = None

    def interval(
        self, quantity: str | None = None, *, level: float = 0.95, processed: bool = False
    ) -> Interval:
        """Entrywise intervals, which allow for a cut entry not being zero after all.

        Where the data decide which entries are cut, the processed draws alone are too sure of a
        zero. The intervals then reach as far as those of the posterior before processing.
        `processed` gives the quantiles of the processed draws alone, as the papers do.
        """
        drawn = super().interval(quantity, level=level)
        assumed = self.bandwidth is not None and self.tuning is None
        if processed or assumed or quantity not in (None, "covariance"):
            return drawn
        model: Any = self.model
        whole = model.unprocessed_interval(self.data, level, self.bandwidth or self.threshold or 0)
        return Interval(np.minimum(drawn.lower, whole.lower), np.maximum(drawn.upper, whole.upper))

    def facts(self) -> dict[str, object]:
        return super().facts() | {"threshold": self.threshold}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PrecisionPosterior(PosteriorFit, PrecisionFit):
    """`precision` is the posterior mean; `covariance` and `partial_correlation` derive from it.

    `adjacency` has the edges whose `edge_probability` exceeds a half.
    """

    quantity_names = (*PrecisionFit.quantity_names, "edge_probability")  # type: ignore[assignment]

    @property
    def edge_probability(self) -> Matrix:
        return self.run.means["edge_probability"]

    def _graph(self) -> Graph:
        chance = self.edge_probability
        return precision_graph(self.names, self._joined, self.precision, edge_probability=chance)

    @property
    def _joined(self) -> Mask:
        return self.edge_probability > 0.5
