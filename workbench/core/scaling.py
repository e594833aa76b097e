"""Working on the correlation scale, and answering in the input's units."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.core.specification import Specification
from workbench.data.base import Data
from workbench.data.observations import Observations


class Scaling:
    """A question whose S is the correlation matrix if `standardize` is set."""

    standardize: bool

    def working_matrix(self, data: Data) -> Matrix:
        return data.correlation if self.standardize else data.covariance

    def working_rows(self, data: Observations) -> Matrix:
        return data.standardized() if self.standardize else data.centred()

    def working_scale(self, data: Data) -> Vector:
        """The unit in which each variable is measured in S."""
        return data.scale if self.standardize else np.ones(data.p)

    def working_units(self, data: Data) -> Matrix | float:
        """The factor from S to a covariance in the input's units."""
        return data.units if self.standardize else 1.0


@dataclass(frozen=True, repr=False, kw_only=True)
class Scaled(Specification, Scaling):
    """A specification that can work on the correlation scale.

    Parameters
    ----------
    standardize : bool
        Whether S is the correlation matrix, and not the covariance. Results are in the input's
        units either way.
    """

    standardize: bool = True
