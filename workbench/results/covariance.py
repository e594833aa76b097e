"""Results that are covariance matrices."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from workbench.arrays import Matrix, locked, to_correlation
from workbench.errors import InputError
from workbench.results.base import Fit
from workbench.results.inverse import inverse, partial_correlation

_SINGULAR = 1e-12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CovarianceFit(Fit):
    """A positive semidefinite estimate of the covariance, in the input's units."""

    quantity_names: ClassVar[tuple[str, ...]] = ("covariance",)

    covariance: Matrix

    @cached_property
    def correlation(self) -> Matrix:
        return locked(to_correlation(self.covariance))

    @cached_property
    def precision(self) -> Matrix:
        eigenvalues = np.linalg.eigvalsh(self.correlation)
        if eigenvalues[0] <= _SINGULAR * eigenvalues[-1]:
            raise InputError(
                "this estimate is singular, so it has no precision matrix; "
                "wb.LedoitWolf() and wb.GraphicalLasso() give invertible ones"
            )
        return inverse(self.covariance)

    @cached_property
    def partial_correlation(self) -> Matrix:
        return partial_correlation(self.precision)
