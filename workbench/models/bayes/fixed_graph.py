"""The conjugate posterior of a precision matrix whose graph is known."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Matrix
from workbench.data.base import Data
from workbench.data.factors import cholesky_root
from workbench.data.square import GraphSetting, MatrixSetting
from workbench.models.base import backend
from workbench.models.bayes.g_wishart import GWishart
from workbench.models.bayes.graph_posterior import stated_scatter
from workbench.models.bayes.sampler import Sampler
from workbench.native.bayes.graphs.gibbs import fixed_graph_target
from workbench.native.bayes.runner import Target
from workbench.r.bdgraph import BDGRAPH
from workbench.results.base import NATIVE
from workbench.results.graph_posterior import FixedGraphFit
from workbench.results.run import Run
from workbench.runtime.settings import require_flag, require_number

_R_DRAWS, _R_ENTRIES = 5000, 2**20


@dataclass(frozen=True, repr=False)
class GWishartPosterior(Sampler[FixedGraphFit]):
    """Posterior of the precision matrix on a known graph, under a G-Wishart prior.

    `graph` is an adjacency matrix or a list of pairs. The prior is W_G(b, scale), with the identity
    as default scale, on the standardised data, or on the data as they are without `standardize`.
    The posterior is W_G(b + m, scale + n S), where m is n, less one if the mean is estimated.
    """

    graph: GraphSetting | ArrayLike
    b: float = 3.0
    scale: MatrixSetting | ArrayLike | None = None
    _: KW_ONLY
    standardize: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_flag("standardize", self.standardize)
        self.normalize(
            graph=GraphSetting(self.graph, "graph"), b=require_number("b", self.b, above=2)
        )
        if self.scale is not None:
            scale = MatrixSetting(self.scale, "scale")
            cholesky_root(scale.values, "scale")
            self.normalize(scale=scale)

    def law(self, data: Data) -> GWishart:
        """The posterior in the input's units."""
        assert isinstance(self.graph, GraphSetting)
        scatter, freedom = stated_scatter(data, type(self).__name__, standardize=False)
        prior: Matrix = np.eye(data.p)
        if isinstance(self.scale, MatrixSetting):
            prior = self.scale.over(data.names)
        units = np.outer(data.scale, data.scale) if self.standardize else 1.0
        return GWishart(self.graph.over(data.names), self.b + freedom, prior * units + scatter)

    def target(self, data: Data) -> Target:
        law = self.law(data)
        return fixed_graph_target(law.graph, law.b, law.scale_matrix)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> FixedGraphFit:
        return FixedGraphFit(data=data, run=self.sample(data, seed), graph=self.law(data).graph)

    @backend(BDGRAPH)
    def _bdgraph(self, data: Data, seed: int) -> FixedGraphFit:
        law = self.law(data)
        draws = self.draws or max(min(_R_DRAWS, _R_ENTRIES // data.p**2), 100)
        stack = law.sample(self.chains * draws, seed=seed, backend=BDGRAPH)
        stack = stack.reshape(self.chains, draws, data.p, data.p)
        states = {"precision": stack, "covariance": np.linalg.inv(stack)}
        return FixedGraphFit(data=data, run=Run.of_draws(states, {}, 0), graph=law.graph)
