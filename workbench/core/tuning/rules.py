"""What the rules share: walking a grid, and drawing R's random numbers."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Array, Vector
from workbench.core.result import NATIVE
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.grid import Grid
from workbench.core.tuning.tunable import Rule, Search
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.runtime.public import Public
from workbench.runtime.r_random import RRandom

# Up to this many variables, a whole curve costs too little to cut short.
ALWAYS_WHOLE = 50


@dataclass(frozen=True, repr=False, kw_only=True)
class GridRule(Grid, Rule):
    """A rule that scores each value of a grid, and extends a default grid that proves too short."""

    minimises: ClassVar[bool] = True

    def choose(self, search: Search) -> Tuning:
        grids, p = self.grids_for(search), search.data.p
        for grid in grids:
            by_package = search.backend != NATIVE and search.model.package_curve(search, grid)
            tuning = by_package or self.curve(search, grid)
            complete = tuning.parameters is not None and tuning.parameters[-1] == math.comb(p, 2)
            if self.position(tuning.values) < len(grid) - 1 or complete or p == 1:
                break
        return tuning.replaced(notes=tuning.notes + self._notes(search, tuning, grids[0], grid))

    def short_of(self, search: Search, value: float) -> Rule | None:
        grid = search.model.grids(self, search.data, search.setting)[-1]
        usable = grid[grid > value] if grid[0] > grid[-1] else grid[grid < value]
        return dataclasses.replace(self, grid=usable) if usable.size else None

    def grids_for(self, search: Search) -> list[Array]:
        return search.model.grids(self, search.data, search.setting)

    def may_stop_early(self, data: Data) -> bool:
        """A grid that the user gave is always searched to its end."""
        return self.grid is None and data.p > ALWAYS_WHOLE

    def position(self, values: Vector, tie: float = 0.0) -> int:
        """The position chosen on a criterion curve. Ties go to the sparser fit."""
        least = values[best := int(np.argmin(values))]
        return int(np.argmax(values <= least + tie * abs(least))) if tie else best

    def tuning(self, search: Search, grid: Vector, values: Vector, **columns: Any) -> Tuning:
        """The curve of these values, which may stop short of the grid's end."""
        if np.isnan(values).any() or np.isinf(values).all():
            raise InputError(
                f"the {self.criterion} is not finite on this grid; try larger penalties"
            )
        return Tuning(
            setting=search.setting,
            penalties=grid[: len(values)],
            values=values,
            chosen=self.position(values, search.model.tie),
            **{"criterion": self.criterion, **columns},
        )

    def _notes(self, search: Search, tuning: Tuning, first: Array, last: Array) -> tuple[str, ...]:
        notes, searched, setting = [], len(tuning.penalties), search.setting
        if len(last) > len(first):
            notes.append(
                f"The choice fell on the end of the grid, {first[-1]:.3g}, so the grid was "
                f"extended to {last[-1]:.3g}."
            )
        if searched < len(last):
            notes.append(
                f"The search stopped after {searched} of {len(last)} penalties, "
                "because the rest are too small to be chosen."
            )
        sparse, dense = ("small", "larg") if last[0] < last[-1] else ("larg", "small")
        at_end = f"The choice is the {{0}}est {setting} of the grid"
        if tuning.threshold is not None and tuning.values[0] >= tuning.threshold:
            notes.append("Even the largest penalty of the grid is unstable, so that one was taken.")
        elif tuning.chosen == len(last) - 1:
            if not search.model.is_densest(tuning.penalty, search.data):
                notes.append(f"{at_end}; a {{0}}er one may be better.".format(dense))
        elif tuning.chosen == 0 and self.grid is not None and tuning.penalty:
            notes.append(f"{at_end}; a {{0}}er one may be better.".format(sparse))
        elif tuning.chosen == 0 and setting == search.model.tuned_fields[0]:
            notes.append(f"{at_end}, which selects nothing.".format(sparse))
        return tuple(notes)


@dataclass(frozen=True, slots=True, repr=False)
class SavedState(Public):
    words: tuple[int, ...]

    def __repr__(self) -> str:
        return "<saved .Random.seed>"


@dataclass(frozen=True, repr=False, kw_only=True)
class RandomRule(Rule):
    """A rule that draws what R draws after `set.seed(seed)`.

    Parameters
    ----------
    random_state : RRandom or array, optional
        A stream of R's random numbers, or a saved `.Random.seed`, which takes the place of the
        fit's seed. It is copied, so the rule gives the same answer every time.
    """

    random_state: SavedState | RRandom | ArrayLike | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        state = self.random_state
        if state is not None and not isinstance(state, SavedState):
            stream = state if isinstance(state, RRandom) else RRandom.from_state(state)
            self.normalize(random_state=SavedState(tuple(stream.state.tolist())))

    def stream(self, seed: int) -> RRandom:
        if isinstance(self.random_state, SavedState):
            return RRandom.from_state(self.random_state.words)
        return RRandom(seed)
