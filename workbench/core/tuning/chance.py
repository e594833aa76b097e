"""How large a correlation can be by chance."""

import functools
import math
from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Indices, Matrix, Vector
from workbench.core.null_laws import tail_inflation
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.kernels.rotations import largest_rotated_product

_WIDEST_TAIL = 0.01
# The least of this many largest rotated correlations is exceeded by about one pair.
_ROTATIONS = 5
# Tails count as heavy from this inflation of a correlation's variance. A few large rows then make
# its own tails heavier still, which the power allows for; it was set by simulation of t laws.
HEAVY, _TAIL_POWER = 1.25, 1.25


def tail_factor(data: Data) -> float:
    """How many rows count as one, if the rows share heavy tails."""
    return inflation**_TAIL_POWER if (inflation := tail_inflation(data)) > HEAVY else 1.0


class Chance(NamedTuple):
    """The question behind `ChanceLevel`, which R can also be asked."""

    freedom: int
    tail: float
    largest_unit: float
    rows: Matrix | None
    shifts: Indices

    @classmethod
    def of(cls, data: Data, scale: Vector, false_edges: float = 1.0) -> "Chance":
        """`scale` holds the standard deviations of the variables as the penalty sees them."""
        # Rotating the columns apart would hide the tails that they share.
        freedom = data.degrees_of_freedom("a penalty at the chance level") - 1
        freedom = int(freedom / tail_factor(data))
        tail = min(false_edges / max(math.comb(data.p, 2), 1), _WIDEST_TAIL)
        rows, shifts = None, np.empty(0, np.int64)
        if isinstance(data, Observations) and not data.is_latent and false_edges <= 1:
            # These go up to half way round, since the other half repeats the same products.
            turns = (k * data.n / (2 * _ROTATIONS + 1) for k in range(1, _ROTATIONS + 1))
            shifts = np.array(sorted(set(map(math.ceil, turns))))
            rows = data.standardized() * scale
            rows = np.nan_to_num(rows, copy=False) if data.has_gaps else rows
        return cls(max(freedom, 1), tail, math.prod(np.sort(scale)[-2:].tolist()), rows, shifts)

    def under_normality(self) -> float:
        """The level for normal columns, which is the least that it can be."""
        share = scipy.special.betainccinv(0.5, self.freedom / 2, self.tail)
        return math.sqrt(share) * self.largest_unit

    def level(self) -> float:
        level = self.under_normality()
        if self.rows is None:
            return level
        rotated, rows = math.inf, _shuffled(self.rows)
        for shift in self.shifts.tolist():
            if (rotated := min(rotated, largest_rotated_product(rows, shift))) <= level:
                return level
        return rotated


def _shuffled(rows: Matrix) -> Matrix:
    """The rows in one haphazard order, whichever they came in, so that no season is left."""
    squares = np.square(rows)
    lengths = squares @ (1 / squares.mean(axis=0)) / rows.shape[1]
    return rows.take(np.argsort(lengths.round(9), kind="stable")[_haphazard(len(rows))], axis=0)


@functools.lru_cache(maxsize=8)
def _haphazard(count: int) -> Indices:
    return np.argsort(np.sin(np.arange(1.0, count + 1) ** 2))
