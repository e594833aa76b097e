"""Results of the known-graph fit, the concave likelihoods and correlation thresholding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.arrays import Mask, Matrix, locked, support
from workbench.results.graphs import GraphFit, PrecisionFit
from workbench.results.tuning import PenalizedFit

_SINGULAR = 1e-12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KnownGraphFit(PrecisionFit):
    """The maximum likelihood estimate on `graph`, and its test against the complete graph.

    What needs the sample size, or an invertible S, is None without it.
    """

    graph: Mask

    @cached_property
    def adjacency(self) -> Mask:
        return self.graph

    @property
    def degrees_of_freedom(self) -> int:
        """The number of missing edges."""
        return self.data.p * (self.data.p - 1) // 2 - self.edge_count

    @property
    def log_likelihood(self) -> float | None:
        if (n := self.data.n) is None:
            return None
        constant = self.data.p * np.log(2 * np.pi) + 2 * np.log(self.data.scale).sum()
        return float(-n / 2 * (constant + self._loss))

    @cached_property
    def deviance(self) -> float | None:
        """Twice the log-likelihood ratio of the complete graph to this one."""
        n, eigenvalues = self.data.n, np.linalg.eigvalsh(self.data.correlation)
        if n is None or eigenvalues[0] <= _SINGULAR * eigenvalues[-1]:
            return None
        return max(0.0, float(n * (self._loss - self.data.p - np.log(eigenvalues).sum())))

    @property
    def p_value(self) -> float | None:
        """From the deviance's chi-squared limit; not valid for a graph chosen on the same data."""
        from scipy.special import chdtrc

        if self.deviance is None or not self.degrees_of_freedom:
            return None
        return float(chdtrc(self.degrees_of_freedom, self.deviance))

    def facts(self) -> dict[str, object]:
        test = {
            "log likelihood": self.log_likelihood,
            "deviance": self.deviance,
            "degrees of freedom": self.degrees_of_freedom,
            "p value": self.p_value,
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
