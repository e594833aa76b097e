"""The beta mixture on the pairs whose correlation passes a screen."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
import scipy

from workbench.arrays import Mask, locked, support
from workbench.core.graph import Graph
from workbench.core.graph_fit import NetworkFit
from workbench.core.null_laws import tail_inflation
from workbench.core.sampling.run import Run
from workbench.core.tuning.chance import HEAVY, Chance
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.methods.covariance_priors.result import CovariancePosterior
from workbench.methods.covariance_priors.scripted import Script
from workbench.methods.covariance_priors.sparse_priors import BetaMixture
from workbench.runtime.settings import require_choice, require_number

# The paper's screen loses this share of the pairs whose true correlation is this large.
_MISSED, _EFFECT = 0.05, 0.25


def _screen(name: str, screen: object) -> object:
    if isinstance(screen, str):
        return require_choice(f"{name}, unless it is a number,", screen, ("auto", "bayes-factor"))
    return require_number(name, screen, at_least=0, at_most=1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScreenedPosterior(CovariancePosterior, NetworkFit):
    """`kept` marks the pairs whose sample correlation exceeds `cutoff` in size.

    The marginal graph has those whose posterior correlation is still above 2 / √n in size.
    """

    quantity_names: ClassVar[tuple[str, ...]] = ("covariance", "kept", "adjacency")

    cutoff: float

    @property
    def kept(self) -> Mask:
        return locked(_kept(self.data, self.cutoff))

    def _graph(self) -> Graph:
        clear = np.abs(self.correlation) > 2 / math.sqrt(self.data.require_n("this posterior"))
        values = {"correlation": self.correlation, "covariance": self.covariance}
        return Graph.of_matrices(self.names, "marginal", clear, "correlation", **values)

    def facts(self) -> dict[str, object]:
        return super().facts() | {"cutoff": self.cutoff, "pairs kept": int(self.kept.sum()) // 2}


@dataclass(frozen=True, repr=False, kw_only=True)
class ScreenedBetaMixture(BetaMixture):
    """Sparse covariance of hundreds of variables, by the beta mixture on screened pairs.

    A pair whose sample correlation is at most a cutoff in size is held at zero, and the rest have
    the prior of `BetaMixture` (Lee, Jo, Lee and Lee 2022).

    Parameters
    ----------
    screen : float, "auto" or "bayes-factor"
        The cutoff. "bayes-factor" is the paper's, which loses 5% of the pairs whose true
        correlation is 0.25. That keeps much noise with few rows, and loses clear correlations with
        many. So "auto" moves it until chance lets through no more than one partner for each
        variable, and no less than one pair in all. On heavy tails it is that one pair.
    tau : float, optional
        The global scale of the entries that pass. By default tau² = log p / (n p²).
    """

    most_variables: ClassVar[int] = 500

    screen: Annotated[float | Literal["auto", "bayes-factor"], _screen] = "auto"

    def global_scale(self, data: Data) -> float:
        n = data.require_n("this posterior")
        return self.tau or math.sqrt(math.log(max(data.p, 2)) / n) / data.p

    def cutoff(self, data: Data) -> float:
        if not isinstance(self.screen, str):
            return self.screen
        if (freedom := data.degrees_of_freedom("the screen")) < 3:
            raise InputError("the screen needs at least 4 rows; give a number as screen")
        papers = math.sqrt(_squared_quantile(freedom))
        if self.screen != "auto":
            return papers
        of_one = scipy.special.betainccinv(0.5, (freedom - 1) / 2, 1 / max(data.p - 1, 1))
        of_all = Chance.of(data, np.ones(data.p)).level()
        # On heavy tails the likelihood takes chance correlations for real, so none may pass.
        lowest = of_all if tail_inflation(data) > HEAVY else 0.0
        return max(min(papers, of_all), math.sqrt(of_one), lowest)

    def kept_pairs(self, data: Data) -> Mask:
        return _kept(data, self.cutoff(data))

    def script(self, data: Data) -> Script:
        sampler, problem, _ = super().script(data)
        kept = self.kept_pairs(data)
        return Script(sampler, {**problem, "kept": kept}, 2 * data.p + kept.sum() / 4)

    def as_fit(self, data: Data, run: Run) -> ScreenedPosterior:
        mean, cutoff = run.means["covariance"], self.cutoff(data)
        return ScreenedPosterior(data=data, run=run, covariance=mean, cutoff=cutoff)


def _kept(data: Data, cutoff: float) -> Mask:
    return support(np.abs(data.correlation) > cutoff)


def _squared_quantile(freedom: int) -> float:
    """The Bayes factor rises with r², which is a negative binomial mixture of beta variables."""
    terms = scipy.stats.nbinom(freedom / 2, 1 - _EFFECT**2)
    counts = np.arange(terms.ppf(1e-14), terms.isf(1e-14) + 1)
    weights = terms.pmf(counts)

    def excess(squared: float) -> float:
        below = scipy.special.betainc(0.5 + counts, (freedom - 1) / 2, squared)
        return float(weights @ below) - _MISSED

    return float(scipy.optimize.brentq(excess, 0, 1, xtol=1e-15))
