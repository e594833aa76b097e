"""The posterior of a precision matrix on a given graph."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.core.estimator import backend
from workbench.core.graph_setting import ConditionalGraph, edges_over
from workbench.core.result import NATIVE
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Target
from workbench.core.sampling.sampler import Sampler
from workbench.data.base import Data
from workbench.methods.g_wishart.gibbs import fixed_graph_target
from workbench.methods.g_wishart.law import GWishart, ShapeParameter
from workbench.methods.g_wishart.result import FixedGraphFit
from workbench.methods.wishart.scales import Scale, scale_over
from workbench.r.packages.bdgraph.adapter import BDGRAPH

_R_DRAWS, _R_ENTRIES = 5000, 2**20


@dataclass(frozen=True, repr=False)
class GWishartPosterior(Sampler[FixedGraphFit]):
    """Posterior of the precision matrix on a known graph, under a G-Wishart prior.

    The prior is W_G(b, scale). The posterior is W_G(b + m, scale + n S), where m is n, less one if
    the mean is estimated.

    Parameters
    ----------
    graph : graph
        The conditional graph G: a fit, an adjacency matrix or a list of pairs.
    b : float
        The prior's shape, above 2.
    scale : float or matrix, optional
        The prior's scale; a number c means c I. By default it is the identity.
    standardize : bool
        Whether the prior, with its scale, is for standardised variables. Results are in the input's
        units either way.
    """

    graph: ConditionalGraph
    b: ShapeParameter = 3.0
    scale: Scale | None = None
    _: KW_ONLY
    standardize: bool = True

    def law(self, data: Data) -> GWishart:
        """The posterior in the input's units."""
        scatter, freedom = data.scatter(type(self).__name__)
        prior = scale_over(self.scale, data.names) * (data.units if self.standardize else 1.0)
        return GWishart(edges_over(self.graph, data.names), self.b + freedom, prior + scatter)

    def target(self, data: Data) -> Target:
        law = self.law(data)
        return fixed_graph_target(law.mask, law.b, law.scale_matrix)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> FixedGraphFit:
        return FixedGraphFit(data=data, run=self.sample(data, seed), given=self.law(data).mask)

    @backend(BDGRAPH)
    def _bdgraph(self, data: Data, seed: int) -> FixedGraphFit:
        law = self.law(data)
        draws = self.draws or max(min(_R_DRAWS, _R_ENTRIES // data.p**2), 100)
        stack = law.sample(self.chains * draws, seed=seed, backend=BDGRAPH)
        stack = stack.reshape(self.chains, draws, data.p, data.p)
        states = {"precision": stack, "covariance": np.linalg.inv(stack)}
        return FixedGraphFit(data=data, run=Run.of_draws(states, {}, 0), given=law.mask)
