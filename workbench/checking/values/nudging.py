"""Whether rounding decides a result, seen from how far it moves when its input is nudged."""

from collections.abc import Iterable

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.tolerance import Tolerance, gaps

NUDGES = 3
_LAST_DIGITS = 8 * np.finfo(float).eps
# A few nudges may move an entry this many times less than rounding can.
_LUCK = 30
_NO_DIGIT = 0.1


def nudged(numbers: Array, turn: int) -> Array:
    """The numbers with other last digits. Equal ones stay equal, and none grows past a bound."""
    with np.errstate(all="ignore"):
        shares = np.abs(np.sin(np.frexp(np.abs(numbers))[0] * 1e6 * (turn + 1)))
        return np.where(np.isfinite(numbers), numbers * (1 - 2 * _LAST_DIGITS * shares), numbers)


def widened(tolerance: Tolerance, result: Array, nearby: Iterable[Array]) -> Tolerance:
    """A tolerance that holds no entry to more accuracy than it has among the `nearby` results."""
    # A sign that flips is a convention, and no loss of accuracy.
    moves = [gaps(np.abs(other), np.abs(result)) for other in nearby if other.shape == result.shape]
    if not moves:
        return tolerance
    moved = np.max(moves, 0)
    # Where most entries have no stable digit, the result is noise, and each is like the worst.
    if 2 * np.sum(moved > _NO_DIGIT * np.abs(result)) > result.size:
        moved = moved[np.isfinite(moved)].max(initial=0)
    return Tolerance(tolerance.tol, tolerance.atol + _LUCK * moved)
