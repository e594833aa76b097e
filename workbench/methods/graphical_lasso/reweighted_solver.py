"""Minimise tr(R K) - log det K + sum P(|K_ij|) by a sequence of weighted graphical lassos.

Each step replaces P by its tangent at the current entries (Zou and Li 2008). The tangent lies above
a concave P, so the objective never rises.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from workbench.arrays import Matrix
from workbench.errors import ConvergenceError
from workbench.methods.graphical_lasso.solver import Solution, graphical_lasso

# A concave penalty flattens the objective, so the same residual leaves K further from its limit.
_SETTLED = 0.1


class Stationary(NamedTuple):
    precision: Matrix
    steps: int
    residual: float


def reweighted_lasso(
    correlation: Matrix,
    slopes: Callable[[Matrix], Matrix],
    start: Solution,
    tol: float,
    max_iter: int,
) -> Stationary:
    """`slopes` maps a precision on the correlation scale to the weights P'(|K_ij|)."""
    solution, weights, residual = start, slopes(start.precision()), np.inf
    for step in range(1, max_iter + 1):
        solution = graphical_lasso(correlation, weights, tol=_SETTLED * tol, start=solution)
        precision = solution.precision()
        used, weights = weights, slopes(precision)
        moved = weights != used
        change = float(np.abs(weights[moved] - used[moved]).max(initial=0.0))
        residual = solution.residual + change
        if change <= _SETTLED * tol:
            return Stationary(precision, step, residual)
    raise ConvergenceError(
        f"the reweighted graphical lasso stopped at a residual of {residual:.1e} after "
        f"{max_iter:,} steps, short of tol={tol:g}; raise the penalty, tol or max_iter"
    )
