"""The simulation design of `BDgraph::bdgraph.sim`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.arrays import (
    Array,
    Mask,
    Matrix,
    diagonal_units,
    support,
    symmetrized,
    to_correlation,
)
from workbench.core.inverse import inverse
from workbench.core.result import NATIVE
from workbench.core.specification import resolve_seed
from workbench.errors import UnsupportedError
from workbench.methods.designs.base import LAW_STREAM, SizedDesign
from workbench.methods.designs.graphs import BandDesign, RandomGraphDesign, ScaleFreeDesign
from workbench.methods.designs.result import Simulation, Truth
from workbench.methods.g_wishart.law import GWishart, ShapeParameter
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.runtime.settings import Probability, require_choice, require_count

GraphKind = Literal["random", "scale-free", "lattice", "small-world"]


@dataclass(frozen=True, repr=False)
class GWishartDesign(SizedDesign):
    """A precision matrix from W_G(b, I), rescaled to unit variances.

    Parameters
    ----------
    graph : {"random", "scale-free", "lattice", "small-world"}
        The kind of graph G. The scale-free one is a tree, the lattice is as nearly square as p
        allows, and the small world starts from a ring with two neighbours on each side.
    probability : float
        The probability of each edge in a random graph, or of rewiring it in a small world.
    b : float
        The shape of the G-Wishart distribution, above 2.
    """

    graph: GraphKind = "random"
    probability: Probability = 0.2
    b: ShapeParameter = 3.0

    def truth(self, seed: int | None = None) -> Truth:
        seed = self.law_seed(seed)
        rng = np.random.default_rng([seed, LAW_STREAM])
        graph = {
            "random": RandomGraphDesign(self.p, self.probability),
            "scale-free": ScaleFreeDesign(self.p),
            "lattice": BandDesign(self.p, width=round(self.p**0.5)),
            "small-world": BandDesign(self.p, 2, rewire=self.probability),
        }[self.graph].draw_graph(rng)
        return self._truth_of(graph, GWishart(graph, self.b).sample(1, seed=seed)[0], seed)

    def sample(self, n: int, *, seed: int | None = None, backend: str = NATIVE) -> Simulation:
        """With backend "bdgraph", what `bdgraph.sim` gives after `set.seed(seed)`."""
        require_choice("backend", backend, GWishart.backends())
        if backend == NATIVE:
            return super().sample(n, seed=seed)
        found = self.ask_bdgraph(n, seed := resolve_seed(seed))
        truth = self._truth_of(support(found["G"]), symmetrized(found["K"]), seed)
        return Simulation(**truth.__getstate__(), values=found["data"].reshape(n, self.p))

    def ask_bdgraph(self, n: int, seed: int) -> dict[str, Array]:
        require_count("p for BDgraph", self.p, at_least=2)
        if self.graph_seed is not None:
            raise UnsupportedError("bdgraph.sim draws the graph and the data from one seed")
        if self.rows != "normal" or self.graph not in ("random", "scale-free"):
            raise UnsupportedError(
                "bdgraph.sim has other recipes for such rows and graphs; use backend 'native'"
            )
        n = require_count("n", n)
        return bdgraph.simulate(self.p, n, self.graph, self.probability, self.b, seed)

    def _truth_of(self, graph: Mask, precision: Matrix, seed: int) -> Truth:
        precision = np.where(graph | np.eye(self.p, dtype=bool), precision, 0.0)
        covariance = inverse(precision)
        law = to_correlation(covariance), precision * diagonal_units(covariance)
        return self.as_truth(seed, self.names, law)
