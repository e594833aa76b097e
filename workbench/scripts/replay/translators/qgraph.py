"""`qgraph::EBICglasso`."""

import math
from typing import Any

import numpy as np

from workbench.arrays import Matrix, Vector, outer, to_correlation
from workbench.checking.causes import TIE, Cause, stopped_early
from workbench.checking.comparison import Comparison
from workbench.checking.curves import curve_differences
from workbench.checking.difference import Difference
from workbench.checking.rounding import entry_tolerances
from workbench.core.result import NATIVE
from workbench.core.tuned_fit import Tuning
from workbench.data.covariance import Covariance
from workbench.errors import UnsupportedError
from workbench.methods.known_graph.model import KnownGraph
from workbench.referee.glasso import sensitivity
from workbench.scripts.replay.assessment import (
    R_DEFAULT_ACCURACY,
    ROUNDING,
    Assessment,
    as_matrix,
    assess_precision,
    conclude,
)
from workbench.scripts.replay.saved_call import SavedCall
from workbench.scripts.replay.translation import Equivalent, translates
from workbench.scripts.replay.translators.glasso import held_to, settings_for


@translates("qgraph::EBICglasso")
def ebic_glasso(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only(
        "S", "n", "gamma", "penalize.diagonal", "nlambda", "lambda.min.ratio", "returnAllResults",
        "checkPD", "countDiagonal", "refit", "threshold", "verbose", "thr", "maxit",
    )  # fmt: skip
    if call.get("threshold"):
        raise UnsupportedError("the native EBIC does not threshold the fits that it scores")
    cor, n = Covariance(as_matrix(call.get("S"))).correlation, call.get("n")
    if n != int(n):
        raise UnsupportedError("the native EBIC takes a whole number of observations")
    shares = call.get("lambda.min.ratio", 0.01) ** np.linspace(0, 1, int(call.get("nlambda", 100)))
    # Rounding must not decide whether the first edge has entered at the top of the grid.
    grid = np.abs(cor - np.eye(len(cor))).max() * shares * (1 + ROUNDING)
    diagonal = bool(call.get("penalize.diagonal"))
    code = f"""
        rule = wb.EBIC({float(call.get("gamma", 0.5))!r}, grid=penalties)
        data = wb.Covariance(R, n={int(n)})
        fit = wb.GraphicalLasso(rule, penalize_diagonal={diagonal}).fit(data)"""
    ours = python.run(code, R=cor, penalties=grid)
    if call.get("refit"):
        python.run("refit = wb.KnownGraph(fit).fit(data)")
    tol = held_to(call, ours)

    def explain() -> Cause | None:
        everything = call.repeated(returnAllResults=True)
        if _read(call, ours, everything, tol, its_own_choice=True).matches:
            chosen = _tuning(call, ours, everything).penalty
            return TIE.confirmed(
                f"the curves match within tolerance, and so do the fits at its {chosen:.4g}.",
            )

        def matches_at(tighter: float) -> bool:
            rerun = call.repeated(returnAllResults=True, **settings_for(tighter))
            return _read(call, ours, rerun, ours.model.tol).matches

        return stopped_early("glasso", R_DEFAULT_ACCURACY, matches_at)

    return conclude(call, [ours], [_read(call, ours, call.result, tol)], explain)


def _read(
    call: SavedCall, ours: Any, answer: Any, tol: float, *, its_own_choice: bool = False
) -> Assessment:
    whole = isinstance(answer, dict)
    penalty = _tuning(call, ours, answer).penalty if its_own_choice else ours.penalty
    fit = ours.model.at(penalty).fit(ours.data)
    precision = (KnownGraph(fit).fit(fit.data) if call.get("refit") else fit).precision
    movement = entry_tolerances(precision, sensitivity(precision)[0], (tol + fit.model.tol) / 2)
    # A partial correlation moves with its entry and with two diagonal ones.
    network, relative = (
        np.eye(len(precision)) - to_correlation(precision),
        _relative(movement, precision),
    )
    given = as_matrix(answer["optnet"] if whole else answer)
    # An edge that only R has must be one that the native fit is on the point of taking in.
    pull = np.abs(fit.covariance - fit.data.correlation)
    extra = (given != 0) & ~fit.adjacency & ~np.eye(len(given), dtype=bool)
    short_of_entering = np.where(extra, np.maximum(penalty - pull, 0.0), 0.0)
    allowed = entry_tolerances(fit.covariance, sensitivity(fit.precision)[1], tol)
    found = [
        Difference.between("network", network, given, relative),
        Difference.between("edges", short_of_entering, 0 * given, allowed),
    ]
    if not whole:
        return Assessment(found)
    found.append(Difference.between("optwi", precision, as_matrix(answer["optwi"]), movement))
    theirs = _tuning(call, ours, answer)
    search = ours.model.search(ours.data, NATIVE, 0)
    found += curve_differences(search, ours.tuning, theirs, 4 * tol)
    path = ours.model.path(ours.data, ours.tuning.penalties[::-1])
    for at, step in enumerate(path):
        matrices = {name: answer["results"][name][..., at] for name in ("wi", "w")}
        found += assess_precision(call, step, tol, **matrices).differences
    return Assessment(found)


def _relative(movement: Matrix, precision: Matrix) -> Matrix:
    scale: Vector = np.sqrt(precision.diagonal())
    own = movement.diagonal() / precision.diagonal()
    moved = movement + np.abs(precision) * np.add.outer(own, own) / 2
    return np.asarray(moved / outer(scale))


def _tuning(call: SavedCall, ours: Any, answer: Any) -> Tuning:
    """qgraph runs from small penalties to large ones."""
    p, gamma = ours.data.p, ours.model.tuning_rule.gamma
    price = math.log(ours.data.n) + 4 * gamma * math.log(p)
    scores = np.ravel(answer["ebic"])
    values = scores[::-1] - price * p * bool(call.get("countDiagonal"))
    edges = np.count_nonzero(answer["results"]["wi"][np.tril_indices(p, -1)], axis=0)[::-1]
    return Tuning(
        criterion=ours.tuning.criterion,
        penalties=np.ravel(answer["lambda"])[::-1],
        values=values,
        chosen=len(scores) - 1 - int(scores.argmin()),
        deviance=values - price * edges,
        parameters=edges,
    )
