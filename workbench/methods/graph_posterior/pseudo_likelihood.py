"""Structure learning by the marginal pseudo-likelihood."""

from abc import ABC
from dataclasses import dataclass

import numpy as np

from workbench.arrays import Matrix
from workbench.core.estimator import backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.core.sampling.runner import Target
from workbench.data.base import Data
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.methods.graph_posterior.in_r import ENUMERATION, enumerate_graphs
from workbench.methods.graph_posterior.model import S, StructureSampler
from workbench.methods.graph_posterior.pseudo_likelihood_chain import (
    SMALLEST_RESIDUAL,
    PseudoLikelihoodChain,
)
from workbench.methods.graph_posterior.result import StructureFit
from workbench.r.packages.bdgraph import adapter as bdgraph

_ADVICE = "drop one, or use GraphPosterior"


@dataclass(frozen=True, repr=False)
class PseudoLikelihoodSampler(StructureSampler[S], ABC):
    """A graph's weight is its prior times a score for each variable given its neighbours."""

    def default_edge_prior(self, p: int) -> float:
        """Squared, since each edge's evidence counts at both ends."""
        return min(0.2, (2 / max(p - 1, 1)) ** 2)

    def default_r_draws(self, data: Data) -> int:
        """One of BDgraph's iterations changes one edge."""
        return max(super().default_r_draws(data), 3 * data.p**2)


@dataclass(frozen=True, repr=False)
class PseudoLikelihoodGraph(PseudoLikelihoodSampler[StructureFit]):
    """Edge probabilities for hundreds of variables, by the marginal pseudo-likelihood.

    A graph's weight is its prior times, for each variable with k neighbours and residual sum of
    squares R, Γ((m + k)/2) / Γ((k + 1)/2) m^-k R^(-(m - 1)/2) (Leppä-aho and others 2017). m is n,
    less one if the mean is estimated. The score does not depend on units. It counts each edge's
    evidence at both ends, so these probabilities are more extreme than `GraphPosterior`'s.

    Parameters
    ----------
    edge_prior : float or matrix, optional
        The prior probability of each edge; in a matrix, 0 forbids an edge and 1 forces it. Since
        the evidence counts twice, the default is squared: it is min(0.2, (2/(p - 1))^2).
    """

    def working_correlation(self, data: Data) -> tuple[Matrix, int]:
        """The correlation matrix and m; raises if the score is unbounded."""
        purpose = "the pseudo-likelihood"
        if (freedom := data.degrees_of_freedom(purpose)) < 3:
            raise InputError(f"{purpose} needs n >= {4 - data.mean_known}, got n={data.n}")
        twins = np.argwhere(np.triu(1 - data.correlation**2 <= SMALLEST_RESIDUAL, 1))
        if len(twins):
            columns = listed(data.names[column] for column in twins[0])
            raise InputError(f"{purpose} is unbounded: columns {columns} are duplicates; {_ADVICE}")
        if freedom >= data.p:
            data.require_full_rank(purpose, _ADVICE)
        return data.correlation, freedom

    def target(self, data: Data) -> Target:
        priors, (correlation, freedom) = self.edge_priors(data), self.working_correlation(data)
        return Target(
            start=lambda rng: PseudoLikelihoodChain(priors, correlation, freedom, rng),
            shapes={"edge_probability": priors.shape},
            traces=PseudoLikelihoodChain.TRACES,
            cost=1000 * data.p**2,
        )

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> StructureFit:
        algorithm = "MCMC on the marginal pseudo-likelihood (an approximation to the likelihood)"
        return StructureFit(data=data, run=self.sample(data, seed), algorithm=algorithm)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> StructureFit:
        correlation, freedom = self.working_correlation(data)
        run = enumerate_graphs("pseudo_likelihood", correlation, self.edge_priors(data), n=freedom)
        return StructureFit(data=data, run=run, algorithm=ENUMERATION)

    def ask_bdgraph(self, data: Data, seed: int, algorithm: bdgraph.Algorithm) -> StructureFit:
        correlation, freedom = self.working_correlation(data)
        run = self.search_in_r(
            "pseudo_likelihood", freedom * correlation, data, seed, n=freedom, algorithm=algorithm
        )
        return StructureFit(data=data, run=run, algorithm=f"bdgraph.mpl's {algorithm}")
