"""The slopes of penalties P(|t|), entry by entry.

Every slope is flat up to a knee, then falls in a straight line to zero; `profile` holds those three
numbers, so a solver needs no case for each shape. The adaptive lasso is the lasso divided by the
size of a pilot estimate, and holds at zero whatever the pilot puts at zero.
"""

from typing import Literal, NamedTuple

import numpy as np

from workbench.arrays import Array

Shape = Literal["lasso", "scad", "mcp", "adaptive", "hard"]


class Profile(NamedTuple):
    """P' is `height` on [0, knee], and falls to zero at `reach`. Both are infinite for a lasso."""

    height: float
    knee: float
    reach: float


def profile(shape: Shape, penalty: float, concavity: float | None = None) -> Profile:
    """`concavity` is SCAD's a or MCP's gamma; the other shapes have none."""
    if shape in ("lasso", "adaptive") or penalty == 0:
        return Profile(penalty, np.inf, np.inf)
    if shape == "hard":
        return Profile(2 * penalty, 0.0, penalty)
    assert concavity is not None
    return Profile(penalty, penalty if shape == "scad" else 0.0, concavity * penalty)


def penalty_slope(
    entries: Array,
    shape: Shape,
    penalty: float,
    concavity: float | None = None,
    pilot: Array | None = None,
) -> Array:
    """P'(|entries|), from the right at zero. The adaptive shape needs `pilot`."""
    height, knee, reach = profile(shape, penalty, concavity)
    size = np.abs(entries)
    if shape == "adaptive":
        assert pilot is not None
        held = np.full(size.shape, np.inf if penalty else 0.0)
        return np.asarray(np.divide(height, np.abs(pilot), out=held, where=pilot != 0))
    if np.isinf(knee):
        return np.full(size.shape, float(height))
    return np.asarray(height * np.clip((reach - size) / (reach - knee), 0.0, 1.0))
