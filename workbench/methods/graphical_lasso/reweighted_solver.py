"""Minimise tr(R K) - log det K + sum P(|K_ij|) by a sequence of weighted graphical lassos.

Each step replaces P by its tangent at the current entries (Zou and Li 2008). The tangent lies above
a concave P, so the objective never rises.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from workbench.arrays import Matrix
from workbench.errors import ConvergenceError
from workbench.methods.graphical_lasso.solver import Solution, graphical_lasso
from workbench.methods.graphical_lasso.tracking import MOST_TRACKED, Optimum, polished
from workbench.runtime.threads import checkpoint

# A concave penalty flattens the objective, so the same residual leaves K further from its limit.
_SETTLED = 0.1
# The early steps decide which stationary point is reached, so they are taken almost exactly. In a
# large problem, those below this many times tol only creep towards it, and are given momentum.
_CREEPING = 1000
_EXACTLY, _ROUGHLY = 2e-3, 0.1


def reweighted_lasso(
    correlation: Matrix,
    slopes: Callable[[Matrix], Matrix],
    start: Solution,
    tol: float,
    max_iter: int,
) -> Optimum:
    """`slopes` maps a precision on the correlation scale to the weights P'(|K_ij|)."""
    solution, precision = start, start.precision()
    weights, change, residual, run = slopes(precision), 0.01, np.inf, 0
    creeping = min(_CREEPING * tol, 1e-3) if len(correlation) > MOST_TRACKED else 0.0
    for step in range(1, max_iter + 1):
        accuracy = max(_SETTLED * tol, change * (_EXACTLY if change > creeping else _ROUGHLY))
        earlier, found = precision, None
        if len(correlation) <= MOST_TRACKED:
            checkpoint()
            found = polished(correlation, weights, precision, accuracy, max_iter)
        if found is not None:
            precision, _, residual = found
        else:
            warm = dataclasses.replace(solution, slow=True)
            solution = graphical_lasso(correlation, weights, tol=accuracy, start=warm)
            precision, residual = solution.precision(), solution.residual
        used, weights = weights, slopes(precision)
        moved = weights != used
        pull = weights[moved] - used[moved]
        change = float(np.abs(pull).max(initial=0.0))
        if max(change, residual) <= _SETTLED * tol:
            return Optimum(precision, step, residual + change)
        # Nesterov's momentum, which starts afresh whenever the weights pull against it.
        onward = pull @ (np.abs(precision[moved]) - np.abs(earlier[moved])) < 0
        run = run + 1 if onward and 0 < change < creeping else 0
        if run > 1:
            weights = slopes(precision + (run - 1) / (run + 2) * (precision - earlier))
        residual += change
    raise ConvergenceError(
        f"the reweighted graphical lasso stopped at a residual of {residual:.1e} after "
        f"{max_iter:,} steps, short of tol={tol:g}; raise the penalty, tol or max_iter"
    )
