"""Judging posteriors over graphs by enumeration, and the ways in which `bdgraph` misses them."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from scipy.special import gammaln

from workbench.arrays import Array
from workbench.checking.causes import STOPPED_EARLY, Cause
from workbench.checking.check import checks_for
from workbench.checking.compare import compare_fits
from workbench.checking.comparison import Comparison, Side
from workbench.checking.difference import Difference
from workbench.checking.report import Report
from workbench.checking.side_by_side import SideBySide
from workbench.checking.stochastic import StochasticCheck, monte_carlo_differences
from workbench.checking.verdict import Verdict
from workbench.core.graph import Graph
from workbench.core.result import Provenance
from workbench.core.sampling.run import Run, entry_sizes
from workbench.data.base import Data
from workbench.methods.graph_posterior.copula import CopulaGraphPosterior
from workbench.methods.graph_posterior.model import GraphPosterior, StructureSampler
from workbench.methods.graph_posterior.pseudo_likelihood import PseudoLikelihoodGraph
from workbench.methods.graph_posterior.result import StructureFit
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.r.packages.bdgraph.adapter import BDGRAPH
from workbench.r.packages.bdgraph.defects import BIASED_PSEUDO_LIKELIHOOD, WRONG_POSTERIOR
from workbench.referee import graph_enumeration as referee
from workbench.referee.posterior_means import in_units
from workbench.referee.priors import edge_priors, scatter_of
from workbench.referee.sample import sample_of

M = TypeVar("M", bound=StructureSampler[Any])

# The standard error allowed to the prediction of a rerun, which leaves out how rgwish's
# own error bears on the graphs.
_PREDICTION_ERROR = 0.005
_LONGER = 8
_RJMCMC_SWEEPS = 1000


@checks_for(StructureSampler)
class StructureCheck(StochasticCheck[M, StructureFit]):
    """With no referee, a difference has no confirmed cause."""

    def extended(self, report: Report, ours: StructureFit) -> Report:
        """List each pair's probabilities side by side, those that differ most first."""
        theirs = next((found.theirs.fit for found in report.comparisons.values()), None)
        if not isinstance(theirs, StructureFit):
            return report
        columns = {fit.provenance.backend: fit.edge_probability for fit in (ours, theirs)}
        notes = []
        if (exact := self.reference(ours)) is not None:
            columns = {"exact": exact.means["edge_probability"], **columns}
        else:
            notes.append(
                "No referee can say which side is right here: enumeration covers the Gaussian "
                f"likelihood and pseudo-likelihood up to {referee.MOST_VARIABLES} variables. There "
                "bdgraph's edge probabilities are often too high, and bdgraph.mpl's are close. The "
                f"native answer is from {ours.algorithm}."
            )
        gap, every = ours.edge_probability - theirs.edge_probability, np.ones((ours.data.p,) * 2)
        pairs = Graph.of_matrices(ours.names, "conditional", every, "gap", gap=gap, **columns)
        return SideBySide.of(report, pairs.edges().drop(columns="gap"), *notes)


@checks_for(GraphPosterior)
class GraphPosteriorCheck(StructureCheck[GraphPosterior]):
    def reference(self, ours: StructureFit) -> Run | None:
        if ours.data.p > referee.MOST_VARIABLES:
            return None
        units = scatter_of(sample_of(ours.data), self.model.standardize)[1]
        return in_units(_enumerated(self.model, ours.data).run, precision=1 / units)

    def explain(self, ours: StructureFit, theirs: StructureFit) -> Cause | None:
        """Predict what R's rounded ratio of prior constants gives, and hold `rjmcmc` to that."""
        model, data, exact = self.model, ours.data, self.reference(ours)
        if exact is None or theirs.provenance.backend != BDGRAPH:
            return None
        self.require_vouched_for(ours)
        truth = exact.means["edge_probability"]
        _, constants, b, scale = _enumerated(model, data)
        law = referee.law_under_ratio(
            model.edge_priors(data), constants, lambda common: _bdgraph_log_ratio(model.b, common)
        )
        expected = referee.means_under_direct_sampler(law, b, scale).in_units(model.units(data))
        means, predicted = expected.means, expected.means["edge_probability"]
        errors = {
            name: np.hypot(expected.errors[name], _PREDICTION_ERROR * entry_sizes(name, mean))
            for name, mean in means.items()
        }
        # One of its iterations tries one edge.
        longer = dataclasses.replace(model, draws=2500 + 300 * data.p**2, burn_in=2500)
        rerun = longer.ask_bdgraph(data, theirs.provenance.seed or 0, "rjmcmc")
        found, blind = monte_carlo_differences(Run(means=means, errors=errors), rerun.run)
        if not (all(difference.within for difference in found) and blind <= 2 * self.detectable):
            return None
        missed, shift, left = (
            np.abs(first - second).max()
            for first, second in (
                (theirs.edge_probability, truth),
                (predicted, truth),
                (rerun.edge_probability, predicted),
            )
        )
        return WRONG_POSTERIOR.confirmed(
            f"its edge probabilities miss the exact ones by up to {missed:.3f}. It rounds "
            "(b + common neighbours)/2 down in its ratio of prior constants, which accounts for up "
            f"to {shift:.3f}. The rest comes from its birth-death chain: a longer run of its other "
            f"algorithm, rjmcmc, lands within {left:.3f} of what the rounded ratio predicts, and "
            "has the mean precision that rgwish's algorithm gives.",
        )


@checks_for(PseudoLikelihoodGraph)
class PseudoLikelihoodCheck(StructureCheck[PseudoLikelihoodGraph]):
    def reference(self, ours: StructureFit) -> Run | None:
        model, data = self.model, ours.data
        if data.p > referee.MOST_VARIABLES:
            return None
        sample = sample_of(data)
        return referee.pseudo_posterior(
            edge_priors(model, sample), sample.correlation, sample.freedom
        )

    def explain(self, ours: StructureFit, theirs: StructureFit) -> Cause | None:
        if theirs.provenance.backend != BDGRAPH:
            return None
        longer = dataclasses.replace(self.model, draws=_LONGER * theirs.run.draws, burn_in=None)
        if self.matches(ours, longer.fit(ours.data, backend=BDGRAPH, seed=theirs.provenance.seed)):
            evidence = f"run {_LONGER} times as long, it matches and passes."
            return STOPPED_EARLY.confirmed(evidence, solver="bdgraph.mpl")
        if not theirs.algorithm.endswith("bdmcmc"):
            return None
        # One of rjmcmc's iterations tries one edge.
        longer = dataclasses.replace(longer, draws=_RJMCMC_SWEEPS * ours.data.p**2)
        rerun = longer.answered(lambda: longer.ask_bdgraph(ours.data, 0, "rjmcmc"), BDGRAPH, 0)
        if not self.matches(ours, rerun):
            return None
        return BIASED_PSEUDO_LIKELIHOOD.confirmed(
            'with algorithm="rjmcmc" and the same data and prior, it matches and passes.',
        )


@checks_for(CopulaGraphPosterior)
class CopulaCheck(StructureCheck[CopulaGraphPosterior]):
    def differences(self, ours: StructureFit, theirs: StructureFit) -> list[Difference]:
        """BDgraph averages precisions whose scale is not identified, which is another quantity."""
        if theirs.provenance.backend == BDGRAPH:
            means = {"edge_probability": theirs.run.means["edge_probability"]}
            theirs = dataclasses.replace(theirs, run=dataclasses.replace(theirs.run, means=means))
        return super().differences(ours, theirs)


def compare_search(
    ours: StructureFit,
    answer: Mapping[str, Any],
    origin: Provenance,
    *,
    iterations: int,
    burn_in: int,
    algorithm: bdgraph.Algorithm = "bdmcmc",
) -> Comparison:
    """Judge the `p_links` of one `bdgraph` or `bdgraph.mpl` object against a native fit.

    R's own convention is `Observations(table, mean=0)` with `standardize=False`. One run reports no
    error, so the call is repeated in R: the given run must be like those, and shares their cause.
    """
    model, data, seed = ours.model, ours.data, origin.seed or 0
    assert isinstance(model, StructureSampler)
    alike = dataclasses.replace(model, draws=iterations - burn_in, burn_in=burn_in)
    reruns = alike.answered(lambda: alike.ask_bdgraph(data, seed, algorithm), BDGRAPH, seed)
    given = bdgraph.run_of([{"p_links": answer["p_links"]}], iterations - burn_in, burn_in)
    spread = reruns.run.errors["edge_probability"] * math.sqrt(reruns.run.chains)
    run = dataclasses.replace(
        given, errors={"edge_probability": spread}, freedom=reruns.run.freedom
    )
    theirs = StructureFit(data=data, run=run, algorithm=algorithm, model=alike, provenance=origin)
    apart, _ = monte_carlo_differences(run, reruns.run)
    if not all(difference.within for difference in apart):
        reason = "The given run is unlike R's own answers to this question."
        sides = Side(ours.provenance, None, ours), Side(origin, None, theirs)
        return Comparison(Verdict.DISAGREE, reason, *sides, tuple(apart))
    pooled = compare_fits(ours, reruns, fresh=True)
    note = f"The verdict is that of {reruns.run.chains} reruns, among which the given run falls."
    if pooled.verdict is Verdict.AGREE:
        _, blind = monte_carlo_differences(ours.run, run)
        if not blind <= StructureCheck.detectable:
            reason = f"Reruns agree, but in this one run a difference of {blind:.2g} would pass."
            return dataclasses.replace(pooled, verdict=Verdict.UNCHECKED, reason=reason)
    return dataclasses.replace(pooled, notes=(*pooled.notes, note))


@functools.lru_cache(maxsize=4)
def _enumerated(model: GraphPosterior, data: Data) -> referee.Enumerated:
    scatter = scatter_of(sample := sample_of(data), model.standardize)[0]
    return referee.gaussian_posterior(edge_priors(model, sample), model.b, scatter, sample.freedom)


def _bdgraph_log_ratio(b: float, common: Array) -> Array:
    half = (b + common) // 2
    logs: Array = math.log(2 * math.sqrt(math.pi)) + gammaln(half + 0.5) - gammaln(half)
    return logs
