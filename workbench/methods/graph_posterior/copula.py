"""The Gaussian copula graphical model."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Matrix
from workbench.core.estimator import backend
from workbench.core.result import NATIVE
from workbench.core.sampling.runner import Target
from workbench.data.base import Data
from workbench.data.inputs import refuse_disguised_covariance, require_rows
from workbench.data.observations import Observations
from workbench.data.selection import Columns, positions
from workbench.errors import InputError, UnsupportedError
from workbench.methods.graph_posterior.copula_chain import CopulaChain
from workbench.methods.graph_posterior.model import GWishartStructureSampler
from workbench.methods.graph_posterior.result import CopulaFit
from workbench.r.packages.bdgraph import adapter as bdgraph


@dataclass(frozen=True, repr=False)
class CopulaGraphPosterior(GWishartStructureSampler[CopulaFit]):
    """Posterior edge probabilities for ordinal, mixed or incomplete data, by a Gaussian copula.

    Each column is an unknown non-decreasing function of a latent normal variable, so only the order
    of its values is used (Hoff 2007). The latent graph has `GraphPosterior`'s prior. Missing cells
    are integrated out, as missing at random: a table may hold them as it is, and `Observations`
    keeps them under missing="pairwise".

    Parameters
    ----------
    continuous : sequence of str or int, optional
        Columns, by name or position, whose latent values are held at their normal scores, as
        `bdgraph` holds those with few ties.
    """

    _: KW_ONLY
    continuous: Columns | None = None

    def as_input(self, data: object) -> Data:
        if isinstance(data, Data):
            return data
        refuse_disguised_covariance(data)
        return Observations(data, missing="pairwise")

    def target(self, data: Data) -> Target:
        values, priors = self._values(data), self.edge_priors(data)
        constants, fixed = self.constants_for(data), self._continuous(data)
        return Target(
            start=lambda rng: CopulaChain(values, priors, self.b, constants, rng, fixed),
            shapes=dict.fromkeys(("edge_probability", "precision", "correlation"), priors.shape),
            traces=CopulaChain.TRACES,
            cost=self.sweep_cost(data) + values.size * (100 + data.p),
        )

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CopulaFit:
        return CopulaFit(data=data, run=self.sample(data, seed), algorithm=self.mcmc_name(data))

    def ask_bdgraph(self, data: Data, seed: int, algorithm: bdgraph.Algorithm) -> CopulaFit:
        bdgraph.require_supported(self.b)
        values = self._values(data)
        if np.array_equal(values, values.T, equal_nan=True):
            raise UnsupportedError("BDgraph takes a symmetric table for a scatter matrix")
        codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in values.T])
        ranks = np.where(np.isnan(values), np.nan, codes + 1)
        fixed = np.isin(np.arange(data.p), self._continuous(data))
        own = {"n": len(values), "b": self.b} | ({"fixed": fixed} if fixed.any() else {})
        run = self.search_in_r("copula", ranks, data, seed, algorithm=algorithm, **own)
        return CopulaFit(data=data, run=run, algorithm=f"bdgraph's {algorithm}")

    def _continuous(self, data: Data) -> list[int]:
        return [int(j) for j in positions(self.continuous or (), data.names, "continuous")]

    def _values(self, data: Data) -> Matrix:
        rows = require_rows(data, "the copula model", "GraphPosterior takes one", gaps=True)
        if rows.uses_em:
            raise InputError(
                'the copula model integrates missing cells out itself: choose missing="pairwise"'
            )
        return rows.values
