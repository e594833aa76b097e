"""Checks of the samplers of a covariance or a precision matrix."""

from typing import Any

from workbench.checking.check import Inconclusive, M, checks_for
from workbench.checking.stochastic import StochasticCheck
from workbench.core.sampling.run import Run
from workbench.core.sampling.sampler import PosteriorFit
from workbench.methods.covariance_priors.g_inverse_wishart import GInverseWishart
from workbench.methods.covariance_priors.post_processed import PostProcessed
from workbench.methods.covariance_priors.shrinkage_inverse_wishart import ShrinkageInverseWishart
from workbench.methods.covariance_priors.sparse_priors import BetaMixture, SpikeSlab
from workbench.referee import posterior_means as referee
from workbench.referee.priors import covariance_problem
from workbench.referee.sample import sample_of


class _PriorCheck(StochasticCheck[M, PosteriorFit]):
    def reference(self, ours: PosteriorFit) -> Run | None:
        cutoffs = (vars(ours).get(name) for name in ("bandwidth", "threshold"))
        cutoff = next((value for value in cutoffs if value is not None), None)
        problem, units = covariance_problem(self.model, sample_of(ours.data), cutoff)
        found = self.means(**problem)
        return found and referee.in_units(found, covariance=units, precision=1 / units)

    def means(self, **problem: Any) -> Run | None:
        """The referee's posterior means on the prior's scale."""
        raise NotImplementedError


@checks_for(GInverseWishart)
class GInverseWishartCheck(_PriorCheck[GInverseWishart]):
    def means(self, **problem: Any) -> Run:
        return referee.g_inverse_wishart_means(**problem)


@checks_for(SpikeSlab, BetaMixture)
class EntrywisePriorCheck(_PriorCheck[object]):
    def means(self, **problem: Any) -> Run | None:
        shared = [problem.pop(name, "covariance") for name in ("scatter", "n", "quantity", "rate")]
        entries = referee.beta_mixture_entries if "tau" in problem else referee.spike_slab_entries
        return referee.entrywise_prior_means(*shared[:3], entries(**problem), shared[3])  # type: ignore[call-arg]


@checks_for(ShrinkageInverseWishart)
class ShrinkageInverseWishartCheck(_PriorCheck[ShrinkageInverseWishart]):
    def means(self, **problem: Any) -> Run:
        return referee.shrinkage_inverse_wishart_means(**problem)


@checks_for(PostProcessed)
class PostProcessedCheck(_PriorCheck[PostProcessed]):
    covers_tuning = True

    def require_comparable(self, fit: PosteriorFit, ours: PosteriorFit) -> None:
        super().require_comparable(fit, ours)
        own, other = (vars(side).get("tuning") for side in (ours, fit))
        if own and other and own.penalty != other.penalty:
            raise Inconclusive(
                f"Cross-validation chose different {own.setting}s, {own.penalty:g} and "
                f"{other.penalty:g}. Use one seed for both, or fix the value."
            )

    def means(self, **problem: Any) -> Run:
        law = problem["df"] + problem["n"], problem["scale"] + problem["scatter"]
        return referee.post_processed_means(
            *law, problem["shape"], problem["cutoff"], problem["floor"]
        )
