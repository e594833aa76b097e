"""Results that are covariance matrices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from workbench.arrays import Matrix, is_singular, locked, to_correlation
from workbench.core.estimator import Fit
from workbench.core.inverse import HasPrecision, inverse
from workbench.errors import InputError


class HasCovariance(HasPrecision):
    """What follows from a result's `covariance`."""

    @cached_property
    def correlation(self: Any) -> Matrix:
        return locked(to_correlation(self.covariance))

    @cached_property
    def precision(self: Any) -> Matrix:
        eigenvalues = np.linalg.eigvalsh(self.correlation)
        if is_singular(eigenvalues):
            raise InputError(
                "this estimate is singular, so it has no precision matrix; "
                "wb.LedoitWolf() and wb.GraphicalLasso() give invertible ones"
            )
        return inverse(self.covariance)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CovarianceFit(Fit, HasCovariance):
    """A positive semidefinite estimate of the covariance, in the input's units."""

    quantity_names: ClassVar[tuple[str, ...]] = ("covariance",)

    covariance: Matrix


def covariance_of(fit: Fit) -> Matrix:
    """The covariance of a fit of any family that estimates one."""
    covariance: Matrix | None = getattr(fit, "covariance", None)
    if covariance is None:
        raise InputError(
            f"{fit.model!r} does not estimate a covariance; wb.LedoitWolf() and "
            "wb.GraphicalLasso() do"
        )
    return covariance
