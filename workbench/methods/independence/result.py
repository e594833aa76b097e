"""The outcomes of tests of independence."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from workbench.arrays import Matrix
from workbench.core.estimator import Fit
from workbench.core.sampling.sampler import Interval
from workbench.errors import InputError
from workbench.runtime.settings import require_number


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairTestsFit(Fit):
    """A two-sided t test for each pair of the `tested` variables, in symmetric matrices.

    The diagonal is no test: its statistic is 0 and its p-value 1.
    """

    quantity_names = ("correlation", "statistic", "p_value", "adjusted_p_value", "df")

    tested: tuple[str, ...]
    correlation: Matrix
    statistic: Matrix
    p_value: Matrix
    adjusted_p_value: Matrix
    df: int
    # Under heavy tails, each correlation's variance over that under a normal law.
    inflation: Matrix | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.tested

    def pairs(self) -> pd.DataFrame:
        """One row for each pair, strongest first."""
        first, second = np.triu_indices(len(self.tested), 1)
        names = np.array(self.tested)
        values = {name: getattr(self, name)[first, second] for name in self.quantity_names[:-1]}
        table = pd.DataFrame({"source": names[first], "target": names[second], **values})
        return table.sort_values("correlation", key=abs, ascending=False, ignore_index=True)

    def interval(self, *, level: float = 0.95) -> Interval:
        """Confidence intervals for the correlations by Fisher's z, each on its own."""
        level = require_number("level", level, above=0, below=1)
        if self.df < 2:
            raise InputError("a confidence interval needs one more row than the test")
        variance = (1.0 if self.inflation is None else self.inflation) / (self.df - 1)
        step = np.tanh(NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(variance))
        r = self.correlation
        return Interval((r - step) / (1 - r * step), (r + step) / (1 + r * step))

    def facts(self) -> dict[str, object]:
        return {**super().facts(), "df": self.df}

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {"Pairs, strongest first": self.pairs()}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {**super().tables(), "pairs": self.pairs()}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChiSquaredFit(Fit):
    """A likelihood ratio test.

    `deviance` is twice the log ratio. `statistic` is that with Bartlett's correction, and `p_value`
    its upper tail under chi-squared(`df`). A graph's test also has the `fitted` covariance.
    """

    quantity_names = ("statistic", "df", "p_value", "deviance", "fitted")

    statistic: float
    df: int
    p_value: float
    deviance: float
    fitted: Matrix | None = None

    def facts(self) -> dict[str, object]:
        numbers = {name.replace("_", " "): getattr(self, name) for name in self.quantity_names[:-1]}
        return super().facts() | numbers

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {}

    def tables(self) -> dict[str, pd.DataFrame]:
        row = {name: getattr(self, name) for name in self.quantity_names[:-1]}
        return {"test": pd.DataFrame([row]), **super().tables()}
