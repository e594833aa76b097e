"""Results that describe the input itself: its correlations, or its normal scores."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from workbench.arrays import Matrix, Vector
from workbench.core.estimator import Fit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CorrelationFit(Fit):
    """`unrepaired` is the matrix before any repair; `mean` and `covariance` come from EM only."""

    quantity_names = ("correlation", "unrepaired", "mean", "covariance")

    correlation: Matrix
    unrepaired: Matrix | None = None
    mean: Vector | None = None
    covariance: Matrix | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NormalScoresFit(Fit):
    """One row of `scores` for each row of the input, with NaN at its gaps."""

    quantity_names = ("scores",)

    scores: Matrix

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        return pd.DataFrame(value, self.data.row_labels, list(self.names), copy=True)
