"""What the case-dropping bootstrap found."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from workbench.arrays import Mask, Matrix, Sparse, Vector
from workbench.core.estimator import Fit
from workbench.core.graph_fit import NetworkFit

_ADVICE = ((0.5, "stable"), (0.25, "interpret with care"), (0.0, "too unstable to interpret"))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StabilityFit(Fit):
    """`correlations` has a row for each subsample, and a column for each of the `statistics`.

    `dropped` is the share of the rows that each subsample lacks. `draws` holds their graphs, with
    the edge i < j at i * p + j; the row of one that was not `fitted` is empty.
    """

    quantity_names = ("correlations", "dropped", "largest_drop")

    estimate: NetworkFit
    statistics: tuple[str, ...]
    draws: Sparse
    fitted: Mask
    dropped: Vector
    correlations: Matrix
    largest_drop: Vector

    @property
    def coefficients(self) -> "pd.Series[float]":
        """The correlation stability coefficient of each statistic: `largest_drop`, by name."""
        return pd.Series(self.largest_drop, list(self.statistics), name="coefficient", copy=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {"edges": self.estimate.edges()}

    def facts(self) -> dict[str, object]:
        return super().facts() | self.estimate.graph.facts() | {"subsamples": len(self.dropped)}

    def highlights(self) -> dict[str, pd.DataFrame]:
        table = self.coefficients.to_frame()
        table["reading"] = [
            next((words for least, words in _ADVICE if value >= least), "")
            for value in self.largest_drop
        ]
        return {"The largest share of cases that can be dropped (at most 0.75 is tried)": table}

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        if quantity == "largest_drop":
            return self.coefficients.to_frame()
        columns = list(self.statistics) if quantity == "correlations" else [quantity]
        return pd.DataFrame(value, columns=columns, copy=True)
