"""What the shrinkage estimators share: they notice variables in unlike units."""

from dataclasses import dataclass

import numpy as np
import scipy

from workbench.arrays import Matrix
from workbench.core.estimator import Estimator
from workbench.core.scaling import Scaled
from workbench.data.base import Data
from workbench.data.odd_columns import odd_columns
from workbench.data.square import matrix_over
from workbench.data.tables import listed
from workbench.methods.shrinkage.result import ShrinkageFit

# Variables are in unlike units if their mean variance is this many times the smallest.
_UNLIKE = 10


def unlike_units(data: Data) -> str | None:
    """A sentence on the variances, if they differ more than sampling or a common unit explains."""

    variances, freedom = data.scale**2, data.degrees_of_freedom("shrinkage")
    by_chance = freedom / scipy.special.chdtri(freedom, 1 - 1e-3 / data.p)
    if (spiked := odd_columns(data) & (variances > _UNLIKE * np.median(variances))).any():
        return (
            f"A few extreme cells give {listed(np.array(data.names)[spiked])} over {_UNLIKE} times "
            "the median variance, which would decide the shrinkage of all the others."
        )
    if (ratio := variances.mean() / variances.min()) <= _UNLIKE * by_chance:
        return None
    return (
        f"The variables seem to be in unlike units: their mean variance is {ratio:.2g} times that "
        f"of {data.names[variances.argmin()]!r}."
    )


@dataclass(frozen=True, repr=False, kw_only=True)
class ShrinkageEstimator(Estimator[ShrinkageFit]):
    """Pulls the variances together, which makes sense only if they are in one unit.

    Parameters
    ----------
    standardize : bool, optional
        Whether to shrink the correlation matrix in place of the covariance, and then restore the
        units. By default that is done where the variables' units plainly differ, or where a few
        extreme cells give a column far more variance than the others.
    """

    standardize: bool | None = None

    def adopt(self, result: object, data: Data) -> ShrinkageFit:
        return ShrinkageFit(data=data, covariance=matrix_over(result, data.names, "the estimate"))

    def scaling(self, data: Data) -> Scaled:
        adapted = self.standardize is None and unlike_units(data) is not None
        return Scaled(standardize=adapted or bool(self.standardize))

    def as_fit(
        self, data: Data, working: Matrix, shrinkage: float | None = None, note: str = ""
    ) -> ShrinkageFit:
        notes = [note] if note else []
        if self.standardize is None and (why := unlike_units(data)):
            notes.append(
                f"{why} So the correlations were shrunk in place of the covariances; "
                "standardize=False gives the textbook estimate."
            )
        covariance = working * self.scaling(data).working_units(data)
        return ShrinkageFit(
            data=data, covariance=covariance, shrinkage=shrinkage, notes=tuple(notes)
        )
