"""A posterior that is known in closed form."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Array, Matrix, Vector
from workbench.core.covariance_fit import CovarianceFit
from workbench.core.inverse import inverse
from workbench.core.sampling.sampler import Interval
from workbench.errors import InputError
from workbench.runtime.public import published
from workbench.runtime.settings import require_choice, require_number


@published
class Draws(NamedTuple):
    """Joint draws, along the first axis. `mean` is None where the model has no mean to infer."""

    covariance: Array
    mean: Matrix | None


class CovarianceLaw(Protocol):
    @property
    def df(self) -> float: ...
    @property
    def scale_matrix(self) -> Matrix: ...
    def sample(self, draws: int, *, seed: int | None = None) -> Array: ...
    def interval(self, level: float) -> Interval: ...


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConjugateFit(CovarianceFit):
    """The covariance has the inverse Wishart `law`, whose mean is `covariance`.

    Given the covariance V, the mean is N(`mean`, V / `count`). `log_evidence` is None under an
    improper prior.
    """

    quantity_names = ("covariance", "mean", "df", "scale", "count", "log_evidence")

    law: CovarianceLaw
    mean: Vector | None = None
    count: float | None = None
    log_evidence: float | None = None

    @property
    def df(self) -> float:
        return self.law.df

    @property
    def scale(self) -> Matrix:
        return self.law.scale_matrix

    @property
    def expected_precision(self) -> Matrix:
        """The precision's posterior mean. `precision` is the inverse of `covariance` instead."""
        return self.df * inverse(self.scale)

    def sample(self, draws: int, *, seed: int | None = None) -> Draws:
        """Independent draws from the posterior."""
        covariances = self.law.sample(draws, seed=seed)
        if self.mean is None or self.count is None:
            return Draws(covariances, None)
        noise = np.random.default_rng(seed).spawn(1)[0].standard_normal((draws, self.data.p, 1))
        shifts = (np.linalg.cholesky(covariances) @ noise)[..., 0] / np.sqrt(self.count)
        return Draws(covariances, self.mean + shifts)

    def interval(self, quantity: str = "covariance", *, level: float = 0.95) -> Interval:
        """Equal-tailed credible intervals for each entry of the "covariance" or the "mean"."""

        require_choice("quantity", quantity, ("covariance", "mean"))
        if quantity == "covariance":
            return self.law.interval(level)
        if self.mean is None or self.count is None:
            raise InputError(
                "this posterior has no mean: wb.NormalWishart() and wb.Jeffreys() infer one "
                "from observations whose mean is unknown"
            )
        level, df = require_number("level", level, above=0, below=1), self.df - self.data.p + 1
        half_width = scipy.special.stdtrit(df, (1 + level) / 2) * np.sqrt(
            np.diag(self.scale) / (self.count * df)
        )
        return Interval(self.mean - half_width, self.mean + half_width)

    def facts(self) -> dict[str, object]:
        return {**super().facts(), "df": self.df, "log evidence": self.log_evidence}

    def tables(self) -> dict[str, pd.DataFrame]:
        ends = self.interval()._asdict().items()
        bounds = {f"covariance_{end}_95": self._labelled("covariance", at) for end, at in ends}
        return super().tables() | bounds
