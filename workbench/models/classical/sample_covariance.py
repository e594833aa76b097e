"""The sample covariance."""

from dataclasses import dataclass

from workbench.data.base import Data
from workbench.data.square import aligned, as_square_table
from workbench.data.totals import dependence
from workbench.models.base import Estimator, backend
from workbench.r import classical as r
from workbench.results.base import NATIVE
from workbench.results.covariance import CovarianceFit

# Past this many variables, the eigenvalues would cost far more than S itself.
_MOST_EXAMINED = 200


@dataclass(frozen=True, repr=False)
class SampleCovariance(Estimator[CovarianceFit]):
    """The sample covariance S with divisor n: the Gaussian maximum likelihood estimate.

    S is centred at the known mean of `wb.Observations(table, mean=...)`, or else at the sample
    mean. R's `cov` divides by n - 1. A singular S is returned, though the likelihood then has no
    maximum.
    """

    def adopt(self, result: object, data: Data) -> CovarianceFit:
        what = "the covariance matrix"
        covariance = aligned(as_square_table(result, what), data.names, what)
        return CovarianceFit(data=data, covariance=covariance)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CovarianceFit:
        notes = []
        if data.n is not None and data.n - (not data.mean_known) < data.p:
            notes.append("With so few rows S is singular, and the likelihood has no maximum.")
        elif data.p <= _MOST_EXAMINED and (found := dependence(data)):
            notes.append(
                f"S is singular or nearly so, and its inverse unreliable, because {found}."
            )
        return CovarianceFit(data=data, covariance=data.covariance, notes=tuple(notes))

    @backend("stats")
    def _stats(self, data: Data, seed: int) -> CovarianceFit:
        rows = r.rows_for("cov.wt", data, "a given covariance is its own estimate")
        return CovarianceFit(data=data, covariance=r.sample_covariance(rows))
