"""Estimators with a second penalty, which is chosen together with the first."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from workbench.arrays import Array, log_det
from workbench.core.tuning.grid import Grid
from workbench.core.tuning.rules import GridRule
from workbench.core.tuning.tunable import CURVE_TIE, F, Search, Tunable
from workbench.data.base import Data
from workbench.data.grouped import Grouped, within_group
from workbench.data.totals import refuse_totals
from workbench.errors import InputError
from workbench.methods.penalized.rules import LIKELIHOOD_RULES, Automatic


@dataclass(frozen=True, repr=False)
class TwoPenalties(Tunable[F]):
    """A setting that is left at its default follows the other one's rule, on its own grid.

    With few rows, EBIC tends to select nothing. So the default rule's grid starts no higher than
    the penalty at which about one pair enters by chance.
    """

    rules = LIKELIHOOD_RULES
    finds_graph = True
    tie = CURVE_TIE

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, other in (self.tuned_fields, self.tuned_fields[::-1]):
            rule, default = vars(self)[other], getattr(type(self), name)
            if isinstance(rule, GridRule) and vars(self)[name] == default:
                grid = {key: getattr(default, key) for key in ("grid", "grid_size", "grid_ratio")}
                self.normalize(**{name: dataclasses.replace(rule, **grid)})

    def search(self, data: Data, backend: str, seed: int) -> Search:
        if isinstance(data, Grouped):
            for label, sample in data.samples.items():
                with within_group(label):
                    refuse_totals(sample, copies=True, otherwise="state both penalties")
        else:
            refuse_totals(data, copies=True, otherwise="state both penalties")
        return super().search(data, backend, seed)

    def grids(self, rule: Grid, data: Data, setting: str) -> list[Array]:
        ceiling = self.chance_penalty(data, setting) if isinstance(rule, Automatic) else math.inf
        return list(rule.grids(min(self.largest_penalty(data), ceiling)))

    def chance_penalty(self, data: Data, setting: str) -> float:
        """The value of `setting` at which about one pair would enter if all were independent."""
        raise NotImplementedError

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        """No fit beats the unpenalised one."""
        samples: list[Data] = list(data.samples.values()) if isinstance(data, Grouped) else [data]
        if not all(sample.is_invertible for sample in samples):
            return -np.inf
        return sum(s.require_n("EBIC") * (s.p + log_det(s.correlation)) for s in samples)

    def second_penalty(self) -> float:
        if not isinstance(value := vars(self)[self.tuned_fields[1]], float):
            raise InputError(f"this needs a number as its {self.tuned_fields[1]}, got {value!r}")
        return value

    def require_optimum(self, data: Data) -> None:
        if self.penalty_on(data) == 0:
            data.require_full_rank("a penalty of zero", "any positive penalty has an optimum")
