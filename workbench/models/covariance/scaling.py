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
from workbench.runtime.settings import require_flag

F = TypeVar("F", bound=Fit, covariant=True)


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
