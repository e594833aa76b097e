"""The Gaussian copula graphical model of counts with discrete Weibull margins."""

import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from workbench.arrays import Array, Indices, Mask, Matrix, Vector
from workbench.core.estimator import backend
from workbench.core.result import NATIVE
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Target, run_chains
from workbench.data.base import Data
from workbench.data.categories import rows_as_given, with_indicators
from workbench.data.grouped import Grouped
from workbench.data.inputs import refuse_disguised_covariance
from workbench.data.observations import Observations
from workbench.data.selection import Columns, as_columns
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.methods.counts.columns import CountRows, Covariates, require_counts
from workbench.methods.counts.law import CountLaw, Margins
from workbench.methods.counts.model import PriorSd
from workbench.methods.counts.posterior import CountPosterior, margins_at
from workbench.methods.counts.result import LINKS
from workbench.methods.graph_posterior.copula_chain import BoundedChain
from workbench.methods.graph_posterior.model import GWishartStructureSampler
from workbench.methods.graph_posterior.result import CopulaFit
from workbench.r.packages.bdgraph import adapter as bdgraph

_PURPOSE, _ADVICE = "the count model", "GraphPosterior takes one"
# Beyond this many standard deviations a latent value is no longer drawn accurately.
_FARTHEST = 1e4
# A spurious correlation is worth a note from this many standard errors.
_SPURIOUS = 1.0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CountGraphFit(CopulaFit):
    """The latent network, and each column's regression unless its margins were given.

    `coefficients` has a row for each column. It holds those of logit q and then those of log beta,
    in the covariates' own units. `zero_inflation` is each column's share of extra zeros.
    """

    quantity_names: ClassVar[tuple[str, ...]] = (
        *CopulaFit.quantity_names,
        "coefficients",
        "zero_inflation",
    )

    model: "CountGraphPosterior" = None  # type: ignore[assignment]
    coefficients: Matrix | None = None
    zero_inflation: Vector | None = None

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        if quantity != "coefficients":
            return super()._labelled(quantity, value)
        terms = [f"{link}: {term}" for link in LINKS for term in _covariates(self.data).terms]
        return pd.DataFrame(value, list(self.names), terms, copy=True)

    def _as_observed(
        self, normal: Matrix, states: Indices, rng: np.random.Generator
    ) -> pd.DataFrame:
        """Each row has the margins of a random row of the data, and shows its covariates."""
        covariates = _covariates(self.data)
        like = rng.integers(len(covariates.values), size=len(normal))
        margins = Margins(*np.array(self.model.cell_margins(self.data))[:, like])
        values = np.hstack([margins.of_normal(normal), covariates.values[like]])
        return pd.DataFrame(values, columns=[*self.names, *covariates.names])


@dataclass(frozen=True, repr=False)
class CountGraphPosterior(GWishartStructureSampler[CountGraphFit]):
    """Posterior edge probabilities for counts, by a Gaussian copula with discrete Weibull margins.

    Each column first gets a `DiscreteWeibullRegression`, and is held at that posterior's mode. Each
    count then puts its latent normal value between two bounds. The latent graph has
    `GraphPosterior`'s prior. Missing counts are integrated out.

    Parameters
    ----------
    covariates : sequence of str, optional
        The names of the columns on which the counts are regressed. They are no nodes of the graph.
    zero_inflated : bool
        Whether each column has a proportion of extra zeros.
    prior_sd : float, optional
        The prior standard deviation of the regressions' coefficients, with the default of
        `DiscreteWeibullRegression`.
    standardize : bool
        Whether that prior is on the coefficients of standardised covariates.
    margins : DiscreteWeibull, optional
        The counts' distributions, if they are known. No regression is then fitted.
    """

    reads_levels = True

    _: KW_ONLY
    covariates: Columns | None = None
    zero_inflated: bool = False
    prior_sd: PriorSd | None = None
    standardize: bool = True
    margins: CountLaw | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(isinstance(name, str) for name in self.covariate_names):
            raise InputError(f"covariates must be the names of columns, got {self.covariates!r}")
        if self.margins is not None and (self.covariates or self.zero_inflated):
            raise InputError(
                "margins states each count's distribution, so covariates and zero_inflated have "
                "no use beside it"
            )

    @property
    def covariate_names(self) -> tuple[Any, ...]:
        return as_columns("covariates", self.covariates or ())

    def coded_table(self, table: object) -> pd.DataFrame:
        """The table in a form that `Observations` takes."""
        return with_indicators(table, lambda name: name in self.covariate_names)

    def as_input(self, data: object) -> Data:
        """The counts, with their covariates set aside."""
        if not isinstance(data, Data):
            refuse_disguised_covariance(data)
            data = Observations(self.coded_table(data), missing="pairwise")
        if isinstance(data, Grouped):
            grouped, pooled = copy.copy(data), self.as_input(data.pooled)
            assert isinstance(pooled, Observations)
            grouped.pooled, grouped.names = pooled, pooled.names
            grouped.codes = data.codes[np.isin(data.source_rows, pooled.source_rows)]
            return grouped.take(np.arange(pooled.n))
        if isinstance(data, CountRows):
            stems = {name.partition("=")[0] for name in data.adjusted_for.names}
            if {name.partition("=")[0] for name in self.covariate_names} != stems:
                raise InputError("these counts were read with other covariates; pass the table")
        elif self.covariates:
            return CountRows.split(rows_as_given(data, _PURPOSE, _ADVICE), self.covariate_names)
        return data

    def modes(self, data: Data) -> Matrix:
        """A row for each column: the parameters of its regression, on the prior's scale."""
        covariates, modes = _covariates(data), []
        design = covariates.design(self.standardize)
        for name, counts in zip(data.names, self._counts(data).T, strict=True):
            if few := covariates.shortage(counts, self.zero_inflated):
                raise InputError(f"the regression of {name!r} has too many covariates: its {few}")
            posterior = CountPosterior(counts, design, self.prior_sd, self.zero_inflated)
            modes.append(posterior.peaks(name)[0].parameters)
        return np.array(modes)

    def cell_margins(self, data: Data) -> Margins:
        """Each cell's distribution, as (row, column)."""
        return self._margins_at(data, None if self.margins else self.modes(data))

    def latent_bounds(self, data: Data, margins: Margins) -> Array:
        """Each cell's lower and upper bound, as (end, row, column)."""
        bounds = margins.normal_bounds(counts := self._counts(data))
        impossible: Mask = ~((bounds[0] < _FARTHEST) & (bounds[1] > -_FARTHEST))
        if impossible.any():
            row, column = np.argwhere(impossible)[0]
            raise InputError(
                f"the count {counts[row, column]:g} in column {data.names[column]!r} is all but "
                "impossible under its margin; mend it, or use CopulaGraphPosterior"
            )
        return bounds

    def target(self, data: Data) -> Target:
        return self._target(data, self.cell_margins(data))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CountGraphFit:
        modes = None if self.margins else self.modes(data)
        margins = self._margins_at(data, modes)
        run = run_chains(self._target(data, margins), self.plan, seed)
        notes = _misfit(data, margins.normal_bounds(self._counts(data)))
        return self._as_fit(data, run, self.mcmc_name(data), modes).replaced(notes=notes)

    def ask_bdgraph(self, data: Data, seed: int, algorithm: bdgraph.Algorithm) -> CountGraphFit:
        """R is handed the native margins, so that both sample the same posterior."""
        bdgraph.require_supported(self.b)
        counts, modes = self._counts(data), None if self.margins else self.modes(data)
        own = {"n": len(counts), "b": self.b, "margins": np.array(self._margins_at(data, modes))}
        run = self.search_in_r("count", counts, data, seed, algorithm=algorithm, **own)
        return self._as_fit(data, run, f"bdgraph.dw's {algorithm}", modes)

    def _target(self, data: Data, margins: Margins) -> Target:
        priors, constants = self.edge_priors(data), self.constants_for(data)
        bounds = self.latent_bounds(data, margins)
        return Target(
            start=lambda rng: BoundedChain(bounds, priors, self.b, constants, rng),
            shapes=dict.fromkeys(("edge_probability", "precision", "correlation"), priors.shape),
            traces=BoundedChain.TRACES,
            cost=self.sweep_cost(data) + bounds[0].size * (100 + data.p),
        )

    def _counts(self, data: Data) -> Matrix:
        rows = rows_as_given(data, _PURPOSE, _ADVICE)
        advice = "name any covariates as such, or use CopulaGraphPosterior"
        require_counts(rows.raw, rows.names, advice)
        return rows.raw

    def _margins_at(self, data: Data, modes: Matrix | None) -> Margins:
        if self.margins is not None:
            return self.margins.over(*self._counts(data).shape)
        assert modes is not None
        by_column = margins_at(modes, _covariates(data).design(self.standardize))
        return Margins(*(part.T for part in np.broadcast_arrays(*by_column)))

    def _as_fit(self, data: Data, run: Run, algorithm: str, modes: Matrix | None) -> CountGraphFit:
        fit = CountGraphFit(data=data, run=run, algorithm=algorithm)
        if modes is None:
            return fit
        units = _covariates(data).units(self.standardize)
        by_link = modes[:, : 2 * len(units)].reshape(data.p, 2, -1) @ units.T
        zeros = expit(-modes[:, -1]) if self.zero_inflated else np.zeros(data.p)
        return fit.replaced(coefficients=by_link.reshape(data.p, -1), zero_inflation=zeros)


def _misfit(data: Data, bounds: Array) -> tuple[str, ...]:
    """A note on columns whose latent values are off centre, which the model takes for an edge."""
    lower, upper = np.clip(bounds, -30, 30)
    with np.errstate(all="ignore"):
        mass = np.where(lower > 0, ndtr(-lower) - ndtr(-upper), ndtr(upper) - ndtr(lower))
        means = (np.exp(-(lower**2) / 2) - np.exp(-(upper**2) / 2)) / np.sqrt(2 * np.pi) / mass
    means = np.where(np.isfinite(means), means, lower)
    offsets = np.abs(means.mean(axis=0)) / np.maximum(np.sqrt(np.mean(means**2, axis=0)), 1e-9)
    # Two such columns have a spurious correlation, which is the product of their offsets.
    false = np.outer(offsets, offsets) * (1 - np.eye(data.p)) * np.sqrt(len(means)) > _SPURIOUS
    if not false.any():
        return ()
    return (
        f"Edges among {listed(np.array(data.names, object)[false.any(axis=0)])} may be false, "
        "because their margins fit badly, as with outliers or extra zeros. Try zero_inflated, or "
        "CopulaGraphPosterior, which assumes no margins.",
    )


def _covariates(data: Data) -> Covariates:
    none = Covariates((), np.empty((data.n or 0, 0)))
    return data.adjusted_for if isinstance(data, CountRows) else none
