"""`glasso` and `glassopath`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.checking.check import check_of
from workbench.checking.comparison import Cause, Comparison
from workbench.checking.difference import Difference
from workbench.errors import UnsupportedError
from workbench.replay.reading import (
    STATED_ACCURACY,
    Reading,
    as_matrix,
    by_definition,
    conclude,
    exactly,
    noted,
    read_precision,
    read_regressions,
)
from workbench.replay.saved_call import SavedCall
from workbench.replay.translation import Equivalent, translates

TIGHT = {"thr": 1e-11, "maxit": 10_000}
# On very unequal variances glasso never meets the tightest, so the looser ones go first.
_THRESHOLDS = (1e-7, 1e-9, TIGHT["thr"])
_SOLVER_SETTINGS = ("thr", "maxit", "approx", "penalize.diagonal", "w.init", "wi.init", "trace")


@translates("glasso::glasso")
def glasso(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only("s", "rho", "nobs", "zero", "start", *_SOLVER_SETTINGS)
    arrays: dict[str, Array] = {"S": as_matrix(call.get("s"))}
    rho = np.asarray(call.get("rho"), float)
    settings = [repr(rho.item()) if rho.size == 1 else "rho"]
    if rho.size > 1:
        arrays["rho"] = rho
        settings = ["rho" if rho.ndim == 2 else "np.sqrt(np.outer(rho, rho))"]
    if call.get("zero") is not None:
        arrays["zeros"] = np.asarray(call.get("zero"), int).reshape(-1, 2) - 1
        settings.append("zeros=zeros.tolist()")
    if call.get("approx") and len(arrays) > 1:
        raise UnsupportedError("neighbourhood selection takes one penalty, and no forced zeros")
    fit = python.run(f"fit = {_model(call, *settings)}.fit(wb.Covariance(S))", **arrays)
    comparison = _judged(call, [fit], lambda answer, _: answer, start="cold")
    meaningless = call.get("approx") and call.get("nobs") is not None
    note = "With approx=TRUE, loglik takes the coefficients for a precision; it is not compared."
    return noted(comparison, note if meaningless else "")


@translates("glasso::glassopath")
def glassopath(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only("s", "rholist", *_SOLVER_SETTINGS)
    cov = as_matrix(call.get("s"))
    largest = np.abs(cov).max()
    default = np.linspace(largest / 10, largest, 10)
    penalties = np.sort(np.asarray(call.get("rholist", default), float).ravel())
    code = f"path = {_model(call)}.path(wb.Covariance(S), penalties)"
    path = python.run(code, S=cov, penalties=penalties)
    if not (grid := exactly("rholist", penalties, call.result["rholist"])).within:
        return by_definition(call, grid)

    def step(answer: Any, index: int) -> dict[str, Array]:
        return {
            name: np.reshape(answer[name], (*cov.shape, -1))[..., index] for name in ("w", "wi")
        }

    return _judged(call, path.fits, step)


def held_to(call: SavedCall, fit: Any) -> float:
    """A `thr` looser than the default is no licence to agree: such a call has to be explained."""
    return float(max(fit.model.tol, min(call.get("thr", STATED_ACCURACY), STATED_ACCURACY)))


def _model(call: SavedCall, *settings: str) -> str:
    if call.get("approx"):
        return f"wb.NeighborhoodSelection({', '.join([*settings, 'standardize=False'])})"
    diagonal = f"penalize_diagonal={bool(call.get('penalize.diagonal', True))}"
    return f"wb.GraphicalLasso({', '.join([*settings, diagonal, 'standardize=False'])})"


def _judged(
    call: SavedCall, fits: Sequence[Any], step: Callable[[Any, int], Any], **afresh: str
) -> Comparison:
    read = _read_approximation if call.get("approx") else _read_exact

    def readings(answer: Any, tol: float) -> list[Reading]:
        return [read(call, fit, step(answer, index), tol) for index, fit in enumerate(fits)]

    def explain() -> Cause | None:
        for thr in _THRESHOLDS:
            tighter = readings(call.repeated(**TIGHT | {"thr": thr}, **afresh), fits[0].model.tol)
            rerun = f"rerun with thr={thr:g}"
            apart = [pair for pair in zip(fits, tighter, strict=True) if not pair[1].matches]
            if not apart:
                return Cause("glasso stopped early", f"{rerun}, it matches and passes.")
        if call.get("approx") and all(
            check_of(fit.model).equivalent(fit, reading.fit)  # type: ignore[attr-defined]
            for fit, reading in apart
        ):
            return Cause("the optimum is not unique", f"{rerun}, it has the same fitted values.")
        return None

    return conclude(call, fits, readings(call.result, held_to(call, fits[0])), explain)


def _read_exact(call: SavedCall, ours: Any, answer: Any, tol: float) -> Reading:
    reading = read_precision(call, ours, tol, ("wi", answer["wi"]), ("w", answer["w"]))
    if (nobs := call.get("nobs")) is None:
        return reading
    # glasso's loglik is -nobs/2 times the penalised objective.
    ruling = check_of(ours.model).judge(ours, ours)
    assert ruling is not None
    standardized = ours.precision * np.outer(ours.data.scale, ours.data.scale)
    allowed = (tol + ours.model.tol) * np.abs(standardized).sum()
    objective = ruling.measures.get("objective", np.nan)
    return reading.plus(
        Difference.between("loglik", objective, -2 * answer["loglik"] / nobs, allowed)
    )


def _read_approximation(call: SavedCall, ours: Any, answer: Any, tol: float) -> Reading:
    """Column j of `wi` holds variable j's coefficients, and `w` is zero."""
    scale = ours.data.scale
    coefficients = as_matrix(answer["wi"]).T * scale / scale[:, None]
    zero = exactly("w", np.zeros(coefficients.shape), as_matrix(answer["w"]))
    return read_regressions(call, ours, tol, coefficients).plus(zero)
