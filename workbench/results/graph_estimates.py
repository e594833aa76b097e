"""Results of the known-graph fit, the concave likelihoods and correlation thresholding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.arrays import Mask, Matrix, locked, support
from workbench.data.observations import Observations
from workbench.results.graphs import GraphFit, PrecisionFit
from workbench.results.null_laws import Calibration
from workbench.results.tuning import PenalizedFit

_SINGULAR = 1e-12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KnownGraphFit(PrecisionFit):
    """The maximum likelihood estimate on `graph`, and its test against the complete graph.

    What needs the sample size, or an invertible S, is None without it.
    """

    graph: Mask
    # Whether the graph is that of a fit to these same data, which no test of it allows for.
    chosen_on_these_data: bool = False

    @cached_property
    def adjacency(self) -> Mask:
        return self.graph

    @property
    def degrees_of_freedom(self) -> int:
        """The number of missing edges."""
        return self.data.p * (self.data.p - 1) // 2 - self.edge_count

    @property
    def log_likelihood(self) -> float | None:
        if (n := self.data.effective_n) is None:
            return None
        constant = self.data.p * np.log(2 * np.pi) + 2 * np.log(self.data.scale).sum()
        return float(-n / 2 * (constant + self._loss))

    @cached_property
    def deviance(self) -> float | None:
        """Twice the log-likelihood ratio of the complete graph to this one."""
        n, eigenvalues = self.data.effective_n, np.linalg.eigvalsh(self.data.correlation)
        if n is None or eigenvalues[0] <= _SINGULAR * eigenvalues[-1]:
            return None
        return max(0.0, float(n * (self._loss - self.data.p - np.log(eigenvalues).sum())))

    @property
    def p_value(self) -> float | None:
        """That of `GraphFitTest`, which corrects the deviance so that it keeps its level."""
        from scipy.special import chdtrc

        if self.deviance is None or not self.degrees_of_freedom or self._why_untested:
            return None
        law = Calibration.of(self.graph, self.data, normal=False, bartlett=False)
        return float(chdtrc(law.df, law.statistic(self.deviance / self.data.require_n("a test"))))

    @property
    def asymptotic_p_value(self) -> float | None:
        """The textbook one, from the deviance's chi-squared limit. It rejects too often."""
        from scipy.special import chdtrc

        if self.deviance is None or not self.degrees_of_freedom:
            return None
        return float(chdtrc(self.degrees_of_freedom, self.deviance))

    @property
    def _why_untested(self) -> str:
        data = self.data
        if self.chosen_on_these_data:
            return "none, because the graph was chosen on these data"
        plain = data.has_plain_rows if isinstance(data, Observations) else data.repair is None
        if not plain or (data.effective_n or 0) <= data.p - data.mean_known:
            return "none, because the test needs Pearson's correlations of enough complete rows"
        return ""

    def facts(self) -> dict[str, object]:
        test = {
            "log likelihood": self.log_likelihood,
            "deviance": self.deviance,
            "degrees of freedom": self.degrees_of_freedom,
            "p value": (self.deviance is not None and self._why_untested) or self.p_value,
        }
        return super().facts() | {name: value for name, value in test.items() if value is not None}

    @cached_property
    def _loss(self) -> float:
        precision = self.precision * np.outer(self.data.scale, self.data.scale)
        return float(np.vdot(precision, self.data.correlation) - np.linalg.slogdet(precision)[1])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReweightedFit(PrecisionFit):
    """An adaptive fit whose pilot was the graphical lasso keeps that precision as `pilot`."""

    pilot: Matrix | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CorrelationGraphFit(PenalizedFit, GraphFit):
    """A graph of large marginal correlations: a missing edge is no conditional independence."""

    quantity_names = ("correlation", "adjacency")

    correlation: Matrix

    @cached_property
    def adjacency(self) -> Mask:
        return locked(support(self.correlation))

    def edge_values(self) -> dict[str, Matrix]:
        return {"correlation": self.correlation}
