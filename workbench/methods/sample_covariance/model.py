"""The sample covariance."""

from dataclasses import dataclass

from workbench.core.covariance_fit import CovarianceFit
from workbench.core.estimator import Estimator, backend
from workbench.core.result import NATIVE
from workbench.data.base import Data
from workbench.data.square import matrix_over
from workbench.data.totals import MOST_EXAMINED, dependence
from workbench.r.classical import rows_for, sample_covariance


@dataclass(frozen=True, repr=False)
class SampleCovariance(Estimator[CovarianceFit]):
    """The sample covariance S with divisor n: the Gaussian maximum likelihood estimate.

    S is centred at the known mean of `wb.Observations(table, mean=...)`, or else at the sample
    mean. R's `cov` divides by n - 1. A singular S is returned, though the likelihood then has no
    maximum.
    """

    def adopt(self, result: object, data: Data) -> CovarianceFit:
        return CovarianceFit(data=data, covariance=matrix_over(result, data.names, "the estimate"))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CovarianceFit:
        notes = []
        if data.n is not None and data.n - (not data.mean_known) < data.p:
            notes.append("With so few rows S is singular, and the likelihood has no maximum.")
        elif data.p <= MOST_EXAMINED and (found := dependence(data)):
            notes.append(
                f"S is singular or nearly so, and its inverse unreliable, because {found}."
            )
        return CovarianceFit(data=data, covariance=data.covariance, notes=tuple(notes))

    @backend("stats")
    def _stats(self, data: Data, seed: int) -> CovarianceFit:
        rows = rows_for("cov.wt", data, "a given covariance is its own estimate")
        return CovarianceFit(data=data, covariance=sample_covariance(rows))
