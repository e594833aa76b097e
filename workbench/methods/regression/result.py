"""A penalised regression of one column on the others, and its path."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Vector, locked
from workbench.core.result import Convergence
from workbench.core.summary import Summary
from workbench.core.tuned_fit import PenalizedFit
from workbench.core.tuning.path import PenaltyPath
from workbench.data.new_rows import NewRows
from workbench.data.observations import Observations
from workbench.errors import InputError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressionFit(PenalizedFit):
    """`coefficients` follow `predictors`, the columns other than the response, in their order.

    `values` are the standardised coefficients over all columns, with zero at `position`, the
    response's. An adaptive fit whose pilot was the lasso keeps its values as `pilot`.
    """

    quantity_names = ("coefficients", "intercept", "residual_variance")

    position: int
    values: Vector
    residual_share: float
    pilot: Vector | None = None
    convergence: Convergence = field(default_factory=Convergence)

    @property
    def response(self) -> str:
        return self.names[self.position]

    @property
    def predictors(self) -> tuple[str, ...]:
        return self.names[: self.position] + self.names[self.position + 1 :]

    @cached_property
    def coefficients(self) -> Vector:
        scale = self.data.scale
        return locked(np.delete(self.values * scale[self.position] / scale, self.position))

    @property
    def support(self) -> Mask:
        kept: Mask = self.coefficients != 0
        return kept

    @property
    def selected(self) -> tuple[str, ...]:
        return tuple(self.names[column] for column in np.flatnonzero(self.values))

    @property
    def intercept(self) -> float | None:
        """None for a covariance matrix, which has no means."""
        if not isinstance(self.data, Observations):
            return None
        mean = self.data.mean
        return float(mean[self.position] - np.delete(mean, self.position) @ self.coefficients)

    @property
    def residual_variance(self) -> float:
        """The residual sum of squares over n."""
        return float(self.residual_share * self.data.scale[self.position] ** 2)

    def predict(self, table: object) -> Any:
        """The response for new raw rows, which may hold its column or not.

        It is an array, or a Series if the rows have labels. After a `transform` it is the
        response's normal score, as the coefficients are those of the scores.
        """
        if self.intercept is None:
            raise InputError("a fit to a covariance matrix has no intercept to predict with")
        selected = np.delete(np.arange(self.data.p), self.position).tolist()
        rows = NewRows.of(table, self.data, selected)
        return rows.labelled(self.intercept + rows.values @ self.coefficients)

    def facts(self) -> dict[str, object]:
        return super().facts() | {
            "response": self.response,
            "selected": f"{len(self.selected)} of {len(self.predictors)} predictors",
            "intercept": self.intercept,
            "residual variance": self.residual_variance,
        }

    def highlights(self) -> dict[str, pd.DataFrame]:
        table = self.to_frame().assign(standardized=np.delete(self.values, self.position))
        strongest = table[self.support].sort_values("standardized", key=abs, ascending=False)
        return {"Coefficients, strongest first": strongest}

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        rows = list(self.predictors) if quantity == "coefficients" else [self.response]
        return pd.DataFrame({quantity: np.atleast_1d(value)}, index=rows)


@dataclass(frozen=True, eq=False, repr=False)
class RegressionPath(PenaltyPath[RegressionFit]):
    """One regression for each penalty, in the order that the penalties were given."""

    def to_frame(self) -> pd.DataFrame:
        """The coefficients: a row for each penalty and a column for each predictor."""
        return pd.DataFrame(
            np.array([fit.coefficients for fit in self]),
            index=pd.Index(self.penalties, name="penalty"),
            columns=list(self[0].predictors),
        )

    def summary(self) -> Summary:
        title = f"Path of the regression of {self[0].response!r} over {len(self)} penalties"
        sizes = {
            "penalty": self.penalties,
            "selected": [len(fit.selected) for fit in self],
            "residual variance": [fit.residual_variance for fit in self],
        }
        return Summary(title, tables={"Fits": pd.DataFrame(sizes)})
