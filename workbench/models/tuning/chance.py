"""How large a correlation can be by chance."""

import math

import numpy as np

from workbench.arrays import Indices, Vector
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.native.precision.rotations import largest_rotated_product
from workbench.r.tuning import chance_level_in_r

_WIDEST_TAIL = 0.01
# The least of this many largest rotated correlations is exceeded by about one pair.
_ROTATIONS = 5


def chance_level(
    data: Data, scale: Vector, false_edges: float = 1.0, *, in_r: bool = False
) -> float:
    """The penalty of `ChanceLevel`, for variables with the standard deviations `scale`."""
    from scipy.special import betainccinv

    freedom = max(data.degrees_of_freedom("a penalty at the chance level") - 1, 1)
    tail = min(false_edges / max(math.comb(data.p, 2), 1), _WIDEST_TAIL)
    largest_unit = float(np.prod(np.sort(scale)[-2:]))
    rows, shifts = None, np.empty(0, np.int64)
    if isinstance(data, Observations) and data.has_plain_rows and false_edges <= 1:
        rows, shifts = data.standardized() * scale, _shifts(data.n)
    if in_r:
        return chance_level_in_r(freedom, tail, largest_unit, rows, shifts)
    level = math.sqrt(betainccinv(0.5, freedom / 2, tail)) * largest_unit
    rotated = math.inf
    for shift in shifts.tolist() if rows is not None else ():
        rotated = min(rotated, largest_rotated_product(rows, shift))  # type: ignore[arg-type]
        if rotated <= level:
            return level
    return rotated if shifts.size else level


def _shifts(n: int) -> Indices:
    """Up to half way round, since the other half repeats the same products."""
    return np.unique(
        np.ceil(np.arange(1, _ROTATIONS + 1) * n / (2 * _ROTATIONS + 1)).astype(np.int64)
    )
