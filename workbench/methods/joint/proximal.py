"""One pair's entries in all groups: minimise sum (h x^2 / 2 - b x + lasso |x|) + joint P(x)."""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Vector
from workbench.kernels.compiled import inner_kernel

_ROUNDING = 1e-14


class Entry(NamedTuple):
    """One number for each group. `curvature` is h, `pull` is b, and `value` receives x."""

    curvature: Vector
    pull: Vector
    value: Vector
    slope: Vector
    order: Indices
    ends: Indices


def entry_buffers(groups: int) -> Entry:
    curvature, pull, value, slope = np.ones((4, groups))
    order, ends = np.zeros((2, groups), np.int64)
    return Entry(curvature, pull, value, slope, order, ends)


@inner_kernel
def solve_entry(entry: Entry, lasso: float, joint: float, fused: bool) -> bool:
    """Returns whether any of the values is not zero."""
    if fused:
        _fuse(entry, lasso, joint)
    else:
        _shrink_together(entry, lasso, joint)
    count = 0
    for value in entry.value:
        count += value != 0
    return count > 0


@inner_kernel
def _soft(value: float, limit: float) -> float:
    return value - min(max(value, -limit), limit)


@inner_kernel
def _shrink_together(entry: Entry, lasso: float, joint: float) -> None:
    """P is the norm r, and x = u r / (h r + joint) for the soft-thresholded pull u."""
    h, x, groups = entry.curvature, entry.value, len(entry.value)
    squares = steepest = 0.0
    for g in range(groups):
        x[g] = _soft(entry.pull[g], lasso)
        squares, steepest = squares + x[g] ** 2, max(steepest, h[g])
    norm = max(math.sqrt(squares) - joint, 0.0) / steepest
    # Newton's method rises to the root of |u / (h r + joint)|^-1 = 1, which is concave in r.
    for _ in range(50 if norm > 0 else 0):
        total = slope = 0.0
        for g in range(groups):
            share = (x[g] / (h[g] * norm + joint)) ** 2
            total, slope = total + share, slope + share * h[g] / (h[g] * norm + joint)
        step = total * (math.sqrt(total) - 1) / slope
        norm += step
        if step <= 1e-9 * norm:
            break
    for g in range(groups):
        x[g] = x[g] * norm / (h[g] * norm + joint) if norm > 0 else 0.0


@inner_kernel
def _fuse(entry: Entry, lasso: float, joint: float) -> None:
    """P sums |x_g - x_h| over all pairs of groups.

    A cluster takes its best common value, and splits if some of its members gain by leaving it. The
    clusters lie in `order` from the highest down, and the one that starts at k ends at `ends[k]`.
    """
    h, b, slope, order, ends = entry.curvature, entry.pull, entry.slope, entry.order, entry.ends
    groups, first = len(h), 0
    for g in range(groups):
        order[g] = g
    ends[0] = groups
    while first < groups:
        size, outside = ends[first] - first, joint * (groups - ends[first] - first)
        pull = curvature = magnitude = 0.0
        for at in range(first, first + size):
            g = order[at]
            pull, curvature = pull + b[g] - outside, curvature + h[g]
            magnitude += abs(b[g])
        common = _soft(pull, size * lasso) / curvature
        for at in range(first, first + size):
            g, place = order[at], at
            entry.value[g], slope[g] = common, h[g] * common - b[g] + outside
            while place > first and slope[order[place - 1]] > slope[g]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = g
        up, down = lasso if common >= 0 else -lasso, lasso if common <= 0 else -lasso
        best, split, rising = -_ROUNDING * magnitude, 0, 0.0
        for count in range(1, size):
            rising += slope[order[first + count - 1]]
            falling = rising - (curvature * common - pull)
            change = min(rising + count * up, falling + (size - count) * down)
            change += joint * count * (size - count)
            if change < best:
                best, split = change, count
        if split:
            ends[first + split], ends[first] = ends[first], first + split
        else:
            first += size
