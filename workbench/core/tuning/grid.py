"""The values among which a rule searches."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Indices, Vector
from workbench.core.specification import Specification
from workbench.errors import InputError
from workbench.runtime.settings import Share, count, require_number

# A default grid grows by a factor of ten at a time, at most this often.
_EXTENSIONS = 2
# At the largest penalty the first edge is about to enter; rounding must not decide whether it has.
_CLEAR_OF_ROUNDING = 1 + 1e-12

GridSize = Annotated[int, count(at_least=2, at_most=10_000)]


def _descending(_name: str, grid: object) -> tuple[float, ...]:
    values = np.asarray(grid, dtype=object).ravel()
    if not values.size:
        raise InputError("grid needs at least one penalty")
    checked = {require_number("each penalty of the grid", value, at_least=0) for value in values}
    return tuple(sorted(checked, reverse=True))


@dataclass(frozen=True, repr=False, kw_only=True)
class Grid(Specification):
    """The values among which a rule searches.

    Parameters
    ----------
    grid : sequence of float, optional
        The penalties or bandwidths to try. By default the penalties are log-spaced, from the
        smallest that selects nothing downwards.
    grid_size : int
        The number of penalties in the default grid.
    grid_ratio : float
        The smallest penalty of the default grid, as a proportion of the largest.
    """

    grid: Annotated[tuple[float, ...] | ArrayLike, _descending] | None = None
    grid_size: GridSize = 100
    grid_ratio: Share = 0.01

    def grids(self, largest: float) -> Iterator[Vector]:
        """The grid, from large to small; then, unless it was given, ever longer ones."""
        if self.grid is not None:
            yield np.array(self.grid)
            return
        step = math.log(self.grid_ratio) / (self.grid_size - 1)
        decade = min(math.ceil(math.log(0.1) / step - 1e-9), self.grid_size)
        for extension in range(_EXTENSIONS + 1):
            grid = (largest or 1.0) * np.exp(step * np.arange(self.grid_size + extension * decade))
            grid[0] *= _CLEAR_OF_ROUNDING
            yield grid

    def bandwidths(self, otherwise: ArrayLike) -> Indices:
        """The grid as whole numbers from small to large, or `otherwise` if none was given."""
        widths = np.unique(otherwise if self.grid is None else self.grid)
        if (widths % 1).any():
            raise InputError("a grid of bandwidths must hold whole numbers")
        return widths.astype(np.int64)
