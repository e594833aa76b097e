"""How a penalty was chosen, and the fits that remember it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.arrays import Indices, Matrix, Vector
from workbench.results.base import Fit, Result
from workbench.results.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tuning(Result):
    """A criterion's `values` at `penalties`, from large to small, and the position `chosen`.

    RIC has no grid: its penalties, and its values too, are those of its rotations.
    """

    criterion: str
    penalties: Vector
    values: Vector
    chosen: int
    # Information criteria: the two terms.
    deviance: Vector | None = None
    parameters: Indices | None = None
    # Cross-validation: the standard error of each value over the folds.
    standard_error: Vector | None = None
    # StARS: a row for each penalty, with the share of subsamples that join i < j at i * p + j.
    frequencies: "csr_array | None" = None
    threshold: float | None = None
    # StARS, if it went on past its first crossing: the penalty above which it was allowed to.
    resumed_above: float | None = None
    # RIC: the rows by which each rotation shifts.
    rotations: Indices | None = None
    notes: tuple[str, ...] = ()

    @property
    def penalty(self) -> float:
        return float(self.penalties[self.chosen])

    def to_frame(self) -> pd.DataFrame:
        columns = {
            "rotation": self.rotations,
            "penalty": self.penalties,
            self.criterion: self.values,
            "standard error": self.standard_error,
            "deviance": self.deviance,
            "parameters": self.parameters,
            "chosen": np.arange(len(self.penalties)) == self.chosen,
        }
        return pd.DataFrame({name: value for name, value in columns.items() if value is not None})

    def summary(self) -> Summary:
        facts = {"penalty": self.penalty, self.criterion: float(self.values[self.chosen])}
        around = self.to_frame().iloc[max(self.chosen - 5, 0) : self.chosen + 6]
        title = f"Choice among {len(self.penalties)} penalties by {self.criterion}"
        return Summary(title, facts, {"Around the choice": around}, self.notes)

    def plot(self, **options: Any) -> "Figure":
        """The criterion curve, with the choice marked."""
        from workbench.report.plots.tuning import plot_criterion

        return plot_criterion(self, **options)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PenalizedFit(Fit):
    """A fit at `penalty`. If a rule chose that number, `tuning` holds its criterion curve."""

    penalty: float | Matrix | None = None
    tuning: Tuning | None = None

    def facts(self) -> dict[str, object]:
        facts = super().facts()
        if isinstance(self.penalty, float):
            facts["penalty"] = self.penalty
        if (tuning := self.tuning) is not None:
            among = f", among {len(tuning.penalties)} penalties" * (len(tuning.penalties) > 1)
            facts["chosen by"] = tuning.criterion + among
        return facts

    def tables(self) -> dict[str, pd.DataFrame]:
        curve = {} if self.tuning is None else {"tuning": self.tuning.to_frame()}
        return {**super().tables(), **curve}
