"""Plain calls: those that one Python expression repeats. Each is a `Row` of a table."""

import contextlib
import functools
import keyword
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Array, diagonal_units
from workbench.checking.causes import Cause
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Inconclusive
from workbench.checking.comparison import Comparison
from workbench.checking.rounding import widest_tolerance
from workbench.checking.values.nudging import NUDGES, nudged, widened
from workbench.checking.values.tolerance import Tolerance, sizes
from workbench.core.estimator import Fit
from workbench.errors import UnsupportedError, WorkbenchError
from workbench.r.values import RMatrix
from workbench.scripts.replay.assessment import (
    Assessment,
    by_definition,
    conclude,
    noted,
    stopped_early_here,
)
from workbench.scripts.replay.saved_call import SavedCall
from workbench.scripts.replay.translation import Equivalent, translates

Values = Mapping[str, Any]

# An argument that does not change what is compared.
ANY = None
ON, OFF = (None, True), (None, False)

_ARGUMENT = re.compile(r"\{([\w.]+)\}")
# What sums of many terms lose in two programs, as a share of the terms' size.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Row:
    """`code` ends by assigning an array, or a dict under the names of R's list.

    In it, `{x}` is R's argument x, and `{state}` the random state. The row fits a call if each
    argument is in the code or in `settings`, which lists the values that it may have, with None
    for leaving it out. The first row of a function that fits is used.
    """

    functions: str
    code: str
    defaults: Values = field(default_factory=dict)
    settings: Mapping[str, tuple[object, ...] | None] = field(default_factory=dict)
    when: Callable[[Values], object] = lambda _: True
    # Arguments in the form that the code needs, where R's have names or a layout of their own.
    prepared: Callable[[SavedCall], Values] = lambda _: {}
    flat: str = ""  # the arguments that R reads as vectors, whatever their shape
    # What is compared, of either side's result, where signs or rotations are arbitrary.
    compared: Callable[[Any], Any] = lambda result: result
    signs: str = ""  # the parts of the result whose columns have arbitrary signs
    # The size of the terms behind each entry, where they can cancel. By default, the result's.
    size: Callable[[Values], ArrayLike] | None = None
    inverts: str = ""  # the argument whose condition number magnifies rounding
    tol: float = CLOSED_FORM_TOLERANCE
    tighter: str = ""  # the argument by which R can be asked for more accuracy
    note: str = ""


def register(rows: Iterable[Row]) -> None:
    tables: dict[str, list[Row]] = {}
    for row in rows:
        for function in row.functions.split():
            tables.setdefault(function, []).append(row)
    for function, table in tables.items():
        translates(function)(functools.partial(_judged, table))


def _judged(table: list[Row], call: SavedCall, python: Equivalent) -> Comparison:
    given = {name: _bare(value) for name, value in call.arguments.items() if value is not None}
    for row in table:
        if not _objections(row, given):
            values = {**row.defaults, **given, **row.prepared(call)}
            for name in row.flat.split():
                if isinstance(values.get(name), np.ndarray):
                    values[name] = values[name].ravel("F")
            if row.when(values):
                return _judged_by(row, call, python, values)
    fewest = min((_objections(row, given) for row in table), key=len)
    what = f"this use of {', '.join(fewest)}" if fewest else f"{call.name} on such input"
    raise UnsupportedError(f"replay does not translate {what}")


def _objections(row: Row, given: Values) -> list[str]:
    """The arguments for which the row does not fit."""
    used = set(_ARGUMENT.findall(row.code))
    found = []
    for name in dict.fromkeys([*given, *row.settings, *sorted(used - {"state"})]):
        value = given.get(name)
        if name in row.settings:
            fits = (allowed := row.settings[name]) is ANY or any(_is(value, a) for a in allowed)
        elif value is None:
            fits = name in row.defaults
        else:
            fits = name in used and isinstance(value, np.ndarray | int | float)
        found += [name or "an unnamed argument"] * (not fits)
    return found


def _is(value: object, allowed: object) -> bool:
    if isinstance(value, str) and isinstance(allowed, str):
        return bool(value) and allowed.startswith(value)  # as R's match.arg has it
    # R tells the number 1 from TRUE: scale(x, center = 1) subtracts 1.
    same_kind = isinstance(value, bool) == isinstance(allowed, bool)
    return same_kind and not isinstance(value, np.ndarray) and value == allowed


def _bare(value: Any) -> Any:
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return np.array(value)
    array = np.asarray(value) if isinstance(value, RMatrix) else value
    return array * 1.0 if isinstance(array, np.ndarray) and array.dtype.kind == "b" else array


def _judged_by(row: Row, call: SavedCall, python: Equivalent, values: Values) -> Comparison:
    arrays: dict[str, Array] = {}

    def written(found: re.Match[str]) -> str:
        value = call.stream().state if found[1] == "state" else values[found[1]]
        if isinstance(value, np.ndarray):
            name = found[1].replace(".", "_")
            arrays[name := name + "_" * keyword.iskeyword(name)] = value
            return name
        if isinstance(value, bool):
            return repr(value)
        if not np.isfinite(number := float(value)):
            return f'float("{number}")'
        text = repr(int(number) if number.is_integer() and abs(number) < 1e15 else number)
        return f"({text})" if number < 0 else text

    code = _ARGUMENT.sub(written, row.code)
    ours = row.compared(python.run(code, **arrays))
    python.expect_parts(call.result, row.signs.split())
    amplification = _condition(values[row.inverts]) if row.inverts else 1.0
    size = None if row.size is None else row.size(values)

    def parts_of(result: Any) -> dict[str, Array]:
        named = result if isinstance(ours, dict) else {call.name: result}
        names = ours if isinstance(ours, dict) else named
        return {n: np.atleast_1d(np.squeeze(np.asarray(named.get(n), float))) for n in names}

    own = parts_of(ours)
    allowed = {name: _tolerance(part, row.tol, amplification, size) for name, part in own.items()}

    def assessed(result: Any, allowed: Mapping[str, Tolerance] = allowed) -> Assessment:
        theirs = parts_of(row.compared(result))
        for name, part in own.items():
            _require_comparable(part, theirs[name])
        return Assessment([allowed[n].difference(n, own[n], theirs[n]) for n in own])

    found = assessed(call.result)
    if not found.matches and _ROUNDING * amplification > widest_tolerance():
        raise Inconclusive(
            f"Its matrix is so nearly singular (condition number {amplification:.1g}) that "
            "rounding decides the result."
        )

    def reruns() -> Iterator[dict[str, Array]]:
        moving = {n: a for n, a in arrays.items() if a.dtype.kind in "iuf"}
        moving = {n: a for n, a in moving.items() if n not in ("state", *row.prepared(call))}
        for turn in range(NUDGES):
            given = arrays | {name: nudged(array, turn) for name, array in moving.items()}
            with contextlib.suppress(ValueError, WorkbenchError):
                yield parts_of(row.compared(Equivalent().run(code, **given)))

    nearby = [] if found.matches else list(reruns())
    wider = {n: widened(allowed[n], own[n], (other[n] for other in nearby)) for n in own}
    if nearby and assessed(call.result, wider).matches:
        raise Inconclusive(
            "Rounding decides the result: it differs from R's, but it moves as far when the last "
            "digit of the input changes."
        )

    def explain() -> Cause | None:
        def matches_at(tol: float) -> bool:
            return assessed(call.repeated(**{row.tighter: tol})).matches

        return stopped_early_here(call, call.package, 1e-6, matches_at) if row.tighter else None

    if isinstance(fit := python.get("fit"), Fit):
        return noted(conclude(call, [fit], [found], explain), row.note)
    return noted(by_definition(call, *found.differences), row.note)


def _require_comparable(ours: Array, theirs: Array) -> None:
    if ours.shape != theirs.shape:
        raise UnsupportedError("R's result has another shape than that of the plain call")
    if (np.isnan(ours) & np.isnan(theirs)).all():
        raise Inconclusive("Its result is empty or missing, which leaves nothing to compare.")


def _tolerance(
    result: Array, tol: float, amplification: float, size: ArrayLike | None
) -> Tolerance:
    """The usual tolerance, and beside it what rounding leaves of terms of this `size`."""
    if size is None:
        own = sizes(result)
        # In a symmetric matrix, variables in large units must not hide an error among the others.
        square = own.ndim == 2 and own.shape == own.T.shape and (own.diagonal() > 0).all()
        size = own if square and np.allclose(own, own.T) else own.max(initial=0)
    share = min(_ROUNDING * amplification, widest_tolerance())
    share = max(share, tol) if tol > CLOSED_FORM_TOLERANCE else share
    return Tolerance(tol, share * np.nan_to_num(np.squeeze(size)))


def _condition(value: Any) -> float:
    matrix = np.atleast_2d(np.asarray(value, float))
    if len(matrix) == len(matrix.T) and (matrix.diagonal() > 0).all():
        matrix = matrix / diagonal_units(matrix)
    elif len(matrix) > len(matrix.T):
        matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=0), np.finfo(float).tiny)
    return float(np.linalg.cond(matrix)) if np.isfinite(matrix).all() else 1.0
