"""How far two criterion curves may differ when their solvers are accurate to `accuracy`.

A residual of that size does what a change of that size in the penalty does. So a smooth quantity
may move by its slope times that change, and an edge may differ only if it enters or leaves the
native fit within that change.
"""

import math
from typing import Any

import numpy as np

from workbench.arrays import Vector
from workbench.checking.difference import Difference
from workbench.checking.rounding import widest_tolerance
from workbench.core.graph_fit import GraphFit, standardized_precision
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.stability import StARS, subsample_edges
from workbench.core.tuning.tunable import CURVE_TIE, Search
from workbench.referee.glasso import sensitivity
from workbench.referee.tuning import resumed_choice, rightful_choice

GRID_TOLERANCE = 1e-9

# Below this share of the largest penalty a fit is nearly unpenalised, and no more sensitive.
_NEARLY_UNPENALIZED = 1e-3
_LARGEST_SHIFT = 0.5
_ROUNDING, _FINEST_TOL = 1e-12, 1e-10


def curve_differences(
    search: Search, ours: Tuning, theirs: Tuning, accuracy: float
) -> list[Difference]:
    """Compare two curves over the penalties that both have. `search` is what produced `ours`."""
    if not ours.has_grid or ours.criterion != theirs.criterion:
        return [
            Difference.relative("penalties", ours.penalties, theirs.penalties, GRID_TOLERANCE),
            Difference.relative(ours.criterion, ours.values, theirs.values, GRID_TOLERANCE),
        ]
    both = slice(min(len(ours.penalties), len(theirs.penalties)))
    grid = ours.penalties[both]
    same_grid = Difference.between("grid", grid, theirs.penalties[both], GRID_TOLERANCE * grid)
    if not same_grid.within:
        return [same_grid]
    relative = grid / (search.model.largest_penalty(search.data) or 1.0)
    shift = np.minimum(accuracy / np.maximum(relative, _NEARLY_UNPENALIZED), _LARGEST_SHIFT)
    if ours.frequencies is not None:
        found, tolerance = _stability(search, ours, theirs, shift)
    elif ours.deviance is not None:
        found, tolerance = _information(search, ours, theirs, shift, accuracy)
    elif ours.parameters is not None:
        tolerance = _borderline_parameters(search, ours, theirs, shift)
        found = []
    else:
        tolerance = shift * (search.data.p + _slope(grid, ours.values[both], 0.0))
        if not hasattr(search.model, "tol"):
            # A closed form has only its rounding, which grows with a loss near singularity.
            size = np.abs(ours.values[both]) + search.data.p * search.model.loss_is_per_row
            growth = size / search.data.p if search.model.loss_is_per_row else 1.0
            tolerance = size * np.minimum(accuracy * growth, widest_tolerance())
        found = [_standard_error_difference(ours, theirs, tolerance)]
    values = Difference.between(ours.criterion, ours.values[both], theirs.values[both], tolerance)
    return [same_grid, *found, values]


def follows_its_curve(tuning: Tuning, tie: float = 0.0) -> bool:
    if tuning.threshold is not None and tuning.resumed_above is not None:
        curve = tuning.penalties, tuning.values, tuning.threshold
        return tuning.chosen == resumed_choice(*curve, tuning.resumed_above)
    least = tuning.values[tuning.chosen]
    beaten = any((low := c.values.min()) + CURVE_TIE * abs(low) < least for c in tuning.others)
    return not beaten and tuning.chosen == rightful_choice(tuning.values, tuning.threshold, tie)


def _standard_error_difference(ours: Tuning, theirs: Tuning, tolerance: Vector) -> Difference:
    """The standard error over the folds moves no further than their losses do."""
    first, second = (
        0 * tolerance if side.standard_error is None else side.standard_error[: len(tolerance)]
        for side in (ours, theirs)
    )
    return Difference.between("standard error", first, second, tolerance)


def _slope(grid: Vector, values: Vector, otherwise: float) -> Vector:
    """The steeper of each point's two slopes against the log penalty."""
    if len(grid) < 2 or not grid.all():
        return np.full(len(grid), otherwise)
    with np.errstate(invalid="ignore"):
        slopes = np.nan_to_num(np.abs(np.diff(values) / np.diff(np.log(grid))), posinf=0.0)
    steeper: Vector = np.maximum(np.append(slopes, 0), np.append(0, slopes))
    return steeper


def _around(penalty: float, shift: float) -> Vector:
    return np.array([penalty * (1 + shift), penalty, penalty * (1 - shift)])


def _information(
    search: Search, ours: Any, theirs: Any, shift: Vector, accuracy: float
) -> tuple[list[Difference], Vector]:
    both, data = slice(len(shift)), search.data
    grid, size = ours.penalties[both], data.require_n(ours.criterion) * data.p
    smooth = shift * _slope(grid, ours.deviance[both], size) + accuracy * size
    borderline = _borderline_parameters(search, ours, theirs, shift)
    known = np.isfinite(ours.values)
    price = np.max(
        (ours.values[known] - ours.deviance[known]) / np.maximum(ours.parameters[known], 1)
    )
    if "cutoff" in ours.fixed:
        # A cut fit is no optimum, so its deviance moves in the first order with its entries.
        for at, fit in enumerate(search.fits(data, grid)):
            if known[at]:
                precision = standardized_precision(fit)
                pull = np.abs(data.correlation - np.linalg.inv(precision)) * (precision != 0)
                smooth[at] += (
                    accuracy
                    * size
                    / data.p
                    * np.sum(pull * sensitivity(fit.uncut_precision * data.units)[0])
                )
    found = [
        Difference.between("deviance", ours.deviance[both], theirs.deviance[both], smooth),
        Difference.between(
            "parameters along the grid", ours.parameters[both], theirs.parameters[both], borderline
        ),
    ]
    return found, smooth + price * borderline


def _borderline_parameters(search: Search, ours: Any, theirs: Any, shift: Vector) -> Vector:
    """Where the two counts differ, how many parameters enter or leave within the shift."""
    both, model = slice(len(shift)), search.model
    borderline = np.zeros(len(shift))
    if tol := getattr(model, "tol", None):
        # Where all penalties are small, the solver would not notice so small a change in one.
        finest = float((shift * ours.penalties[both]).max()) / 4
        search = search.fixing({"tol": min(tol, max(finest, _FINEST_TOL))})
    for at in np.flatnonzero(ours.parameters[both] != theirs.parameters[both]):
        above, _, below = search.fits(search.data, _around(ours.penalties[at], shift[at]))
        if isinstance(above, GraphFit):
            borderline[at] = len(np.setxor1d(above.edge_positions, below.edge_positions))
        else:
            borderline[at] = abs(model.parameter_count(above) - model.parameter_count(below))
    return borderline


def _stability(
    search: Search, ours: Any, theirs: Any, shift: Vector
) -> tuple[list[Difference], Vector]:
    assert isinstance(search.rule, StARS)
    subsamples = search.rule.subsamples(search.rows().n, search.seed)
    gaps, allowed, tolerance = [np.zeros(1)], [np.zeros(1)], np.full(len(shift), _ROUNDING)
    for at in range(len(shift)):
        gap = abs(ours.frequencies[[at]] - theirs.frequencies[[at]])
        apart = gap.data > _ROUNDING
        if not apart.any():
            continue
        penalties = _around(ours.penalties[at], shift[at])
        graphs = (subsample_edges(search, penalties, rows) for rows in subsamples)
        present = [graph[:, gap.indices[apart]].toarray() for graph in graphs if graph is not None]
        borderline = np.ptp(present, axis=1).mean(axis=0)
        gaps.append(gap.data[apart])
        allowed.append(borderline + _ROUNDING)
        # 4 f (1 - f) has a slope of at most 4.
        tolerance[at] += 4 * borderline.sum() / math.comb(search.data.p, 2)
    every = np.concatenate(gaps)
    found = Difference.between("edge frequencies", every, 0 * every, np.concatenate(allowed))
    return [found], tolerance
