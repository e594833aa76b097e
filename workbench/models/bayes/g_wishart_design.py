"""The simulation design of `BDgraph::bdgraph.sim`."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from workbench.arrays import Array, Mask, Matrix, support, symmetrized, to_correlation
from workbench.errors import UnsupportedError
from workbench.models.base import resolve_seed
from workbench.models.bayes.g_wishart import GWishart
from workbench.models.designs.base import LAW_STREAM, SizedDesign
from workbench.native import random_graphs
from workbench.r import bdgraph
from workbench.results.base import NATIVE
from workbench.results.inverse import inverse
from workbench.results.simulation import Simulation, Truth
from workbench.runtime.settings import require_choice, require_count, require_number

GraphKind = Literal["random", "scale-free"]


@dataclass(frozen=True, repr=False)
class GWishartDesign(SizedDesign):
    """A precision matrix from W_G(b, I), rescaled to unit variances.

    G is "random", with each edge present with `probability`, or a "scale-free" tree.
    """

    graph: GraphKind = "random"
    probability: float = 0.2
    b: float = 3.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("graph", self.graph, get_args(GraphKind))
        self.normalize(
            probability=require_number("probability", self.probability, at_least=0, at_most=1),
            b=require_number("b", self.b, above=2),
        )

    def truth(self, seed: int | None = None) -> Truth:
        seed = self.law_seed(seed)
        rng = np.random.default_rng([seed, LAW_STREAM])
        if self.graph == "random":
            one_group = random_graphs.blocks(self.p, 1)
            graph = random_graphs.block_random_graph(one_group, self.probability, rng)
        else:
            graph = random_graphs.preferential_graph(self.p, 1, rng)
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
        n = require_count("n", n)
        return bdgraph.simulate(self.p, n, self.graph, self.probability, self.b, seed)

    def _truth_of(self, graph: Mask, precision: Matrix, seed: int) -> Truth:
        precision = np.where(graph | np.eye(self.p, dtype=bool), precision, 0.0)
        covariance = inverse(precision)
        return Truth(
            design=self,
            seed=seed,
            names=self.names,
            covariance=to_correlation(covariance),
            precision=precision * np.outer(*[np.sqrt(covariance.diagonal())] * 2),
            adjacency=graph,
        )
