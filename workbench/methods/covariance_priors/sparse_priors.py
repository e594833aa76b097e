"""Priors that shrink each off-diagonal entry: spike-and-slab, and the beta mixture."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from workbench.arrays import Mask, square_root
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Target
from workbench.core.sampling.sampler import P
from workbench.data.base import Data
from workbench.data.tables import listed
from workbench.data.totals import refuse_totals
from workbench.errors import InputError
from workbench.methods.covariance_priors.chains.beta_mixture import (
    BetaMixtureChain,
    Prior,
    sweep_cost,
)
from workbench.methods.covariance_priors.chains.spike_slab import SpikeSlabChain, SpikeSlabPrior
from workbench.methods.covariance_priors.result import (
    CovarianceGraphPosterior,
    CovariancePosterior,
    PrecisionPosterior,
)
from workbench.methods.covariance_priors.scripted import (
    MATRIX_TRACES,
    Moments,
    Script,
    ScriptedSampler,
)
from workbench.runtime.settings import (
    NonNegative,
    Positive,
    Share,
    number,
    require_number,
)

_PERFECT = 1 - 1e-12
# Below 0.1, local variances wander past the range of doubles.
_BetaShape = Annotated[float, number(at_least=0.1)]


@dataclass(frozen=True, repr=False, kw_only=True)
class EntrywisePrior(ScriptedSampler[P]):
    """Independent entries of the matrix `quantity`, jointly truncated to positive definiteness.

    Parameters
    ----------
    rate : float
        Twice the rate of the exponential prior on each diagonal entry.
    standardize : bool
        Whether the prior is for standardised variables. Results are in the input's units either
        way.
    """

    quantity: ClassVar[str] = "covariance"
    most_variables: ClassVar[int] = 200

    rate: Positive = 1.0
    standardize: bool = True

    def moments(self, data: Data) -> Moments:
        moments = Moments.of(data, standardize=self.standardize, most_variables=self.most_variables)
        if self.quantity == "covariance":
            _require_proper(data, moments)
        else:
            refuse_totals(data)
        return moments


@dataclass(frozen=True, repr=False, kw_only=True)
class SpikeSlab(EntrywisePrior[P]):
    """The settings that the two spike-and-slab models share.

    Parameters
    ----------
    spike : float
        The prior standard deviation of an entry where there is no edge. Zero is a point mass.
    slab : float
        The prior standard deviation of an entry where there is an edge. It must exceed `spike`.
    edge_prior : float, optional
        The probability of the slab. By default it is min(1/2, 2/(p - 1)).
    """

    spike: NonNegative = 0.02
    slab: Annotated[float, number(at_least=1e-50, at_most=1e50)] = 1.0
    edge_prior: Share | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < require_number("spike", self.spike, at_least=0, below=self.slab) < 1e-100:
            raise InputError(
                f"spike={self.spike:g} is too narrow to compute with; 0 is a point mass"
            )

    def prior(self, p: int) -> SpikeSlabPrior:
        edge_prior = self.edge_prior or 2 / max(p - 1, 4)
        return SpikeSlabPrior(self.spike, self.slab, edge_prior, self.rate)

    def target(self, data: Data) -> Target:
        (scatter, n, units), prior = self.moments(data), self.prior(data.p)
        on_covariance = self.quantity == "covariance"
        return Target(
            lambda rng: SpikeSlabChain(rng, scatter, n, prior, on_covariance=on_covariance),
            {self.quantity: scatter.shape, "edge_probability": scatter.shape},
            (*MATRIX_TRACES, "edge_count"),
            cost=data.p**4 + 200 * data.p**2,
            units={"covariance": units, "precision": 1 / units},
        )

    def script(self, data: Data) -> Script:
        scatter, n, _ = self.moments(data)
        prior = {**self.prior(data.p)._asdict(), "quantity": self.quantity}
        return Script(
            "spike_and_slab", {"scatter": scatter, "n": n, **prior}, data.p * (data.p + 1)
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class SpikeSlabPrecision(SpikeSlab[PrecisionPosterior]):
    """Conditional graph by a spike-and-slab prior on the precision matrix.

    Each off-diagonal entry is N(0, slab²) or N(0, spike²), and diagonal entries are exponential.
    The joint distribution is truncated to positive definite matrices (Wang 2015).
    """

    quantity: ClassVar[str] = "precision"

    def as_fit(self, data: Data, run: Run) -> PrecisionPosterior:
        return PrecisionPosterior(data=data, run=run, precision=run.means["precision"])


@dataclass(frozen=True, repr=False, kw_only=True)
class SpikeSlabCovariance(SpikeSlab[CovarianceGraphPosterior]):
    """Covariance graph by a spike-and-slab prior on the covariance matrix.

    Each covariance is N(0, slab²) or N(0, spike²), and the variances are exponential. The joint
    distribution is truncated to positive definite matrices (Wang 2015).
    """

    def as_fit(self, data: Data, run: Run) -> CovarianceGraphPosterior:
        return CovarianceGraphPosterior(data=data, run=run, covariance=run.means["covariance"])


@dataclass(frozen=True, repr=False, kw_only=True)
class BetaMixture(EntrywisePrior[CovariancePosterior]):
    """Nearly sparse covariance by a continuous shrinkage prior.

    Each off-diagonal entry is N(0, tau² ρ / (1 - ρ)) with its own ρ ~ Beta(a, b); a = b = 1/2 is
    the horseshoe. Variances are exponential. The joint distribution is truncated to positive
    definite matrices (Lee, Jo and Lee 2022).

    Parameters
    ----------
    a : float
        The first shape of the beta distribution, at least 0.1. A smaller one puts more mass near
        zero.
    b : float
        Its second shape, at least 0.1. A smaller one gives heavier tails.
    tau : float, optional
        The global scale of the entries. By default tau² = 10⁴ / (n p⁴).
    """

    a: _BetaShape = 0.5
    b: _BetaShape = 0.5
    tau: Annotated[float, number(at_least=1e-20, at_most=1e20)] | None = None

    def global_scale(self, data: Data) -> float:
        """The tau in use."""
        return self.tau or 100 / (math.sqrt(data.require_n("this posterior")) * data.p**2)

    def kept_pairs(self, data: Data) -> Mask:
        """The entries off the diagonal that are not held at zero."""
        return ~np.eye(data.p, dtype=bool)

    def target(self, data: Data) -> Target:
        (scatter, n, units), kept = self.moments(data), self.kept_pairs(data)
        prior = Prior(self.a, self.b, self.global_scale(data), self.rate)
        return Target(
            lambda rng: BetaMixtureChain(rng, scatter, n, kept, prior),
            {"covariance": scatter.shape},
            MATRIX_TRACES,
            cost=sweep_cost(kept),
            units={"covariance": units},
        )

    def script(self, data: Data) -> Script:
        scatter, n, _ = self.moments(data)
        prior = {"a": self.a, "b": self.b, "tau": self.global_scale(data), "rate": self.rate}
        steps = 2 * data.p + data.p**2 / 4
        return Script("beta_mixture", {"scatter": scatter, "n": n, **prior}, steps)

    def as_fit(self, data: Data, run: Run) -> CovariancePosterior:
        return CovariancePosterior(data=data, run=run, covariance=run.means["covariance"])


def _require_proper(data: Data, moments: Moments) -> None:
    """These priors do not vanish at singular matrices, where dependent columns put endless mass."""
    purpose, advice = "this prior", "drop one, or use wb.ShrinkageInverseWishart()"
    if moments.n >= data.p:
        data.require_full_rank(purpose, advice)
    elif moments.n > 1:
        copies = np.flatnonzero((np.abs(data.correlation) > _PERFECT).sum(axis=0) > 1)
        if copies.size:
            columns = listed(data.names[column] for column in copies)
            raise InputError(f"{purpose} has no posterior: columns {columns} are copies; {advice}")
        if (rank := square_root(moments.scatter).shape[1]) < moments.n:
            raise InputError(
                f"{purpose} has no posterior: {data.n} rows span only {rank} dimensions; drop "
                "repeated rows, or use wb.ShrinkageInverseWishart()"
            )
