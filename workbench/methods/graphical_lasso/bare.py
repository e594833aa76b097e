"""A small graphical lasso's network alone, for the thousands of refits of a resampling method.

On a dozen variables, the curve, the provenance and the graph of a full fit cost several times as
much as the solver, and hold the GIL meanwhile. The numbers here are those of the full fit.
"""

import functools
import math
from collections.abc import Callable
from typing import TypeGuard, cast

import numpy as np

from workbench.arrays import Mask, Matrix, outer
from workbench.core.estimator import Estimator, Fit
from workbench.core.result import NATIVE
from workbench.core.tuning.chance import Chance
from workbench.core.tuning.information import BIC, EBIC
from workbench.data.base import Data
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.graphical_lasso.tracking import EDGES, LOSS, MOST_FROM_COLD, polished
from workbench.methods.penalized.rules import Automatic, ChanceLevel


def may_be_bare(model: Estimator[Fit], p: int) -> TypeGuard[GraphicalLasso]:
    """Whether `bare_network` knows this question, at this number of variables."""
    if type(model) is not GraphicalLasso or model.cutoff or not 2 <= p <= MOST_FROM_COLD:
        return False
    known = type(model.penalty) in (float, Automatic, ChanceLevel, EBIC, BIC)
    return known and not getattr(model.penalty, "threshold", False)


def bare_network(model: Estimator[Fit], data: Data) -> Matrix | None:
    """The partial correlations of `model.fit(data)` above the diagonal, with zeros elsewhere.

    None means that this question needs the full fit.
    """
    if not may_be_bare(model, data.p):
        return None
    solved = functools.cache(functools.partial(_solved, model, data))
    if not (penalty := _penalty(model, data, solved)) or (precision := solved(penalty)) is None:
        return None
    partial = 0.0 - precision * outer(1 / np.sqrt(precision.diagonal()))
    return np.where(_above_diagonal(data.p), partial, 0.0)


def _solved(model: GraphicalLasso, data: Data, penalty: float) -> Matrix | None:
    limits = model.weights(data, penalty) / (1.0 if model.standardize else data.units)
    found = polished(data.correlation, limits, None, 0.9 * model.tol, model.max_iter)
    return None if found is None else found.precision


def _penalty(model: GraphicalLasso, data: Data, solved: Callable[[float], Matrix | None]) -> float:
    """The number that the model's rule chooses."""

    def edges_at(penalty: float) -> int:
        if (precision := solved(penalty)) is None:
            return model.at(penalty).fit(data).edge_count
        return int(np.count_nonzero(precision) - data.p) // 2

    rule = model.penalty
    if type(rule) is Automatic:
        by_ebic = functools.cache(functools.partial(_by_ebic, model, rule, data))
        if not rule.reason_to_give_way(model, data, by_ebic, edges_at):
            return by_ebic()
        rule = ChanceLevel()
    if type(rule) is ChanceLevel:
        return Chance.of(data, model.penalty_scale(data), rule.false_edges).level()
    return _by_ebic(model, rule, data) if isinstance(rule, EBIC) else cast(float, rule)


def _by_ebic(model: GraphicalLasso, rule: EBIC, data: Data) -> float:
    """Each longer grid starts with the one before it, so one path serves for all."""
    n, search = data.require_n(rule.criterion), model.search(data, NATIVE, 0)
    grids, price = rule.grids_for(search), rule.price(search)
    stretches, outcomes = model.tracked_along(data, grids[-1]), np.empty((0, 4))
    for grid in grids:
        while len(outcomes) < len(grid):
            outcomes = np.concatenate([outcomes, next(stretches)[1]])
        losses, edges = outcomes[: len(grid), LOSS], outcomes[: len(grid), EDGES]
        chosen = rule.position(n * losses + price * edges)
        if chosen < len(grid) - 1 or edges[-1] == math.comb(data.p, 2):
            break
    return float(grid[chosen])


@functools.cache
def _above_diagonal(p: int) -> Mask:
    return np.triu(np.ones((p, p), bool), 1)
