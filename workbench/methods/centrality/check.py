"""Judging centralities, on top of the check of the graph that they describe."""

from collections.abc import Mapping

from workbench.arrays import Array
from workbench.checking.check import checks_for
from workbench.checking.comparison import undecided
from workbench.checking.crosscheck import crosscheck
from workbench.checking.report import Report
from workbench.checking.verdict import Verdict
from workbench.core.estimator import Fit
from workbench.core.result import Provenance
from workbench.core.sampling.sampler import Sampler
from workbench.methods.centrality.model import Centrality
from workbench.methods.centrality.result import CentralityFit
from workbench.methods.uncertainty.built_on_fits import BuiltOnFitsCheck
from workbench.referee.centrality import due_centrality


@checks_for(Centrality)
class CentralityCheck(BuiltOnFitsCheck):
    def due(self, fit: CentralityFit) -> Mapping[str, Array]:
        return due_centrality(fit, self.model)

    def estimates(self, fit: CentralityFit) -> Mapping[str, Fit]:
        return {} if isinstance(self.model.estimator, Sampler) else super().estimates(fit)

    def extended(self, report: Report, ours: CentralityFit) -> Report:
        """R measured the native sampler's draws, so that sampler needs a verdict of its own."""
        if self.estimates(ours) or not report.comparisons:
            return report
        reason = "No backend could check the posterior itself."
        unchecked = undecided(Verdict.UNCHECKED, reason, ours.provenance, Provenance("R"))
        found = crosscheck(ours.estimate).comparisons or {"R": unchecked}
        own = {f"posterior, {name}": comparison for name, comparison in found.items()}
        return report.replaced(comparisons={**report.comparisons, **own})
