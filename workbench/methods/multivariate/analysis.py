"""Analyses of a covariance matrix, which any estimator may supply."""

from dataclasses import dataclass, field

import numpy as np

from workbench.arrays import Indices, Matrix, is_singular, to_correlation
from workbench.core.covariance_fit import covariance_of
from workbench.core.estimator import Estimator, F, Fit, InnerEstimator
from workbench.data.base import Data
from workbench.data.definite import is_semidefinite
from workbench.errors import InputError, UnsupportedError
from workbench.methods.sample_covariance.model import SampleCovariance
from workbench.r.classical import sample_covariance


@dataclass(frozen=True, repr=False)
class CovarianceAnalysis(Estimator[F]):
    """An analysis of an estimated covariance matrix.

    Parameters
    ----------
    estimator : Estimator
        The estimator of the covariance matrix that is analysed.
    """

    estimator: InnerEstimator = field(default=SampleCovariance(), kw_only=True)

    @property
    def is_random(self) -> bool:
        return self.estimator.is_random

    @property
    def is_plain(self) -> bool:
        """Whether the covariance is S itself, as R's classical functions take it."""
        return isinstance(self.estimator, SampleCovariance)

    def _estimate(self, data: Data, seed: int) -> tuple[Fit, Matrix]:
        """The estimator's fit and its covariance, which is positive semidefinite."""
        covariance = covariance_of(fit := self.estimator.fit(data, seed=seed))
        if not ((np.diag(covariance) > 0).all() and is_semidefinite(to_correlation(covariance))):
            raise InputError(
                f"{self.estimator!r} gives an indefinite matrix, which is no covariance (smallest "
                f"eigenvalue {np.linalg.eigvalsh(covariance)[0]:.3g}); ask it for its repair"
            )
        return fit, covariance

    def _invertible_estimate(
        self, data: Data, seed: int, what: str = "the covariance", columns: Indices | None = None
    ) -> tuple[Fit, Matrix]:
        fit, covariance = self._estimate(data, seed)
        part = covariance if columns is None else covariance[np.ix_(columns, columns)]
        values = np.linalg.eigvalsh(to_correlation(part))
        if is_singular(values):
            few = data.n is not None and data.n <= len(part)
            cause = (
                f"{data.n} rows for {len(part)} variables" if few else "dependent rows or columns"
            )
            raise InputError(
                f"{type(self).__name__} needs to invert {what}, which is singular ({cause}); "
                "estimator=wb.LedoitWolf() gives an invertible one"
            )
        return fit, covariance

    def _for_script(self, estimate: Fit) -> Matrix:
        """The covariance that an R script starts from: its own S, or else the native estimate."""
        return sample_covariance(estimate.data) if self.is_plain else covariance_of(estimate)

    def _require_plain(self, function: str) -> None:
        if not self.is_plain:
            raise UnsupportedError(
                f"{function} takes only the sample covariance; backend 'script' takes any"
            )
