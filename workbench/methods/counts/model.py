"""Bayesian discrete Weibull regression."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Annotated

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Array, Matrix, Vector
from workbench.core.estimator import backend
from workbench.core.result import NATIVE
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Target
from workbench.core.sampling.sampler import Sampler
from workbench.data.base import Data
from workbench.data.categories import rows_as_given, with_indicators
from workbench.data.inputs import as_data
from workbench.data.selection import positions
from workbench.data.tables import as_frame
from workbench.errors import InputError
from workbench.methods.counts.columns import Covariates, require_counts
from workbench.methods.counts.posterior import (
    CountPosterior,
    Proposal,
    RegressionChain,
    default_prior_sd,
)
from workbench.methods.counts.result import LINKS, CountRegressionFit
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.r.packages.bdgraph.adapter import BDGRAPH
from workbench.runtime.settings import number

PriorSd = Annotated[float, number(at_least=1e-3, at_most=1e6)]
_R_DRAWS = 5000


@dataclass(frozen=True, repr=False)
class DiscreteWeibullRegression(Sampler[CountRegressionFit]):
    """Bayesian regression of a count on the other columns, with a discrete Weibull distribution.

    Row i of the response has P(Y >= y) = q_i^(y^beta_i), and both logit q_i and log beta_i are
    linear in the other columns. Text and categories get a term for each level but the first.

    Parameters
    ----------
    response : str or int
        The column of counts, by name or position.
    zero_inflated : bool
        Whether a proportion of the counts, which has a uniform prior, is replaced by 0.
    prior_sd : float, optional
        The standard deviation of the coefficients' independent normal priors, whose mean is 0. By
        default it is 10, or sqrt(m) log(1 + m) for a mean count m at which that is more.
    standardize : bool
        Whether the prior is on the coefficients of standardised covariates.
    """

    response: str | int
    _: KW_ONLY
    zero_inflated: bool = False
    prior_sd: PriorSd | None = None
    standardize: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.response, bool) or not isinstance(self.response, str | Integral):
            raise InputError(f"response must be a column's name or position, got {self.response!r}")

    def coded_table(self, table: object) -> pd.DataFrame:
        """The table in a form that `Observations` takes."""
        coded = with_indicators(frame := as_frame(table), lambda name: name != self.response)
        if coded is not frame and not isinstance(self.response, str):
            raise InputError("with covariates of text, give the response by its name")
        return coded

    def as_input(self, data: object) -> Data:
        return data if isinstance(data, Data) else as_data(self.coded_table(data))

    def columns(self, data: Data) -> tuple[Vector, Covariates]:
        """The counts, and what they are regressed on."""
        rows = rows_as_given(data, "a count regression", "PenalizedRegression takes one")
        (own,) = positions(self.response, data.names, "response")
        require_counts(rows.raw[:, [own]], [data.names[own]], "name another response")
        if np.isnan(rows.raw[:, own]).any():
            raise InputError('the response has missing values: choose missing="complete"')
        return rows.raw[:, own], Covariates.of(rows, [j for j in range(data.p) if j != own])

    def target(self, data: Data) -> Target:
        counts, covariates = self.columns(data)
        design = covariates.design(self.standardize)
        posterior = CountPosterior(counts, design, self.prior_sd, self.zero_inflated)
        proposal = Proposal.fitted(posterior, posterior.peaks(str(self.response)))
        names, as_reported = self._traced(covariates)
        return Target(
            start=lambda rng: RegressionChain(posterior, proposal, as_reported, rng),
            shapes={"parameters": (len(as_reported),)},
            traces=names,
            cost=posterior.rows * (100 + posterior.size) + 500,
        )

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CountRegressionFit:
        return self._as_fit(data, self.sample(data, seed))

    @backend(BDGRAPH)
    def _bdgraph(self, data: Data, seed: int) -> CountRegressionFit:
        (counts, covariates), draws = self.columns(data), self.draws or _R_DRAWS
        burn_in = draws // 4 if self.burn_in is None else self.burn_in
        found = bdgraph.regress_counts(
            counts, covariates.design(self.standardize)[:, 1:],
            self.prior_sd or default_prior_sd(counts), self.zero_inflated,
            draws=draws, burn_in=burn_in, chains=self.chains, seed=seed,
        )  # fmt: skip
        return self.of_draws(data, found, burn_in)

    def of_draws(self, data: Data, draws: Array, burn_in: int) -> CountRegressionFit:
        """From the `sample` of `bdw.reg`, as (chain, draw, parameter)."""
        if not self.zero_inflated:
            draws = np.concatenate([draws, np.ones((*draws.shape[:2], 1))], axis=2)
        names, as_reported = self._traced(self.columns(data)[1])
        traces = dict(zip(names, np.moveaxis(draws @ as_reported, 2, 0), strict=True))
        return self._as_fit(data, Run.of_draws({"parameters": draws}, traces, burn_in))

    def _traced(self, covariates: Covariates) -> tuple[tuple[str, ...], Matrix]:
        """The names of the traces, and the matrix that takes the parameters to them."""
        names = [f"{link}: {term}" for link in LINKS for term in covariates.terms]
        if self.zero_inflated:
            names.append("share not set to zero")
        units = covariates.units(self.standardize).T
        return tuple(names), scipy.linalg.block_diag(units, units, 1.0)[:, : len(names)]

    def _as_fit(self, data: Data, run: Run) -> CountRegressionFit:
        counts, covariates = self.columns(data)
        few = covariates.shortage(counts, self.zero_inflated)
        return CountRegressionFit(
            data=data,
            run=run,
            terms=covariates.terms,
            to_input_units=covariates.units(self.standardize),
            notes=(f"The chains may have missed a peak of the posterior: {few}.",) if few else (),
        )
