"""The G-inverse-Wishart posterior on a covariance graph."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Mask, Matrix
from workbench.core.graph_setting import MarginalGraph, edges_over
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Target
from workbench.data.base import Data
from workbench.data.factors import cholesky_root
from workbench.errors import InputError
from workbench.methods.covariance_priors.chains.sparse_covariance import GInverseWishartChain
from workbench.methods.covariance_priors.result import CovarianceGraphPosterior
from workbench.methods.covariance_priors.scripted import (
    MATRIX_TRACES,
    Moments,
    Script,
    ScriptedSampler,
)
from workbench.methods.wishart.scales import Scale, scale_over
from workbench.runtime.settings import Positive

_WEIGHT, _SPARE_ROWS = 3.0, 6


@dataclass(frozen=True, repr=False)
class GInverseWishart(ScriptedSampler[CovarianceGraphPosterior]):
    """Posterior of a covariance matrix whose zeros are known.

    The prior is det(Σ)^(-(delta + 2p)/2) etr(-scale Σ^-1 / 2) over positive definite Σ that vanish
    off the graph (Silva and Ghahramani 2009).

    Parameters
    ----------
    graph : graph
        The marginal graph, in which a missing edge is a zero covariance: a fit, an adjacency matrix
        or a list of pairs.
    delta : float, optional
        The prior's shape. On a sparse graph a positive value weighs as much as 2p observations, so
        by default it is lowered to weigh as much as about three.
    scale : float or matrix, optional
        The prior's scale, in the input's units; a number c means c I. By default it is diagonal,
        and centres the prior on the sample variances.
    """

    graph: MarginalGraph
    _: KW_ONLY
    delta: Positive | None = None
    scale: Scale | None = None

    def delta_for(self, data: Data) -> float:
        """By default 3, less twice the non-neighbours of a variable of average degree."""
        if self.delta is not None:
            return self.delta
        degrees, n = (
            edges_over(self.graph, data.names).sum(axis=0),
            data.degrees_of_freedom("this prior"),
        )
        # The posterior must keep a finite variance at the best connected variable too.
        degree = max(float(degrees.mean()), degrees.max() - max(n - _SPARE_ROWS, 0) / 4)
        return _WEIGHT - 2 * (data.p - 1 - degree)

    def problem(self, data: Data) -> tuple[Moments, Mask, Matrix]:
        """The moments, the graph and the prior's scale, all for standardised variables."""
        moments = Moments.of(data, standardize=True)
        if (self.delta or _WEIGHT) + moments.n <= 4:
            raise InputError(
                f"with n={data.n} the posterior has no finite variance; delta must exceed "
                f"{4 - moments.n}"
            )
        graph = edges_over(self.graph, data.names)
        if self.scale is None:
            weights = self.delta_for(data) + 2 * (data.p - 1 - graph.sum(axis=0))
            if self.delta is None:
                # Under so light a prior, it is the prior's mean that must be the sample variance.
                weights = np.maximum(weights - 2, 1.0)
            return moments, graph, np.diag(weights)
        return moments, graph, scale_over(self.scale, data.names) / moments.units

    def target(self, data: Data) -> Target:
        moments, graph, scale = self.problem(data)
        power, posterior = self.delta_for(data) + moments.n + 2 * data.p, scale + moments.scatter
        cholesky_root(posterior, "scale plus the scatter matrix", "raise scale")
        return Target(
            lambda rng: GInverseWishartChain(rng, graph, power, posterior),
            {"covariance": graph.shape, "trace_statistic": (1,)},
            (*MATRIX_TRACES, "trace_statistic"),
            cost=8 * data.p**3 + data.p * float((graph.sum(axis=0) ** 2).sum()) + 500 * data.p,
            units={"covariance": moments.units},
        )

    def script(self, data: Data) -> Script:
        moments, graph, scale = self.problem(data)
        prior = {"graph": graph, "delta": self.delta_for(data), "scale": scale}
        problem = {"scatter": moments.scatter, "n": moments.n, **prior}
        return Script("g_inverse_wishart", problem, 2 * data.p)

    def as_fit(self, data: Data, run: Run) -> CovarianceGraphPosterior:
        return CovarianceGraphPosterior(data=data, run=run, covariance=run.means["covariance"])
