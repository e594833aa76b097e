"""`diff_function`: R code and its port, on the same inputs."""

import contextlib
import copy
import dataclasses
import inspect
import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.checking.causes import Cause
from workbench.checking.comparison import verdict_on
from workbench.checking.values.compare import compare_values, verdict_with
from workbench.checking.values.nudging import NUDGES
from workbench.checking.values.tolerance import Tolerance
from workbench.checking.verdict import Verdict
from workbench.data.awkward import awkward_tables
from workbench.errors import InputError, RCallError, RError, RUnavailableError
from workbench.r.calls import intercepted, run_r
from workbench.r.records import kept_in
from workbench.r.session import ask_live_r
from workbench.runtime.progress import track
from workbench.runtime.settings import require_number
from workbench.scripts.functions.cases import Arguments, as_python, nearby, shrunk
from workbench.scripts.functions.outcome import CaseDiff, FunctionDiff

_MOST_SHRUNK = 6
_TOL = 1e-8
_ROUNDING = Cause(
    "rounding",
    "R's own answer changes as much when the last digits of the input change.",
    ("rounding",),
)
# These errors come from a slip in the code more often than from a look at the input.
_SLIPS = (NameError, AttributeError, ImportError, LookupError, TypeError, NotImplementedError)


def diff_function(
    r_code: str,
    function: Callable[..., object],
    *,
    inputs: Iterable[object] | None = None,
    seed: int = 0,
    tol: float = _TOL,
    atol: float = 0.0,
    record: str | os.PathLike[str] | None = None,
    renew: bool = False,
) -> FunctionDiff:
    """Run R code and a Python function on the same inputs: both give one result, or both refuse.

    The inputs are `awkward_tables(seed)`, each of which is `x` in R and the function's only
    argument. Each of your own `inputs` is such a value, a dict of arguments by name, or a tuple of
    them in the function's order. `tol` and `atol` are those of `compare`. `record` keeps R's
    answers for machines without R, and `renew` writes it anew.
    """
    if not isinstance(r_code, str) or not callable(function):
        raise InputError("give R's code as text first, and then the Python function")
    limits = (
        require_number(name, value, at_least=0) for name, value in (("tol", tol), ("atol", atol))
    )
    pair = _Pair(r_code, function, Tolerance(*limits))
    cases = _cases(function, inputs, seed)
    keeping = kept_in(Path(record), r_code, renew=renew) if record else contextlib.nullcontext()
    try:
        with keeping:
            found = [pair.judged(*case) for case in track(cases, "inputs", len(cases))]
    except RUnavailableError as error:
        return FunctionDiff(r_code, (), str(error))
    if inputs is None and all(case.refused[1] for case in found):
        raise InputError(f"R refuses every table x, so check the code. {found[0].reason}")
    # One failure of each kind and form is shrunk, the first.
    firsts = {(case.kind, _form(case)): case for case in found[::-1] if not case.verdict.passed}
    chosen = {id(case) for case in list(firsts.values())[-_MOST_SHRUNK:]}
    return FunctionDiff(r_code, tuple(pair.shrunk(c) if id(c) in chosen else c for c in found))


@dataclass(frozen=True, slots=True)
class _Pair:
    r_code: str
    function: Callable[..., object]
    tolerance: Tolerance

    def judged(self, kind: str, arguments: Arguments) -> CaseDiff:
        theirs = self._in_r(arguments)
        # R is asked whatever the port gives, so that one record serves every port.
        around = [self._in_r(nearby(arguments, turn)) for turn in range(NUDGES)]
        ours = self._in_python(arguments)
        refused = isinstance(ours, Exception), isinstance(theirs, Exception)
        answers = [answer for answer in around if not isinstance(answer, Exception)]

        def case(verdict: Verdict, reason: str) -> CaseDiff:
            return CaseDiff(kind, arguments, verdict, reason, refused)

        rounding = case(verdict_with(_ROUNDING), f"The cause is {_ROUNDING}")
        if isinstance(ours, _SLIPS):
            verdict = Verdict.UNCHECKED if refused[1] else Verdict.DISAGREE
            advice = " R refuses this input, and a port does so with a ValueError."
            return case(verdict, f"The port fails. {ours!r}.{advice if refused[1] else ''}")
        if all(refused):
            return case(verdict_on("both refuse", refused), f"Both refuse. {theirs}")
        if any(refused):
            if 0 < len(answers) < len(around) or refused[1] == bool(answers):
                return rounding
            said = f"Only Python refuses. {ours!r}" if refused[0] else f"Only R refuses. {theirs}"
            return case(Verdict.DISAGREE, said)
        plain = compare_values(ours, theirs, self.tolerance)
        if plain.verdict.passed:
            return case(plain.verdict, "")
        allowing = compare_values(ours, theirs, self.tolerance, answers)
        return rounding if allowing.verdict.passed else case(allowing.verdict, allowing.reason)

    def shrunk(self, case: CaseDiff) -> CaseDiff:
        def still_fails(arguments: Arguments) -> bool:
            found = self.judged(case.kind, arguments)
            return not found.verdict.passed and _form(found) == _form(case)

        # These calls depend on the port's mistake, so they stay out of any record.
        with contextlib.suppress(RError), intercepted(lambda request, _: ask_live_r(request)):
            case = self.judged(case.kind, shrunk(case.inputs, still_fails))
        return dataclasses.replace(case, test=self._test(case))

    def _test(self, case: CaseDiff) -> str:
        name = getattr(self.function, "__name__", "")
        name = name if name.isidentifier() else "function"
        settings = {"tol": (self.tolerance.tol, _TOL), "atol": (self.tolerance.atol, 0)}
        options = "".join(f", {k}={own!r}" for k, (own, usual) in settings.items() if own != usual)
        return (
            f"def test_{name}_{re.sub(r'[^a-z0-9]+', '_', case.kind)}():\n"
            f"    case = {as_python(case.inputs)}\n"
            f"    assert_agrees(wb.diff_function({self.r_code!r}, {name}, inputs=[case]{options}))"
        )

    def _in_r(self, arguments: Arguments) -> object:
        try:
            with warnings.catch_warnings(action="ignore"):
                return run_r(self.r_code, **arguments)
        except RCallError as error:
            if "there is no package called" in str(error):
                raise RUnavailableError(str(error)) from None
            return error

    def _in_python(self, arguments: Arguments) -> object:
        own = copy.deepcopy(arguments)
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                return self.function(*own.values()) if len(own) == 1 else self.function(**own)
        except Exception as error:
            return error


def _form(case: CaseDiff) -> tuple[object, ...]:
    """The words of a refusal, or else whether it is gaps, entries or shapes that differ."""
    if any(case.refused):
        return (re.sub(r"[^A-Za-z]", "", case.reason),)
    return tuple(bool(re.search(sign, case.reason)) for sign in ("missing value", r"has \S+ and R"))


def _cases(function: Callable[..., object], inputs: Any, seed: int) -> list[tuple[str, Arguments]]:
    if inputs is None:
        return [(kind, {"x": table}) for kind, table in awkward_tables(seed)]
    cases = []
    alone = isinstance(inputs, Mapping | np.ndarray | pd.DataFrame | pd.Series)
    for number, case in enumerate([inputs] if alone else inputs, start=1):
        if isinstance(case, tuple):
            case = dict(zip(inspect.signature(function).parameters, case, strict=False))
        cases.append((f"case {number}", dict(case) if isinstance(case, Mapping) else {"x": case}))
    if not cases:
        raise InputError("inputs holds no case")
    return cases
