"""Principal components and canonical correlations."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Indices, Matrix, Vector
from workbench.core.estimator import Fit
from workbench.data.new_rows import NewRows
from workbench.data.observations import Observations
from workbench.errors import InputError


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{index + 1}" for index in range(count)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AnalysisFit(Fit):
    """A result that rests on `estimates`, the fits of a covariance estimator."""

    estimates: tuple[Fit, ...]

    def _centred(self, table: object) -> NewRows:
        if not isinstance(self.data, Observations):
            raise InputError("scores need a mean: fit the observations, not a covariance matrix")
        rows = NewRows.of(table, self.data)
        return NewRows(rows.values - self.data.mean, rows.labels)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComponentsFit(AnalysisFit):
    """Columns of `loadings` have length 1, and `explained` is each one's share of the variance.

    `scores` is None without complete rows. `units` is what each centred column is divided by.
    """

    quantity_names = ("loadings", "variances", "explained", "scores")

    loadings: Matrix
    variances: Vector
    explained: Vector
    scores: Matrix | None
    units: Vector

    def transform(self, table: object) -> Any:
        """The scores of new raw rows: an array, or a DataFrame if the rows have labels."""
        rows = self._centred(table)
        scores = rows.values / self.units @ self.loadings
        return rows.labelled(scores, numbered("PC", len(self.variances)))

    def highlights(self) -> dict[str, pd.DataFrame]:
        importance = self.to_frame("variances").join(self.to_frame("explained"))
        importance["cumulative"] = np.cumsum(self.explained)
        return {"Components": importance, "Loadings": self.to_frame("loadings")}

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        components = numbered("PC", len(self.variances))
        if value.ndim == 1:
            return pd.DataFrame({quantity: value}, index=components)
        rows = list(self.names) if quantity == "loadings" else self.data.row_labels
        return pd.DataFrame(value, index=rows, columns=components, copy=True)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CanonicalFit(AnalysisFit):
    """Columns of coefficients give variates of variance 1. `first` and `second` are positions."""

    quantity_names = ("correlations", "first_coefficients", "second_coefficients")

    correlations: Vector
    first_coefficients: Matrix
    second_coefficients: Matrix
    first: Indices
    second: Indices

    def transform(self, table: object) -> tuple[Any, Any]:
        """Both blocks' variates for raw rows: arrays, or DataFrames if the rows have labels."""
        rows, pairs = self._centred(table), numbered("CC", len(self.correlations))
        return (
            rows.labelled(rows.values[:, self.first] @ self.first_coefficients, pairs),
            rows.labelled(rows.values[:, self.second] @ self.second_coefficients, pairs),
        )

    @property
    def scores(self) -> tuple[Matrix, Matrix] | None:
        """The variates of the fitted rows, if there are complete ones."""
        if not (isinstance(self.data, Observations) and self.data.has_plain_rows):
            return None
        return self.transform(self.data.raw)

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {n.replace("_", " ").capitalize(): self.to_frame(n) for n in self.quantity_names}

    def tables(self) -> dict[str, pd.DataFrame]:
        blocks = zip(("first_scores", "second_scores"), self.scores or (), strict=False)
        return super().tables() | {name: self._labelled(name, value) for name, value in blocks}

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        pairs = numbered("CC", len(self.correlations))
        if value.ndim == 1:
            return pd.DataFrame({quantity: value}, index=pairs)
        block = {"first_coefficients": self.first, "second_coefficients": self.second}.get(quantity)
        rows = self.data.row_labels if block is None else [self.names[index] for index in block]
        return pd.DataFrame(value, index=rows, columns=pairs, copy=True)
