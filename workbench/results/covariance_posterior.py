"""Posteriors over a covariance or a precision matrix."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Matrix, locked
from workbench.results.covariance import CovarianceFit
from workbench.results.graphs import PrecisionFit
from workbench.results.networks import edge_table
from workbench.results.posterior import Interval, PosteriorFit
from workbench.results.summary import Summary
from workbench.results.tuning import Tuning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EDGE_VALUES = ("correlation", "covariance", "edge_probability")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CovariancePosterior(PosteriorFit, CovarianceFit):
    """`covariance` is the posterior mean, in the input's units, and `precision` its inverse."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CovarianceGraphPosterior(CovariancePosterior):
    """A posterior with a covariance graph: a missing edge is a *marginal* independence.

    It is not a `GraphFit`, whose missing edges are conditional independences. Where the graph is
    uncertain, `adjacency` has the edges whose `edge_probability` exceeds a half.
    """

    quantity_names: ClassVar[tuple[str, ...]] = ("covariance", "edge_probability", "adjacency")

    adjacency: Mask

    @property
    def edge_probability(self) -> Matrix | None:
        return self.run.means.get("edge_probability")

    @property
    def edge_count(self) -> int:
        return int(self.adjacency.sum()) // 2

    def edges(self) -> pd.DataFrame:
        """One row for each edge, strongest first."""
        values = {name: getattr(self, name) for name in _EDGE_VALUES}
        known = {name: matrix for name, matrix in values.items() if matrix is not None}
        return edge_table(self.names, self.adjacency, known)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {**super().tables(), "edges": self.edges()}

    def facts(self) -> dict[str, object]:
        pairs = self.data.p * (self.data.p - 1) // 2
        return {**super().facts(), "edges": f"{self.edge_count:,} of {pairs:,} possible"}

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {"Edges of the covariance graph, strongest first": self.edges()}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CutoffTuning(Tuning):
    """The choice of a bandwidth or a threshold. `penalties` holds them, the sparsest first."""

    setting: str

    def to_frame(self) -> pd.DataFrame:
        return super().to_frame().rename(columns={"penalty": self.setting})

    def summary(self) -> Summary:
        title = f"Choice among {len(self.penalties)} {self.setting}s by {self.criterion}"
        return dataclasses.replace(
            super().summary(), title=title, facts={self.setting: self.penalty}
        )

    def plot(self, **options: Any) -> "Figure":
        figure = super().plot(**options)
        ax: Any = options.get("ax") or figure.axes[0]
        ax.set_xlabel(self.setting)
        # Repaired draws are nearly singular, and their losses would flatten the rest of the curve.
        low, high = self.values.min(), self.values[[0, -1]].max()
        if 0 < 10 * (high - low) < self.values.max() - low:
            ax.set_ylim(low - (high - low) / 2, high + (high - low))
        for text in ax.get_legend().get_texts():
            text.set_text(text.get_text().replace("penalty", self.setting))
        return figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PostProcessedFit(CovarianceGraphPosterior):
    """It has a `bandwidth` or a `threshold`. If a rule chose that, `tuning` holds the curve."""

    bandwidth: int | None = None
    threshold: float | None = None
    tuning: CutoffTuning | None = None

    def interval(
        self, quantity: str | None = None, *, level: float = 0.95, processed: bool = False
    ) -> Interval:
        """Entrywise intervals, which allow for a cut entry not being zero after all.

        Where the data decide which entries are cut, the processed draws alone are too sure of a
        zero. The intervals then reach as far as those of the posterior before processing.
        `processed` gives the quantiles of the processed draws alone, as the papers do.
        """
        drawn = super().interval(quantity, level=level)
        assumed = self.bandwidth is not None and self.tuning is None
        if processed or assumed or quantity not in (None, "covariance"):
            return drawn
        model: Any = self.model
        whole = model.unprocessed_interval(self.data, level, self.bandwidth or self.threshold or 0)
        return Interval(np.minimum(drawn.lower, whole.lower), np.maximum(drawn.upper, whole.upper))

    def facts(self) -> dict[str, object]:
        cutoffs = {"bandwidth": self.bandwidth, "threshold": self.threshold}
        return super().facts() | {name: at for name, at in cutoffs.items() if at is not None}

    def tables(self) -> dict[str, pd.DataFrame]:
        curve = {} if self.tuning is None else {"tuning": self.tuning.to_frame()}
        return {**super().tables(), **curve}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PrecisionPosterior(PosteriorFit, PrecisionFit):
    """`precision` is the posterior mean; `covariance` and `partial_correlation` derive from it.

    `adjacency` has the edges whose `edge_probability` exceeds a half.
    """

    quantity_names = (*PrecisionFit.quantity_names, "edge_probability")  # type: ignore[assignment]

    @property
    def edge_probability(self) -> Matrix:
        return self.run.means["edge_probability"]

    @cached_property
    def adjacency(self) -> Mask:
        return locked(self.edge_probability > 0.5)

    def edge_values(self) -> dict[str, Matrix]:
        return {**super().edge_values(), "edge_probability": self.edge_probability}
