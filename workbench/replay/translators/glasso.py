"""`glasso` and `glassopath`."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.arrays import Array, symmetrized
from workbench.checking.check import check_of
from workbench.checking.comparison import Cause, Comparison, Side, decide
from workbench.checking.difference import Difference
from workbench.errors import UnsupportedError
from workbench.referee.glasso import sensitivity
from workbench.replay.saved_call import SavedCall
from workbench.replay.translation import Equivalent, translates
from workbench.results.graphs import PrecisionFit

# glasso's default. A looser `thr` is no licence to agree: such a call has to be explained.
_LOOSEST_THRESHOLD = 1e-4
_TIGHT = {"thr": 1e-11, "maxit": 10_000}
_SOLVER_SETTINGS = ("thr", "maxit", "approx", "penalize.diagonal", "w.init", "wi.init", "trace")


@translates("glasso::glasso")
def glasso(call: SavedCall, python: Equivalent) -> list[Comparison]:
    call.require_only("s", "rho", "nobs", "zero", "start", *_SOLVER_SETTINGS)
    arrays, settings = _problem(call)
    rho = np.asarray(call.get("rho"), float)
    penalty = (
        repr(rho.item())
        if rho.size == 1
        else "rho"
        if rho.ndim == 2
        else "np.sqrt(np.outer(rho, rho))"
    )
    if rho.size > 1:
        arrays["rho"] = rho
    if call.get("zero") is not None:
        arrays["zeros"] = np.asarray(call.get("zero"), int).reshape(-1, 2) - 1
        settings += ", zeros=zeros.tolist()"
    fit = python.run(
        f"fit = wb.GraphicalLasso({penalty}, {settings}).fit(wb.Covariance(S))", **arrays
    )
    return [_judged(call, fit, call.result, lambda: call.repeated(**_TIGHT, start="cold"))]


@translates("glasso::glassopath")
def glassopath(call: SavedCall, python: Equivalent) -> list[Comparison]:
    call.require_only("s", "rholist", *_SOLVER_SETTINGS)
    arrays, settings = _problem(call)
    largest = np.abs(arrays["S"]).max()
    default = np.linspace(largest / 10, largest, 10)
    penalties = np.sort(np.asarray(call.get("rholist", default), float).ravel())
    code = f"path = wb.GraphicalLasso({settings}).path(wb.Covariance(S), penalties)"
    path = python.run(code, **arrays, penalties=penalties)

    def step(result: Any, index: int) -> dict[str, Array]:
        return {
            name: np.reshape(result[name], (path[0].data.p,) * 2 + (-1,))[..., index]
            for name in ("w", "wi")
        }

    tight = functools.cache(lambda: call.repeated(**_TIGHT))
    grid = Difference.relative("rholist", penalties, call.result["rholist"], 1e-12)
    if not grid.within:
        return [decide(Side(path[0].provenance), Side(call.provenance), [grid])]
    return [
        _judged(call, fit, step(call.result, index), lambda index=index: step(tight(), index))  # type: ignore[misc]
        for index, fit in enumerate(path)
    ]


def _problem(call: SavedCall) -> tuple[dict[str, Array], str]:
    if call.get("approx", False):
        raise UnsupportedError("replay does not translate approx=TRUE")
    diagonal = bool(call.get("penalize.diagonal", True))
    cov = np.atleast_2d(np.asarray(call.get("s"), float))
    return {"S": cov}, f"penalize_diagonal={diagonal}, standardize=False"


def _judged(
    call: SavedCall, ours: PrecisionFit, result: Any, tighter: Callable[[], Any]
) -> Comparison:
    check = check_of(ours.model)
    native = Side(ours.provenance, check.judge(ours, ours), ours)
    assert native.ruling is not None
    objective, strict = native.ruling.measures.get("objective", np.nan), native.ruling.limit
    units = np.outer(ours.data.scale, ours.data.scale)
    precision_reach, covariance_reach = sensitivity(ours.precision * units)

    def against(answer: Any, tol: float) -> tuple[Side, list[Difference]]:
        wi, w = (np.atleast_2d(np.asarray(answer[name], float)) for name in ("wi", "w"))
        model = dataclasses.replace(ours.model, tol=tol)  # type: ignore[call-arg]
        theirs = dataclasses.replace(
            ours, precision=symmetrized(wi), model=model, provenance=call.provenance
        )
        both = tol + strict
        differences = [
            Difference.between("wi", ours.precision * units, wi * units, both * precision_reach),
            Difference.between("w", ours.covariance / units, w / units, both * covariance_reach),
        ]
        if (nobs := call.get("nobs")) is not None:
            # glasso's loglik is -nobs/2 times the penalised objective.
            allowed = both * np.abs(ours.precision * units).sum()
            differences.append(
                Difference.between("loglik", objective, -2 * answer["loglik"] / nobs, allowed)
            )
        return Side(call.provenance, check.judge(theirs, ours), theirs), differences

    def explain() -> Cause | None:
        side, differences = against(tighter(), strict)
        if side.failed or not all(difference.within for difference in differences):
            return None
        return Cause(
            "glasso stopped early", f"rerun with thr={_TIGHT['thr']:g}, it matches and passes."
        )

    stated = max(strict, min(call.get("thr", _LOOSEST_THRESHOLD), _LOOSEST_THRESHOLD))
    return decide(native, *against(result, stated), explain)
