"""Principal components and canonical correlations."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.arrays import Indices, Matrix, Vector
from workbench.data.observations import Observations
from workbench.data.tables import as_table, listed
from workbench.errors import InputError
from workbench.results.base import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{index + 1}" for index in range(count)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class UseFit(Fit):
    """A result that rests on `estimates`, the fits of a covariance estimator."""

    estimates: tuple[Fit, ...]

    def _rows(self, table: object) -> Matrix:
        """New rows in the order of `names`: by label if they have labels, else by position."""
        source = table.to_frame() if isinstance(table, Observations) else table
        if isinstance(source, pd.DataFrame) and not isinstance(source.columns, pd.RangeIndex):
            source = source.rename(columns=str)
            if absent := [name for name in self.names if name not in source.columns]:
                raise InputError(f"the new rows have no column {listed(absent)}")
            source = source[list(self.names)]
        parsed = as_table(source)
        if len(parsed.names) != self.data.p:
            raise InputError(f"the new rows have {len(parsed.names)} columns, not {self.data.p}")
        if (gaps := np.isnan(parsed.values)).any():
            raise InputError(f"in the new rows, {parsed.cell(gaps)} is missing")
        return parsed.values

    def _centred(self, table: object) -> Matrix:
        if not isinstance(self.data, Observations):
            raise InputError("scores need a mean: fit the observations, not a covariance matrix")
        return self._rows(table) - self.data.mean


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComponentsFit(UseFit):
    """Columns of `loadings` have length 1, and `explained` is each one's share of the variance.

    `scores` is None without complete rows. `units` is what each centred column is divided by.
    """

    quantity_names = ("loadings", "variances", "explained", "scores")

    loadings: Matrix
    variances: Vector
    explained: Vector
    scores: Matrix | None
    units: Vector

    def transform(self, table: object) -> Matrix:
        """The scores of new rows."""
        return self._centred(table) / self.units @ self.loadings

    def highlights(self) -> dict[str, pd.DataFrame]:
        importance = self.to_frame("variances").join(self.to_frame("explained"))
        importance["cumulative"] = np.cumsum(self.explained)
        return {"Components": importance, "Loadings": self.to_frame("loadings")}

    def plot(self) -> "Figure":  # type: ignore[override]
        """The scree plot, the leading loadings and the first two scores."""
        from workbench.report.plots.classical import plot_components

        return plot_components(self)

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        components = numbered("PC", len(self.variances))
        if value.ndim == 1:
            return pd.DataFrame({quantity: value}, index=components)
        rows = list(self.names) if quantity == "loadings" else None
        return pd.DataFrame(value, index=rows, columns=components, copy=True)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CanonicalFit(UseFit):
    """Columns of coefficients give variates of variance 1. `first` and `second` are positions."""

    quantity_names = ("correlations", "first_coefficients", "second_coefficients")

    correlations: Vector
    first_coefficients: Matrix
    second_coefficients: Matrix
    first: Indices
    second: Indices

    def transform(self, table: object) -> tuple[Matrix, Matrix]:
        """Both blocks' variates for some rows."""
        rows = self._centred(table)
        return (
            rows[:, self.first] @ self.first_coefficients,
            rows[:, self.second] @ self.second_coefficients,
        )

    @property
    def scores(self) -> tuple[Matrix, Matrix] | None:
        """The variates of the fitted rows, if there are complete ones."""
        complete = isinstance(self.data, Observations) and self.data.has_plain_rows
        return self.transform(self.data) if complete else None

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {n.replace("_", " ").capitalize(): self.to_frame(n) for n in self.quantity_names}

    def tables(self) -> dict[str, pd.DataFrame]:
        blocks = zip(("first_scores", "second_scores"), self.scores or (), strict=False)
        return super().tables() | {name: self._labelled(name, value) for name, value in blocks}

    def plot(self) -> "Figure":  # type: ignore[override]
        """The correlations, and the first pair of variates."""
        from workbench.report.plots.classical import plot_canonical

        return plot_canonical(self)

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        pairs = numbered("CC", len(self.correlations))
        if value.ndim == 1:
            return pd.DataFrame({quantity: value}, index=pairs)
        block = {"first_coefficients": self.first, "second_coefficients": self.second}.get(quantity)
        rows = None if block is None else [self.names[index] for index in block]
        return pd.DataFrame(value, index=rows, columns=pairs, copy=True)
