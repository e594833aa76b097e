"""The penalties and their slopes, written case by case from their published definitions.

Fan and Li (2001) for the hard penalty and SCAD, Zhang (2010) for MCP, Zou (2006) for the adaptive
lasso.
"""

import numpy as np

from workbench.arrays import Array


def value(
    entries: Array,
    shape: str,
    penalty: float,
    concavity: float | None = None,
    pilot: Array | None = None,
) -> Array:
    """P(|entries|)."""
    t = np.abs(entries)
    if shape in ("lasso", "adaptive"):
        return np.asarray(t * np.where(t > 0, slope(t, shape, penalty, pilot=pilot), 0.0))
    if shape == "hard":
        return np.where(t < penalty, penalty**2 - (penalty - t) ** 2, penalty**2)
    assert concavity is not None
    a = concavity
    if shape == "mcp":
        return np.where(t <= a * penalty, penalty * t - t**2 / (2 * a), a * penalty**2 / 2)
    pieces: Array = np.select(
        [t <= penalty, t <= a * penalty],
        [penalty * t, (2 * a * penalty * t - t**2 - penalty**2) / (2 * (a - 1))],
        (a + 1) * penalty**2 / 2,
    )
    return pieces


def slope(
    entries: Array,
    shape: str,
    penalty: float,
    concavity: float | None = None,
    pilot: Array | None = None,
) -> Array:
    """P'(|entries|), from the right at zero."""
    t = np.abs(entries)
    if shape == "lasso" or penalty == 0:
        return np.full(t.shape, float(penalty))
    if shape == "adaptive":
        assert pilot is not None
        with np.errstate(divide="ignore"):
            return np.broadcast_to(penalty / np.abs(pilot), t.shape).copy()
    if shape == "hard":
        return np.where(t < penalty, 2 * (penalty - t), 0.0)
    assert concavity is not None
    a = concavity
    if shape == "mcp":
        return np.where(t < a * penalty, penalty - t / a, 0.0)
    return np.select([t <= penalty, t < a * penalty], [penalty, (a * penalty - t) / (a - 1)], 0.0)
