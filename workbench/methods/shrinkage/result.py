"""Results of shrinking the sample covariance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.arrays import Matrix
from workbench.core.covariance_fit import CovarianceFit


def spectrum(matrix: Matrix) -> "pd.Series[float]":
    """Eigenvalues, largest first, indexed from 1."""
    values = np.linalg.eigvalsh(matrix)[::-1]
    return pd.Series(values, index=pd.RangeIndex(1, len(values) + 1))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShrinkageFit(CovarianceFit):
    """A shrunk covariance. A linear method's `shrinkage` is the weight on its target."""

    quantity_names = ("covariance", "shrinkage", "variance_shrinkage")

    shrinkage: float | None = None
    variance_shrinkage: float | None = None

    def facts(self) -> dict[str, object]:
        weights = {"shrinkage": self.shrinkage, "variance shrinkage": self.variance_shrinkage}
        return super().facts() | weights
