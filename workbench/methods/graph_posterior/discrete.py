"""The posterior over graphs of categorical variables."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from workbench.arrays import Indices, Mask, Matrix
from workbench.core.estimator import backend
from workbench.core.result import NATIVE
from workbench.core.sampling.runner import Target
from workbench.data.base import Data
from workbench.data.categories import as_factors, rows_as_given
from workbench.data.inputs import refuse_disguised_covariance
from workbench.data.observations import Observations
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.methods.graph_posterior.discrete_scores import Tables
from workbench.methods.graph_posterior.pseudo_likelihood import PseudoLikelihoodSampler
from workbench.methods.graph_posterior.pseudo_likelihood_chain import ScoreChain
from workbench.methods.graph_posterior.result import StructureFit
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import number

PriorCount = Annotated[float, number(at_least=1e-6, at_most=1e6)]
_FEW_LEVELS = 10


class ReadsCategories:
    """For a method whose columns are categories with no order, however they are coded."""

    reads_levels = True

    def coded_table(self, table: object) -> pd.DataFrame:
        """The table in a form that `Observations` takes."""
        return as_factors(table)

    def as_input(self, data: object) -> Data:
        if isinstance(data, Data):
            return data
        refuse_disguised_covariance(data)
        # `codes` has the better advice on missing cells.
        return Observations(self.coded_table(data), missing="pairwise")

    def codes(self, data: Data) -> Indices:
        """Each cell's level, counted from 0 among the levels that occur in its column."""
        rows = rows_as_given(data, "the discrete model", "PseudoLikelihoodGraph takes one")
        if rows.has_gaps:
            gappy = rows.names[np.isnan(rows.raw).any(axis=0).argmax()]
            raise InputError(
                f"column {gappy!r} has missing cells, and the discrete model needs complete rows: "
                'use table.dropna() or --missing complete, or make them a level with table.fillna("'
                'missing")'
            )
        require_memory(8 * rows.raw.size + 8 * rows.p**2, f"the tables of {rows.p:,} variables")
        codes = np.column_stack([np.unique(c, return_inverse=True)[1] for c in rows.raw.T])
        levels = codes.max(axis=0) + 1
        if (most := int(levels.max())) > max(min(_FEW_LEVELS, rows.n // 2), math.isqrt(rows.n), 3):
            raise InputError(
                f"column {rows.names[levels.argmax()]!r} has {most:,} different values in "
                f"{rows.n:,} rows, which is too many for categories; merge some or drop the "
                "column, or use CopulaGraphPosterior if the values have an order"
            )
        return codes

    def notes_on(self, data: Data, graph: Mask) -> tuple[str, ...]:
        """A warning if a variable's neighbours leave fewer rows to a group than it has levels."""
        codes = self.codes(data)
        thin = [
            name
            for name, own, near in zip(data.names, codes.T, graph, strict=True)
            if near.any() and len(codes) < (own.max() + 1) * len(np.unique(codes[:, near], axis=0))
        ]
        note = (
            f"Edges at {listed(thin)} may be false, because their neighbours split the rows into "
            "groups so small that they fit noise. Merge some levels, or get more rows."
        )
        return (note,) if thin else ()

    def for_bdgraph(self, codes: Matrix) -> tuple[Matrix, str]:
        """The table and the method to ask R for. Only its method for binary columns is right."""
        return codes, "dgm-binary" if codes.max() <= 1 else "dgm"


@dataclass(frozen=True, repr=False)
class DiscreteGraphPosterior(ReadsCategories, PseudoLikelihoodSampler[StructureFit]):
    """Edge probabilities for binary and nominal columns, by the marginal pseudo-likelihood.

    Columns may hold text, categories or numbers, and each value that occurs is a level. For each
    joint value of its neighbours, a variable's levels have a Dirichlet prior. A graph's weight is
    its prior times all those marginal likelihoods (Pensar and others 2017).

    Parameters
    ----------
    edge_prior : float or matrix, optional
        The prior probability of each edge; in a matrix, 0 forbids an edge and 1 forces it. For two
        binary columns the default is min(0.2, (2/(p - 1))^2). For r and s levels that is divided by
        ((r - 1)(s - 1))^2, because large sparse tables fit noise well.
    prior_count : float
        The Dirichlet prior's count for each level.
    """

    _: KW_ONLY
    prior_count: PriorCount = 0.5

    def edge_priors(self, data: Data) -> Matrix:
        free, priors = self.codes(data).max(axis=0), super().edge_priors(data)
        return priors / np.outer(free, free) ** 2 if self.edge_prior is None else priors

    def target(self, data: Data) -> Target:
        codes, priors = self.codes(data), self.edge_priors(data)
        return Target(
            start=lambda rng: ScoreChain(priors, None, Tables.of(codes, self.prior_count), rng),
            shapes={"edge_probability": priors.shape},
            traces=ScoreChain.TRACES,
            cost=data.p**2 * (300 + len(codes)),
        )

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> StructureFit:
        algorithm = "MCMC on the marginal pseudo-likelihood (an approximation to the likelihood)"
        fit = StructureFit(data=data, run=self.sample(data, seed), algorithm=algorithm)
        return fit.replaced(notes=self.notes_on(data, fit.adjacency))

    def ask_bdgraph(self, data: Data, seed: int, algorithm: bdgraph.Algorithm) -> StructureFit:
        codes, method = self.for_bdgraph(self.codes(data) * 1.0)
        run = self.search_in_r(
            "discrete", codes, data, seed, n=len(codes), algorithm=algorithm,
            method=method, prior_count=self.prior_count,
        )  # fmt: skip
        return StructureFit(data=data, run=run, algorithm=f"bdgraph.mpl's {algorithm}")
