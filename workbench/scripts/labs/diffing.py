"""The verdict on one named quantity."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Array
from workbench.checking.causes import CATALOGUE, Cause
from workbench.checking.check import load_checks
from workbench.checking.comparison import Comparison, Side, decide
from workbench.checking.difference import Difference
from workbench.checking.values.compare import account, compare_values
from workbench.checking.values.tolerance import Tolerance
from workbench.checking.verdict import Verdict
from workbench.core.result import Provenance
from workbench.errors import InputError
from workbench.referee.ruling import Ruling
from workbench.scripts.diff.pool import Window
from workbench.scripts.diff.precision import penalty_drift
from workbench.scripts.diff.tolerance import WIDE
from workbench.scripts.labs.findings import Finding

# Monte Carlo error that would let through this share of a quantity's size detects nothing.
_USELESS_SHARE = 0.5
_SAME_ANSWER = 1e-8
# The backends that the workbench asks for more accuracy than a script gets by default.
_LOOSE_BY_DEFAULT = ("glasso", "glmnet")


def diff_values(
    name: str,
    ours: Any,
    theirs: Any,
    *,
    tolerance: Tolerance,
    standard_error: ArrayLike | None = None,
    exact: ArrayLike | None = None,
    cause: str | None = None,
) -> Finding:
    their_error = None
    if isinstance(theirs, dict) and theirs.keys() == {"estimate", "se"}:
        theirs, their_error = theirs["estimate"], theirs["se"]
    if standard_error is None and exact is None and their_error is None:
        return _finding(name, compare_values(ours, theirs, tolerance))
    if isinstance(ours, Mapping) or isinstance(theirs, Mapping):
        raise InputError(f"{name} has parts; to give standard_error or exact, name each apart")
    first, second = _numbers(ours), _numbers(theirs)
    if first.shape != second.shape:
        return Finding("quantity", name, Verdict.DISAGREE, account(first, second, tolerance))
    errors = [None if error is None else _numbers(error) for error in (standard_error, their_error)]

    def gap(left: Array, right: Array, *noise: Array | None) -> Difference:
        if not (random := [error for error in noise if error is not None]):
            return tolerance.difference(name, left, right)
        rounding = tolerance.tol * np.abs(left[np.isfinite(left)]).max(initial=0.0)
        return Difference.monte_carlo(
            name, left, right, np.sqrt(sum(e**2 for e in random) + rounding**2)
        )

    def side(label: str, value: Array, error: Array | None) -> Side:
        if exact is None:
            return Side(Provenance(label))
        truth = gap(np.broadcast_to(_numbers(exact), value.shape), value, error)
        return Side(Provenance(label), Ruling("error in units of its tolerance", truth.used, 1.0))

    python, r = side("Python", first, errors[0]), side("R", second, errors[1])

    def explain() -> Cause | None:
        if cause is None or not r.failed or not np.isfinite(second).all():
            return None
        load_checks()
        evidence, known = "Python matches the exact value and R does not.", CATALOGUE.get(cause)
        return known.confirmed(evidence) if known else Cause(cause, evidence)

    difference = gap(first, second, *errors)
    comparison = decide(python, r, [difference] if first.size else [], explain)
    verdict, detail = comparison.verdict, str(comparison.cause or comparison.reason)
    stochastic = any(error is not None for error in errors)
    if verdict is Verdict.AGREE:
        detail = "within Monte Carlo error" * stochastic
        detail += (", " * stochastic + "both match the exact value") * (exact is not None)
        if stochastic and difference.tolerance > _USELESS_SHARE * np.abs(first).max():
            verdict, detail = (
                Verdict.UNCHECKED,
                "The Monte Carlo error is too large to detect anything.",
            )
    elif verdict is Verdict.DISAGREE and not difference.within:
        detail += " " + account(first, second, tolerance)
    sizes = difference.largest, difference.used
    return Finding("quantity", name, verdict, detail, *sizes, defects_of(comparison))


def _finding(name: str, comparison: Comparison, agreeing: str = "") -> Finding:
    worst = max(comparison.differences, key=lambda difference: difference.used, default=None)
    detail = agreeing if comparison.agrees else comparison.reason
    largest, used = (worst.largest, worst.used) if worst else (None, None)
    return Finding(
        "quantity", name, comparison.verdict, detail, largest, used, defects_of(comparison)
    )


def defects_of(*comparisons: Comparison) -> tuple[str, ...]:
    causes = (found.cause for found in comparisons if found.cause)
    return tuple(dict.fromkeys(defect for cause in causes for defect in cause.defects))


def diff_through_backend(
    name: str, comparison: Comparison, read: Callable[[Any], Any], theirs: Any, tol: float | None
) -> Finding:
    """The referee's word on Python carries over, and so does a cause if the script met it.

    With no `tol`, a script that ran the backend at its default accuracy is allowed that accuracy.
    """
    if not comparison.verdict.passed:
        return Finding("quantity", name, comparison.verdict, comparison.reason)
    ours, backend = (_numbers(read(side.fit)) for side in (comparison.ours, comparison.theirs))
    script, share = _numbers(theirs), Tolerance(_SAME_ANSWER if tol is None else tol)
    direct = share.difference(name, ours, script)
    python, r = comparison.ours, Side(Provenance("the script"))
    if direct.within:
        return _finding(name, decide(python, r, [direct]), "the referee passes Python")
    if (same := share.difference(name, backend, script)).within:
        # The script's value is the backend's, so the two stand or fall together.
        carried = decide(
            python, comparison.theirs, [same, *comparison.differences], lambda: comparison.cause
        )
        detail = str(carried.cause or "within the solvers' stated accuracy")
        return Finding(
            "quantity", name, carried.verdict, detail, direct.largest, None, defects_of(carried)
        )
    source = comparison.theirs.provenance.backend
    if tol is None and source in _LOOSE_BY_DEFAULT:
        fit: Any = python.fit
        allowed = WIDE * Window(WIDE, solved=True).sizes(script)
        loose = Tolerance(0.0, allowed).difference(name, ours, script)
        given = (fit.data.correlation, fit.data.covariance)
        if loose.within and not any(penalty_drift(ours, script, matrix) for matrix in given):
            return _finding(
                name,
                decide(python, r, [loose]),
                f"within the accuracy of {source} at its default threshold",
            )
    detail = f"The script's value is neither Python's nor what {source} gives for this question."
    refused = _finding(name, decide(python, r, [direct]))
    return dataclasses.replace(refused, detail=f"{detail} {account(ours, script, share)}")


def _numbers(value: Any) -> Array:
    """R and Python differ on whether a single row or column is a matrix."""
    return np.atleast_1d(np.squeeze(np.asarray(value, np.float64)))
