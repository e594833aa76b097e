"""Whether rounding decides a result, seen from how far it moves when its input is nudged."""

from collections.abc import Iterable

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.tolerance import Tolerance, gaps

NUDGES = 3
_LAST_DIGITS = 8 * np.finfo(float).eps
# A few nudges may move an entry this many times less than rounding can.
_LUCK = 30


def nudged(numbers: Array, turn: int) -> Array:
    """The numbers with other last digits. Equal ones stay equal, and none grows past a bound."""
    with np.errstate(all="ignore"):
        shares = np.abs(np.sin(np.frexp(np.abs(numbers))[0] * 1e6 * (turn + 1)))
        return np.where(np.isfinite(numbers), numbers * (1 - 2 * _LAST_DIGITS * shares), numbers)


def widened(tolerance: Tolerance, result: Array, nearby: Iterable[Array]) -> Tolerance:
    """A tolerance that holds no entry to more accuracy than it has among the `nearby` results."""
    # A sign that flips is a convention, and no loss of accuracy.
    moves = [gaps(np.abs(other), np.abs(result)) for other in nearby if other.shape == result.shape]
    return (
        Tolerance(tolerance.tol, tolerance.atol + _LUCK * np.max(moves, 0)) if moves else tolerance
    )
