"""Working on the correlation scale, and answering in the input's units."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.square import aligned, as_square_table
from workbench.models.base import Estimator
from workbench.results.base import Fit
from workbench.results.shrinkage import ShrinkageFit
from workbench.runtime.settings import require_flag

F = TypeVar("F", bound=Fit, covariant=True)


# Variables are in unlike units if their mean variance is this many times the smallest.
_UNLIKE = 10


def unlike_units(data: Data) -> str | None:
    """A sentence on the variances, if they differ more than sampling or a common unit explains."""
    from scipy.special import chdtri

    variances, freedom = data.scale**2, data.degrees_of_freedom("shrinkage")
    by_chance = freedom / chdtri(freedom, 1 - 1e-3 / data.p)
    if (ratio := variances.mean() / variances.min()) <= _UNLIKE * by_chance:
        return None
    return (
        f"The variables seem to be in unlike units: their mean variance is {ratio:.2g} times that "
        f"of {data.names[variances.argmin()]!r}."
    )


@dataclass(frozen=True, repr=False, kw_only=True)
class ShrinkageEstimator(Estimator[ShrinkageFit]):
    """Pulls the variances together, which makes sense only if they are in one unit.

    So unless `standardize` is set either way, it is turned on where the units plainly differ.
    """

    standardize: bool | None = None

    def __post_init__(self) -> None:
        if self.standardize is not None:
            require_flag("standardize", self.standardize)

    def adopt(self, result: object, data: Data) -> ShrinkageFit:
        return ShrinkageFit(data=data, covariance=adopted(result, data))

    def scaling(self, data: Data) -> "ScaledCovarianceEstimator[ShrinkageFit]":
        adapted = self.standardize is None and unlike_units(data) is not None
        return ScaledCovarianceEstimator(standardize=adapted or bool(self.standardize))

    def as_fit(
        self, data: Data, stated: Matrix, shrinkage: float | None = None, note: str = ""
    ) -> ShrinkageFit:
        notes = [note] if note else []
        if self.standardize is None and (why := unlike_units(data)):
            notes.append(
                f"{why} So the correlations were shrunk in place of the covariances; "
                "standardize=False gives the textbook estimate."
            )
        covariance = self.scaling(data).in_input_units(stated, data)
        return ShrinkageFit(
            data=data, covariance=covariance, shrinkage=shrinkage, notes=tuple(notes)
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class ScaledCovarianceEstimator(Estimator[F]):
    """An estimator whose S is the correlation matrix if `standardize` is set."""

    standardize: bool = True

    def __post_init__(self) -> None:
        require_flag("standardize", self.standardize)

    def stated_matrix(self, data: Data) -> Matrix:
        return data.correlation if self.standardize else data.covariance

    def stated_rows(self, data: Observations) -> Matrix:
        return data.standardized() if self.standardize else data.centred()

    def stated_scale(self, data: Data) -> Vector:
        """The unit in which each variable is measured in S."""
        return data.scale if self.standardize else np.ones(data.p)

    def in_input_units(self, stated: Matrix, data: Data) -> Matrix:
        return stated * np.outer(data.scale, data.scale) if self.standardize else stated


def adopted(result: object, data: Data) -> Matrix:
    """A covariance computed elsewhere, in the order of the data's variables."""
    return aligned(as_square_table(result, "the estimate", gaps=True), data.names, "the estimate")
