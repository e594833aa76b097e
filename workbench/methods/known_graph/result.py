"""The maximum likelihood estimate on a known graph, and its test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from workbench.arrays import Mask, is_singular
from workbench.core.graph_fit import PrecisionFit
from workbench.core.null_laws import Calibration
from workbench.data.observations import Observations


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KnownGraphFit(PrecisionFit):
    """The maximum likelihood estimate on the `given` graph, with its test against the full one.

    What needs the sample size, or an invertible S, is None without it.
    """

    selects_graph = False

    given: Mask
    # Whether the graph is that of a fit to these same data, which no test of it allows for.
    chosen_on_these_data: bool = False

    @property
    def _joined(self) -> Mask:
        return self.given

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
        if n is None or is_singular(eigenvalues):
            return None
        return max(0.0, float(n * (self._loss - self.data.p - np.log(eigenvalues).sum())))

    @property
    def p_value(self) -> float | None:
        """The p-value of `GraphFitTest`, which corrects the deviance so that it keeps its level."""

        if self.deviance is None or not self.degrees_of_freedom or self._why_untested:
            return None
        law = Calibration.of(self.given, self.data, normal=False, bartlett=False)
        return float(
            scipy.special.chdtrc(
                law.df, law.statistic(self.deviance / self.data.require_n("a test"))
            )
        )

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
        return super().facts() | {
            "log likelihood": self.log_likelihood,
            "deviance": self.deviance,
            "degrees of freedom": self.degrees_of_freedom,
            "p value": (self.deviance is not None and self._why_untested) or self.p_value,
        }

    @cached_property
    def _loss(self) -> float:
        precision = self.precision * self.data.units
        return float(np.vdot(precision, self.data.correlation) - np.linalg.slogdet(precision)[1])
