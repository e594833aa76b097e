"""How a penalty was chosen, and the fits that remember it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from workbench.arrays import Indices, Matrix, Sparse, Vector
from workbench.core.estimator import Fit
from workbench.core.result import Result
from workbench.core.summary import Summary, known


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tuning(Result):
    """A criterion's `values` at `penalties`, and the position `chosen`.

    The penalties are values of `setting`, from the sparsest fit's to the densest's. RIC and the
    chance level have no grid: their values are the penalties themselves. Where further settings
    were chosen too, `fixed` holds their chosen values and `others` the curves at the other values.
    """

    criterion: str
    setting: str = "penalty"
    fixed: Mapping[str, float] = field(default_factory=dict)
    others: tuple["Tuning", ...] = ()
    penalties: Vector
    values: Vector
    chosen: int
    # Information criteria: the two terms.
    deviance: Vector | None = None
    parameters: Indices | None = None
    # Cross-validation: the standard error of each value over the folds.
    standard_error: Vector | None = None
    # StARS: a row for each penalty, with the share of subsamples that join i < j at i * p + j.
    frequencies: Sparse | None = None
    threshold: float | None = None
    # StARS, if it went on past its first crossing: the penalty above which it was allowed to.
    resumed_above: float | None = None
    # RIC: the rows by which each rotation shifts.
    rotations: Indices | None = None
    notes: tuple[str, ...] = ()

    @property
    def penalty(self) -> float:
        value: float = self.penalties[self.chosen].item()
        return value

    @property
    def has_grid(self) -> bool:
        return not np.array_equal(self.penalties, self.values)

    def to_frame(self) -> pd.DataFrame:
        columns = {
            "rotation": self.rotations,
            self.setting: self.penalties,
            **self.fixed,
            self.criterion: self.values,
            "standard error": self.standard_error,
            "deviance": self.deviance,
            "parameters": self.parameters,
            "chosen": np.arange(len(self.penalties)) == self.chosen,
        }
        own = pd.DataFrame(known(columns))
        others = (curve.to_frame().assign(chosen=False) for curve in self.others)
        return pd.concat([own, *others], ignore_index=True)

    def summary(self) -> Summary:
        least = float(self.values[self.chosen])
        facts = {self.setting: self.penalty, **self.fixed, self.criterion: least}
        around = self.to_frame().iloc[max(self.chosen - 5, 0) : self.chosen + 6]
        title = f"Choice among {len(self.penalties)} {plural(self.setting)} by {self.criterion}"
        return Summary(title, facts, {"Around the choice": around}, self.notes)


def plural(setting: str) -> str:
    return f"{setting[:-1]}ies" if setting.endswith("y") else f"{setting}s"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PenalizedFit(Fit):
    """A fit at a `penalty` or a `bandwidth`. If a rule chose that, `tuning` holds its curve."""

    penalty: float | Matrix | None = None
    bandwidth: int | None = None
    tuning: Tuning | None = None

    def facts(self) -> dict[str, object]:
        facts = super().facts() | {"bandwidth": self.bandwidth}
        if isinstance(self.penalty, float):
            facts["penalty"] = self.penalty
        if (tuning := self.tuning) is not None:
            count = len(tuning.penalties)
            among = f", among {count} {plural(tuning.setting)}" * (count > 1)
            facts |= {**tuning.fixed, "chosen by": tuning.criterion + among}
        return facts

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | self._curve_table()

    @property
    def has_curve(self) -> bool:
        return self.tuning is not None and len(self.tuning.values) > 1

    def _curve_table(self) -> dict[str, pd.DataFrame]:
        return {"tuning": self.tuning.to_frame()} if self.tuning and self.has_curve else {}
