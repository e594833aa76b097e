"""The ways in which huge.select chooses the wrong penalty, each with its test."""

import dataclasses
from typing import Any

import numpy as np

from workbench.arrays import Vector
from workbench.checking.causes import Cause, Defect
from workbench.checking.curves import GRID_TOLERANCE, follows_its_curve
from workbench.checking.tuned import CHOICE_TESTS
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.tunable import Search
from workbench.r.packages.huge.defects import (
    BOTH,
    ISOLATED_LIKELIHOOD,
    isolation_errors,
)
from workbench.r.packages.huge.selection import huge_rotated
from workbench.referee.tuning import rotated_products

# In version 1.3.5, a sum of products is never reported above this.
_RIC_CEILING = 99_999_999


_NEVER_UNSTABLE = Defect(
    "huge-stars-never-unstable",
    "huge returns the largest penalty when none is unstable",
    "Its own curve of instability never reaches the threshold.",
    "1.3.5",
)
_RIC_UNSCALED = Defect(
    "huge-ric-unscaled",
    "huge's RIC multiplies the data without centring or scaling them",
    "Products of the raw columns reproduce its values, and on standardised columns it matches.",
    BOTH,
)
_RIC_DIVISOR = Defect(
    "huge-ric-divisor",
    "huge's RIC divides by n the products of columns that were scaled with n − 1",
    "Its values are (n − 1)/n of those that it gives on columns scaled with n.",
    "2.0",
)
_RIC_ONE_SIDED = Defect(
    "huge-ric-one-sided",
    "huge's RIC rotates only the earlier variable of each pair",
    "Its values for the columns in order and in reverse, taken together, match.",
    "1.5 to 2.0",
)


def mended_choice(
    search: Search, ours: Tuning, theirs: Tuning
) -> tuple[Tuning, list[Cause]] | None:
    """huge's curve without the slips that this input confirms, and those slips."""
    if ours.rotations is not None:
        found = _rotation_causes(search, ours, theirs)
        return None if found is None else (ours, found)
    causes = []
    if not follows_its_curve(theirs):
        never_unstable = theirs.threshold is not None and (theirs.values < theirs.threshold).all()
        if not never_unstable or theirs.chosen:
            return None
        causes.append(
            _NEVER_UNSTABLE.confirmed(
                f"its own instability peaks at {theirs.values.max():.3g}, below the threshold, so "
                f"StARS chooses {theirs.penalties[-1]:.4g}, not {theirs.penalty:.4g}.",
            )
        )
    if theirs.deviance is not None and (excess := _isolation_error(search, ours, theirs)).any():
        theirs = dataclasses.replace(
            theirs, deviance=theirs.deviance + excess, values=theirs.values + excess
        )
        causes.append(
            ISOLATED_LIKELIHOOD.confirmed(
                f"it counts -1 for each, which lowers its {theirs.criterion} by up to "
                f"{excess.max():.4g}; with their true terms its curve matches, and is least at "
                f"{theirs.penalties[theirs.values.argmin()]:.4g}.",
            )
        )
    return theirs, causes


CHOICE_TESTS["huge"] = mended_choice


def _isolation_error(search: Search, ours: Tuning, theirs: Tuning) -> Vector:
    """At each penalty, the defect's cost, if huge's deviance is nearer to that than to none.

    At the top of a default grid, rounding decides whether the first pair is isolated.
    """
    assert ours.deviance is not None
    assert theirs.deviance is not None
    data, excess = search.rows(), np.zeros(len(theirs.penalties))
    for at, (penalty, own, other) in enumerate(
        zip(theirs.penalties, ours.deviance, theirs.deviance, strict=False)
    ):
        nudged = (penalty * (1 + nudge) for nudge in (1e-12, -1e-12))
        errors = [0.0, *(data.n * isolation_errors(data.correlation, x).sum() for x in nudged)]
        excess[at] = min(errors, key=lambda error: abs(other + error - own))
    return excess


def _rotation_causes(search: Search, ours: Any, theirs: Any) -> list[Cause] | None:
    def same(first: Vector, second: Vector) -> bool:
        return bool(np.allclose(first, second, rtol=GRID_TOLERANCE, atol=0))

    if not np.array_equal(ours.rotations, theirs.rotations):
        return None
    if same(ours.values, theirs.values):
        return []
    data = search.rows()
    rows = data.standardized() * search.model.penalty_scale(data)
    forward, backward = (huge_rotated(table, ours.rotations) for table in (rows, rows[:, ::-1]))
    if not same(np.maximum(forward, backward), ours.values):
        return None
    causes = []
    if same(forward * (data.n - 1) / data.n, theirs.values):
        evidence = f"its values are {data.n - 1}/{data.n} of those on columns scaled with n."
        causes.append(_RIC_DIVISOR.confirmed(evidence))
    elif not same(forward, theirs.values):
        raw = np.array([rotated_products(data.values, shift) for shift in ours.rotations])
        if theirs.values.max() * data.n <= _RIC_CEILING * (1 + GRID_TOLERANCE):
            raw = np.minimum(raw, _RIC_CEILING / data.n)
        one_triangle = not same(theirs.values, raw.max(axis=1)) or not same(forward, backward)
        if not same(theirs.values, raw[:, 0] if one_triangle else raw.max(axis=1)):
            return None
        causes.append(
            _RIC_UNSCALED.confirmed(
                f"products of the raw columns reproduce its {theirs.penalty:.4g}, and on "
                f"standardised ones it gives {forward.min():.4g}.",
            )
        )
    if not same(forward, ours.values):
        causes.append(
            _RIC_ONE_SIDED.confirmed(
                "the larger of its values for the columns in order and in reverse matches at "
                f"every rotation, and gives {ours.penalty:.4g}.",
            )
        )
    return causes
