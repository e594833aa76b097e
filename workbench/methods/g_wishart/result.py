"""A G-Wishart law's normalising constant, and the posterior on a given graph."""

from dataclasses import dataclass

from workbench.arrays import Mask, Matrix
from workbench.core.graph import Graph
from workbench.core.graph_fit import GraphFit, precision_graph
from workbench.core.inverse import HasPrecision
from workbench.core.result import Provenance, Result
from workbench.core.sampling.sampler import PosteriorFit
from workbench.core.summary import Summary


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
class FixedGraphFit(PosteriorFit, GraphFit, HasPrecision):
    """Posterior means of the precision and the covariance, given the graph."""

    quantity_names = ("precision", "covariance", "partial_correlation", "adjacency")

    selects_graph = False

    given: Mask

    def _graph(self) -> Graph:
        return precision_graph(self.names, self.given, self.precision)

    @property
    def precision(self) -> Matrix:
        return self.run.means["precision"]

    @property
    def covariance(self) -> Matrix:
        return self.run.means["covariance"]
