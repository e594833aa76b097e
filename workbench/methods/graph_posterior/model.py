"""Bayesian structure learning: posteriors over conditional graphs."""

import functools
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Matrix, to_correlation
from workbench.core.estimator import backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Target
from workbench.core.sampling.sampler import Sampler
from workbench.data.base import Data
from workbench.data.factors import cholesky_root
from workbench.data.square import MatrixSetting, is_matrix
from workbench.data.totals import refuse_totals
from workbench.errors import InputError
from workbench.methods.g_wishart.law import ShapeParameter
from workbench.methods.graph_posterior.chain import Constants, StructureChain
from workbench.methods.graph_posterior.enumeration import MOST_ENUMERATED, enumerate_posterior
from workbench.methods.graph_posterior.in_r import ENUMERATION, enumerate_graphs
from workbench.methods.graph_posterior.result import GraphPosteriorFit, StructureFit
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.r.packages.bdgraph.adapter import BDGRAPH
from workbench.runtime.settings import require_number

S = TypeVar("S", bound=StructureFit, covariant=True)
Algorithm = Literal["auto", "enumerate", "mcmc"]
ConstantsChoice = Literal["auto", "exact", "calibrated", "closed-form"]

_MOST_EXACT_BY_DEFAULT, _MOST_EXACT = 12, 30
_MOST_VARIABLES = 2000
# BDgraph reports no error, so independent runs measure it. Few of them would measure it badly.
_R_CHAINS, _MOST_FOR_R_CHAINS = 16, 20
_R_DRAWS = 2500
_WIDE_R_ERROR = 0.02

_ALGORITHMS = {
    "exact": "MCMC with exact prior constants",
    "calibrated": "MCMC with calibrated prior constants (an approximation)",
    "closed-form": "MCMC with the closed form for prior constants (an approximation)",
}


def _checked_edge_prior(name: str, prior: object) -> float | MatrixSetting:
    if not is_matrix(prior):
        return require_number(name, prior, above=0, below=1)
    matrix = MatrixSetting(prior, name)
    if not ((matrix.values >= 0) & (matrix.values <= 1)).all():
        raise InputError(f"every entry of {name} must be a probability, from 0 to 1")
    return matrix


EdgePrior = Annotated[float | MatrixSetting | ArrayLike, _checked_edge_prior]


@dataclass(frozen=True, repr=False)
class StructureSampler(Sampler[S], ABC):
    """A posterior over graphs, whose edges are independent under the prior.

    Parameters
    ----------
    edge_prior : float or matrix, optional
        The prior probability of each edge; in a symmetric matrix, 0 forbids an edge and 1 forces
        it. By default it is min(0.2, 2/(p - 1)), so that many pairs do not bring in false edges.
    """

    edge_prior: EdgePrior | None = None

    def default_edge_prior(self, p: int) -> float:
        """At most two expected neighbours for each variable."""
        return min(0.2, 2 / max(p - 1, 1))

    def edge_priors(self, data: Data) -> Matrix:
        if data.p > _MOST_VARIABLES:
            raise InputError(
                f"{type(self).__name__} takes at most {_MOST_VARIABLES:,} variables, got {data.p:,}"
            )
        refuse_totals(self.examined_for_totals(data))
        prior: Any = self.default_edge_prior(data.p) if self.edge_prior is None else self.edge_prior
        values = prior.over(data.names) if isinstance(prior, MatrixSetting) else prior
        return values * (1 - np.eye(data.p))

    def examined_for_totals(self, data: Data) -> Data:
        """The part of the input in which to look for a column that is a total of others."""
        return data

    def default_r_draws(self, data: Data) -> int:
        return _R_DRAWS

    @abstractmethod
    def ask_bdgraph(self, data: Data, seed: int, algorithm: bdgraph.Algorithm) -> S:
        """Pooled runs of one of BDgraph's algorithms."""

    @backend(BDGRAPH)
    def _bdgraph(self, data: Data, seed: int) -> S:
        return self.ask_bdgraph(data, seed, "bdmcmc")

    def search_in_r(
        self, model: bdgraph.Model, handed: Matrix, data: Data, seed: int, **settings: Any
    ) -> Run:
        draws = self.draws or self.default_r_draws(data)
        search = functools.partial(
            bdgraph.search,
            model,
            handed,
            self.edge_priors(data),
            draws=draws,
            burn_in=draws if self.burn_in is None else self.burn_in,
            seed=seed,
        )
        if data.p > _MOST_FOR_R_CHAINS:
            return search(chains=self.chains, **settings)
        run = search(chains=max(self.chains, _R_CHAINS), **settings)
        # On correlated data some runs stick, and it takes more of them to tell anything.
        if self.draws is None and run.errors["edge_probability"].max() > _WIDE_R_ERROR:
            return search(chains=4 * run.chains, **settings)
        return run


@dataclass(frozen=True, repr=False)
class GWishartStructureSampler(StructureSampler[S], ABC):
    """Given the graph, the precision has the prior W_G(b, I).

    Parameters
    ----------
    b : float
        The shape of the precision's G-Wishart prior W_G(b, I), above 2.
    constants : {"auto", "exact", "calibrated", "closed-form"}
        How the chain gets the ratios of the prior's normalising constants. "auto" is "exact" up to
        12 variables, and beyond that "calibrated", which is an approximation. "closed-form" is
        quicker and biased.
    """

    accuracy_settings = (*Sampler.accuracy_settings, "constants", "algorithm")

    b: ShapeParameter = 3.0
    _: KW_ONLY
    constants: ConstantsChoice = "auto"

    def constants_for(self, data: Data) -> Constants:
        if self.constants == "auto":
            return "exact" if data.p <= _MOST_EXACT_BY_DEFAULT else "calibrated"
        if self.constants == "exact" and data.p > _MOST_EXACT:
            raise InputError(
                f'constants="exact" takes at most {_MOST_EXACT} variables, got {data.p}; '
                'use "calibrated"'
            )
        return self.constants

    def mcmc_name(self, data: Data) -> str:
        return _ALGORITHMS[self.constants_for(data)]

    def sweep_cost(self, data: Data) -> float:
        exchange = 3 * data.p**5 * (self.constants_for(data) == "exact")
        return 5 * data.p**3 + 100 * data.p**2 + exchange + 20_000


@dataclass(frozen=True, repr=False)
class GraphPosterior(GWishartStructureSampler[GraphPosteriorFit]):
    """Posterior edge probabilities of a Gaussian graphical model, under a G-Wishart prior.

    Edges are independent under the prior, and given the graph the precision is W_G(b, I). An
    estimated mean costs one degree of freedom.

    Parameters
    ----------
    standardize : bool
        Whether the prior is for standardised variables. Results are in the input's units either
        way.
    algorithm : {"auto", "enumerate", "mcmc"}
        Whether to enumerate every graph, which takes at most 5 variables, or to run Markov chains.
        "auto" enumerates where it can.

    Returns
    -------
    GraphPosteriorFit
        From `fit`. It holds each pair's `edge_probability`, the posterior mean `precision`, and the
        selected graph as `adjacency` and `edges()`. `mixed` says whether the run can be trusted.

    Examples
    --------
    >>> data = wb.BandDesign(4).sample(500, seed=1).data
    >>> fit = wb.GraphPosterior().fit(data, seed=1)
    >>> fit.edge_count, fit.mixed
    (3, True)
    """

    _: KW_ONLY
    standardize: bool = True
    algorithm: Algorithm = "auto"

    def working_scatter(self, data: Data) -> tuple[Matrix, int]:
        """The scatter matrix on the prior's scale, and its degrees of freedom."""
        return data.scatter(type(self).__name__, standardize=self.standardize)

    def units(self, data: Data) -> dict[str, Matrix | float]:
        """From the prior's scale to the input's."""
        return {"precision": 1 / data.units if self.standardize else 1.0}

    def target(self, data: Data) -> Target:
        priors, constants = self.edge_priors(data), self.constants_for(data)
        b, scale = self._posterior(data)
        return Target(
            start=lambda rng: StructureChain(priors, self.b, b, scale, constants, rng),
            shapes={"edge_probability": scale.shape, "precision": scale.shape},
            traces=StructureChain.TRACES,
            cost=self.sweep_cost(data),
            units=self.units(data),
        )

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> GraphPosteriorFit:
        if self.algorithm == "mcmc" or (self.algorithm == "auto" and data.p > MOST_ENUMERATED):
            run = self.sample(data, seed)
            return GraphPosteriorFit(data=data, run=run, algorithm=self.mcmc_name(data))
        if data.p > MOST_ENUMERATED:
            raise InputError(
                f"enumeration takes at most {MOST_ENUMERATED} variables, got {data.p}; "
                'use algorithm="mcmc"'
            )
        run, graphs, probability = enumerate_posterior(
            self.edge_priors(data), self.b, *self._posterior(data), np.random.default_rng(seed)
        )
        return GraphPosteriorFit(
            data=data,
            run=run.in_units(self.units(data)),
            algorithm=f"enumeration of {len(graphs):,} graphs",
            graphs=graphs,
            graph_probability=probability,
        )

    def ask_bdgraph(self, data: Data, seed: int, algorithm: bdgraph.Algorithm) -> GraphPosteriorFit:
        bdgraph.require_supported(self.b)
        scatter, freedom = self.working_scatter(data)
        run = self.search_in_r(
            "gaussian", scatter, data, seed, n=freedom, b=self.b, algorithm=algorithm
        )
        return GraphPosteriorFit(
            data=data, run=run.in_units(self.units(data)), algorithm=f"bdgraph's {algorithm}"
        )

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> GraphPosteriorFit:
        scatter, freedom = self.working_scatter(data)
        run = enumerate_graphs("gaussian", scatter, self.edge_priors(data), n=freedom, b=self.b)
        return GraphPosteriorFit(
            data=data, run=run.in_units(self.units(data)), algorithm=ENUMERATION
        )

    def _posterior(self, data: Data) -> tuple[float, Matrix]:
        scatter, freedom = self.working_scatter(data)
        scale = np.eye(data.p) + scatter
        cholesky_root(to_correlation(scale), "the posterior's scale", "use standardize=True")
        return self.b + freedom, scale
