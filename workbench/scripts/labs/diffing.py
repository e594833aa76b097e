"""The verdict on one named quantity."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Array
from workbench.checking.causes import CATALOGUE, Cause
from workbench.checking.check import load_checks
from workbench.checking.comparison import Comparison, Side, decide
from workbench.checking.difference import Difference
from workbench.checking.verdict import Verdict
from workbench.core.result import Provenance
from workbench.errors import InputError
from workbench.referee.ruling import Ruling
from workbench.scripts.labs.findings import Finding

# Monte Carlo error that would let through this share of a quantity's size detects nothing.
_USELESS_SHARE = 0.5


def diff_values(
    name: str,
    ours: Any,
    theirs: Any,
    *,
    tol: float,
    standard_error: ArrayLike | None = None,
    exact: ArrayLike | None = None,
    cause: str | None = None,
) -> Finding:
    their_error = None
    if isinstance(theirs, dict) and theirs.keys() == {"estimate", "se"}:
        theirs, their_error = theirs["estimate"], theirs["se"]
    if _has_parts(ours) or _has_parts(theirs):
        if standard_error is not None or exact is not None:
            raise InputError(f"{name} has parts; to give standard_error or exact, name each apart")
        return _diff_parts(name, ours, theirs, tol)
    if _is_text(ours) or _is_text(theirs):
        same = np.array_equal(np.atleast_1d(ours).astype(str), np.atleast_1d(theirs).astype(str))
        return Finding(
            "quantity", name, Verdict.AGREE if same else Verdict.DISAGREE, "compared as text"
        )
    first, second = _numbers(ours), _numbers(theirs)
    if first.shape != second.shape:
        shapes = f"Python has shape {first.shape}, R has {second.shape}."
        return Finding("quantity", name, Verdict.DISAGREE, shapes)
    errors = [None if error is None else _numbers(error) for error in (standard_error, their_error)]

    def gap(left: Array, right: Array, *noise: Array | None) -> Difference:
        if not (random := [error for error in noise if error is not None]):
            return Difference.entrywise(name, left, right, tol)
        rounding = tol * np.abs(left[np.isfinite(left)]).max(initial=0.0)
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
    return Finding("quantity", name, verdict, detail, difference.largest, difference.used)


def _has_parts(value: Any) -> bool:
    """A named list, or a table that is not all numbers."""
    if isinstance(value, pd.DataFrame):
        return not all(map(pd.api.types.is_numeric_dtype, value.dtypes))
    return isinstance(value, Mapping)


def _diff_parts(name: str, ours: Any, theirs: Any, tol: float) -> Finding:
    """The finding of the worst part."""
    first, second = (dict(side) if hasattr(side, "keys") else {} for side in (ours, theirs))
    if not first or first.keys() != second.keys():
        parts = f"Python has the parts {list(first)}, R has {list(second)}."
        return Finding("quantity", name, Verdict.DISAGREE, parts)
    found = {key: diff_values(str(key), first[key], second[key], tol=tol) for key in first}
    key, part = max(found.items(), key=lambda pair: (not pair[1].verdict.passed, pair[1].used or 0))
    detail = "" if part.verdict.passed else f"{key}: {part.detail}"
    return Finding("quantity", name, part.verdict, detail, part.largest, part.used)


def diff_through_backend(
    name: str, comparison: Comparison, read: Callable[[Any], Any], theirs: Any, tol: float
) -> Finding:
    """The cross-check's verdict carries over if the script got what the backend gets."""
    if not comparison.verdict.passed:
        return Finding("quantity", name, comparison.verdict, comparison.reason)
    ours, backend = (_numbers(read(side.fit)) for side in (comparison.ours, comparison.theirs))
    script = _numbers(theirs)
    direct = Difference.entrywise(name, ours, script, tol)
    if direct.within:
        return Finding(
            "quantity",
            name,
            Verdict.AGREE,
            "the referee passes Python",
            direct.largest,
            direct.used,
        )
    if not Difference.entrywise(name, backend, script, tol).within:
        source = comparison.theirs.provenance.backend
        detail = (
            f"The script's value is neither Python's nor what {source} gives for this question."
        )
        return Finding("quantity", name, Verdict.DISAGREE, detail, direct.largest, direct.used)
    detail = "within the solvers' stated accuracy" if comparison.agrees else str(comparison.cause)
    return Finding("quantity", name, comparison.verdict, detail, direct.largest)


def _numbers(value: Any) -> Array:
    """R and Python differ on whether a single row or column is a matrix."""
    return np.atleast_1d(np.squeeze(np.asarray(value, np.float64)))


def _is_text(value: Any) -> bool:
    flat = np.asarray(value, dtype=object).ravel()
    return bool(flat.size) and isinstance(flat[0], str)
