"""The ways in which huge.select chooses the wrong penalty, each with its test."""

import dataclasses
from typing import Any

import numpy as np

from workbench.arrays import Vector
from workbench.checking.comparison import Cause
from workbench.checking.curves import GRID_TOLERANCE, curve_differences
from workbench.models.tuning.search import Search
from workbench.r.tuning import huge_rotated
from workbench.referee.tuning import resumed_choice, rightful_choice, rotated_products
from workbench.results.tuning import Tuning

# huge stops on a change of 1e-4, which leaves errors of up to a few times that.
_HUGE_ERRORS = (1e-4, 4e-4, 2e-3)


def explain_choice(
    search: Search, ours: Tuning, theirs: Tuning, accuracy: float
) -> list[Cause] | None:
    """The causes of every difference in curve and choice, or None if one is left over."""
    if ours.rotations is not None:
        return _rotation_causes(search, ours, theirs)
    causes = []
    if not follows_its_curve(theirs):
        never_unstable = theirs.threshold is not None and (theirs.values < theirs.threshold).all()
        if not never_unstable or theirs.chosen:
            return None
        causes.append(
            Cause(
                "huge returns the largest penalty when none is unstable",
                f"its own instability peaks at {theirs.values.max():.3g}, below the threshold, so "
                f"StARS chooses {theirs.penalties[-1]:.4g}, not {theirs.penalty:.4g}.",
            )
        )
    if theirs.deviance is not None and (excess := _isolation_error(search, theirs)).any():
        theirs = dataclasses.replace(
            theirs, deviance=theirs.deviance + excess, values=theirs.values + excess
        )
        causes.append(
            Cause(
                "huge's likelihood is wrong at isolated nodes",
                f"it counts -1 for each, which lowers its {theirs.criterion} by up to "
                f"{excess.max():.4g}; with their true terms its curve matches, and is least at "
                f"{theirs.penalties[theirs.values.argmin()]:.4g}.",
            )
        )
    if rightful_choice(theirs.values, theirs.threshold) >= len(ours.values):
        return None
    for error in (accuracy, *(error for error in _HUGE_ERRORS if error > accuracy)):
        if all(found.within for found in curve_differences(search, ours, theirs, error)):
            loose = Cause(
                "huge stops at a fixed tolerance of 1e-4",
                f"its curve is that of native fits whose penalties are off by at most {error:g} "
                "of the largest.",
            )
            return causes if error == accuracy else [*causes, loose]
    return None


def follows_its_curve(tuning: Tuning) -> bool:
    if tuning.threshold is not None and tuning.resumed_above is not None:
        curve = tuning.penalties, tuning.values, tuning.threshold
        return tuning.chosen == resumed_choice(*curve, tuning.resumed_above)
    return tuning.chosen == rightful_choice(tuning.values, tuning.threshold)


def together(causes: list[Cause]) -> Cause | None:
    if not causes:
        return None
    names = dict.fromkeys(cause.name for cause in causes)
    evidence = " Also, ".join(cause.evidence for cause in causes)
    return Cause("; ".join(names), evidence)


def _isolation_error(search: Search, theirs: Tuning) -> Vector:
    """An isolated node has precision 1 / (1 + penalty), and so a likelihood below -1."""
    data, penalties = search.rows(), theirs.penalties
    strongest = np.abs(data.correlation - np.eye(data.p)).max(axis=1)
    isolated = (strongest <= penalties[:, None]).sum(axis=1)
    error: Vector = data.n * isolated * (np.log1p(penalties) + 1 / (1 + penalties) - 1)
    return error


def _rotation_causes(search: Search, ours: Any, theirs: Any) -> list[Cause] | None:
    def same(first: Vector, second: Vector) -> bool:
        return bool(np.allclose(first, second, rtol=GRID_TOLERANCE, atol=0))

    if not np.array_equal(ours.rotations, theirs.rotations):
        return None
    if same(ours.values, theirs.values):
        return []
    data = search.rows()
    rows = data.standardized() * search.model.penalty_scale(data)
    raw = np.array([rotated_products(data.values, shift) for shift in ours.rotations])
    forward, backward = (huge_rotated(table, ours.rotations) for table in (rows, rows[:, ::-1]))
    one_triangle = not same(theirs.values, raw.max(axis=1)) or not same(forward, backward)
    reproduced = same(theirs.values, raw[:, 0] if one_triangle else raw.max(axis=1))
    if not reproduced or not same(np.maximum(forward, backward), ours.values):
        return None
    causes = []
    if not same(forward, theirs.values):
        causes.append(
            Cause(
                "huge's RIC multiplies the data without centring or scaling them",
                f"products of the raw columns reproduce its {theirs.penalty:.4g}, and on "
                f"standardised ones it gives {forward.min():.4g}.",
            )
        )
    if not same(forward, ours.values):
        causes.append(
            Cause(
                "huge's RIC rotates only the earlier variable of each pair",
                "the larger of its values for the columns in order and in reverse matches at "
                f"every rotation, and gives {ours.penalty:.4g}.",
            )
        )
    return causes
