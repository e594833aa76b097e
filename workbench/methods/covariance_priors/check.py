"""Checks of the samplers of a covariance or a precision matrix."""

from typing import Any

from workbench.checking.check import Inconclusive, checks_for
from workbench.checking.stochastic import StochasticCheck
from workbench.core.sampling.run import Run
from workbench.core.sampling.sampler import PosteriorFit
from workbench.methods.covariance_priors.g_inverse_wishart import GInverseWishart
from workbench.methods.covariance_priors.post_processed import PostProcessed
from workbench.methods.covariance_priors.result import PostProcessedFit
from workbench.methods.covariance_priors.shrinkage_inverse_wishart import ShrinkageInverseWishart
from workbench.methods.covariance_priors.sparse_priors import BetaMixture, SpikeSlab
from workbench.referee import posterior_means as referee


@checks_for(GInverseWishart)
class GInverseWishartCheck(StochasticCheck[GInverseWishart, PosteriorFit]):
    def reference(self, ours: PosteriorFit) -> Run:
        (scatter, n, units), graph, scale = self.model.problem(ours.data)
        exact = referee.g_inverse_wishart_means(
            scatter, n, graph, self.model.delta_for(ours.data), scale
        )
        return exact.in_units({"covariance": units})


@checks_for(SpikeSlab, BetaMixture)
class EntrywisePriorCheck(StochasticCheck[SpikeSlab[Any] | BetaMixture, PosteriorFit]):
    def reference(self, ours: PosteriorFit) -> Run | None:
        model = self.model
        if isinstance(model, BetaMixture):
            entries = referee.beta_mixture_entries(model.a, model.b, model.global_scale(ours.data))
        else:
            edge_prior = model.prior(ours.data.p).edge_prior
            entries = referee.spike_slab_entries(model.spike, model.slab, edge_prior)
        scatter, n, units = model.moments(ours.data)
        found = referee.entrywise_prior_means(scatter, n, model.quantity, entries, model.rate)
        return found and found.in_units({"covariance": units, "precision": 1 / units})


@checks_for(ShrinkageInverseWishart)
class ShrinkageInverseWishartCheck(StochasticCheck[ShrinkageInverseWishart, PosteriorFit]):
    def reference(self, ours: PosteriorFit) -> Run:
        (scatter, n, units), family = self.model.problem(ours.data)
        found = referee.shrinkage_inverse_wishart_means(scatter, n, *family)
        return found.in_units({"covariance": units})


@checks_for(PostProcessed)
class PostProcessedCheck(StochasticCheck[PostProcessed, PostProcessedFit]):
    covers_tuning = True

    def require_comparable(self, fit: PostProcessedFit, ours: PostProcessedFit) -> None:
        super().require_comparable(fit, ours)
        if fit.tuning and ours.tuning and fit.tuning.penalty != ours.tuning.penalty:
            raise Inconclusive(
                f"Cross-validation chose different {ours.tuning.setting}s, {ours.tuning.penalty:g} "
                f"and {fit.tuning.penalty:g}. Use one seed for both, or fix the value."
            )

    def reference(self, ours: PostProcessedFit) -> Run:
        cutoff = getattr(ours, self.model.tuned_fields[0])
        model = self.model.at(cutoff)
        (scatter, n, units), scale = model.problem(ours.data)
        df = model.prior_df(ours.data.p) + n
        found = referee.post_processed_means(
            df, scale + scatter, model.operation, cutoff, model.floor
        )
        return found.in_units({"covariance": units})
