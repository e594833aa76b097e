"""Results that are covariance graphs: a missing edge is a marginal independence."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Matrix, locked, support, to_correlation
from workbench.data.definite import is_semidefinite
from workbench.errors import InputError
from workbench.results.base import Convergence
from workbench.results.covariance import CovarianceFit
from workbench.results.networks import edge_table
from workbench.results.summary import Summary
from workbench.results.tuning import PenalizedFit, Tuning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEFAULT_FLOOR = 0.01


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BandwidthTuning(Tuning):
    """A criterion over bandwidths, from narrow to wide, which stand in `penalties`."""

    def to_frame(self) -> pd.DataFrame:
        return super().to_frame().astype({"penalty": int}).rename(columns={"penalty": "bandwidth"})

    def summary(self) -> Summary:
        return dataclasses.replace(
            super().summary(),
            title=f"Choice among {len(self.values)} bandwidths by {self.criterion}",
            facts={"bandwidth": int(self.penalty), self.criterion: float(self.values[self.chosen])},
        )

    def plot(self, **options: Any) -> "Figure":
        """The criterion curve, with the choice marked."""
        from workbench.report.plots.bandwidths import plot_bandwidths

        return plot_bandwidths(self, **options)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SparseCovarianceFit(PenalizedFit):
    """An estimate with exact zeros, in the input's units.

    `estimate` may be indefinite. It is then no covariance: `covariance`, `correlation`, `precision`
    and `partial_correlation` raise, and `repaired()` gives a fit that has them.
    """

    quantity_names = ("estimate", "covariance", "adjacency")

    estimate: Matrix
    bandwidth: int | None = None
    convergence: Convergence | None = None

    @cached_property
    def is_indefinite(self) -> bool:
        if not (np.isfinite(self.estimate).all() and (np.diag(self.estimate) > 0).all()):
            return True
        return not is_semidefinite(to_correlation(self.estimate))

    @cached_property
    def smallest_eigenvalue(self) -> float:
        return float(np.linalg.eigvalsh(self.estimate)[0])

    @property
    def covariance(self) -> Matrix:
        return self._valid.covariance

    @property
    def correlation(self) -> Matrix:
        return self._valid.correlation

    @property
    def precision(self) -> Matrix:
        return self._valid.precision

    @property
    def partial_correlation(self) -> Matrix:
        return self._valid.partial_correlation

    @cached_property
    def adjacency(self) -> Mask:
        """The covariance graph."""
        return locked(support(self.estimate))

    @property
    def edge_count(self) -> int:
        return int(self.adjacency.sum()) // 2

    def edges(self) -> pd.DataFrame:
        """One row for each nonzero entry, strongest first."""
        values = {"correlation": to_correlation(self.estimate), "estimate": self.estimate}
        return edge_table(self.names, self.adjacency, values)

    def repaired(self, floor: float | None = None) -> Self:
        """The same question with its estimator's `floor` set, which keeps every zero.

        By default the floor is 0.01 on the correlation scale, or 1% of the smallest variance
        without `standardize`. An estimator that is always positive definite is left as it is.
        """
        model: Any = self.model
        if not hasattr(model, "floor"):
            return self
        if floor is None:
            floor = _DEFAULT_FLOOR * float(np.diag(model.stated_matrix(self.data)).min())
        origin = self.provenance
        fit: Self = dataclasses.replace(model, floor=floor).fit(
            self.data, backend=origin.backend, seed=origin.seed
        )
        return fit

    def indefiniteness(self) -> str:
        """What is wrong with an indefinite estimate, and the remedy."""
        scaled = np.linalg.eigvalsh(self.estimate / np.outer(self.data.scale, self.data.scale))[0]
        return (
            f"the estimate is indefinite (smallest eigenvalue {self.smallest_eigenvalue:.3g}, or "
            f"{scaled:.3g} on the correlation scale), so it is no covariance and has no precision; "
            "fit.repaired(), floor=0.01 or --floor 0.01 repairs it and keeps its zeros"
        )

    def quantities(self) -> dict[str, Any]:
        withheld = "covariance" if self.is_indefinite else None
        return {name: getattr(self, name) for name in self.quantity_names if name != withheld}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {**super().tables(), "edges": self.edges()}

    def facts(self) -> dict[str, object]:
        facts = super().facts()
        if self.bandwidth is not None:
            facts["bandwidth"] = self.bandwidth
            if self.tuning is not None:
                facts["chosen by"] = f"{self.tuning.criterion}, among {len(self.tuning.values)}"
        pairs = self.data.p * (self.data.p - 1) // 2
        facts["nonzero covariances"] = f"{self.edge_count:,} of {pairs:,} possible"
        facts["smallest eigenvalue"] = self.smallest_eigenvalue
        facts["indefinite"] = self.is_indefinite
        if self.convergence is not None and self.convergence.residual is not None:
            facts["stationarity residual"] = f"{self.convergence.residual:.1e}"
        return facts

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {"Edges of the covariance graph, strongest first": self.edges()}

    def plot(self, **options: Any) -> "Figure":
        """A heat map of the estimate on the correlation scale, in which zeros are blank."""
        from workbench.report.plots.matrices import plot_matrix

        table = self._labelled("estimate", to_correlation(self.estimate))
        title = f"{self.model!r}, correlation scale" + " (indefinite)" * self.is_indefinite
        return plot_matrix(table, title=title, **options)

    @cached_property
    def _valid(self) -> CovarianceFit:
        if self.is_indefinite:
            raise InputError(self.indefiniteness())
        return CovarianceFit(data=self.data, covariance=self.estimate)
