"""A small graphical lasso's network alone, for the thousands of refits of a resampling method.

On a dozen variables, the curve, the provenance and the graph of a full fit cost several times as
much as the solver, and hold the GIL meanwhile. The numbers here are those of the full fit.
Samples come in batches, so that one thread can follow a batch's paths without the GIL while another
runs Python.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Sequence
from typing import TypeGuard, cast

import numpy as np

from workbench.arrays import Array, Indices, Mask, Matrix, Vector, outer, read_only
from workbench.core.estimator import Estimator, Fit
from workbench.core.result import NATIVE
from workbench.core.tuning.chance import Chance
from workbench.core.tuning.information import BIC, EBIC
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.errors import ConvergenceError, InputError
from workbench.kernels.compiled import kernel
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.graphical_lasso.tracking import (
    EDGES,
    LOSS,
    MOST_FROM_COLD,
    Optimum,
    track_optima,
)
from workbench.methods.penalized.rules import Automatic, ChanceLevel
from workbench.runtime.threads import checkpoint

# NumPy gives up the GIL in each small step, and two threads that pass it to and fro are slower than
# one. So on samples of up to this many cells, they take turns for a whole batch's steps.
_TURN, _MOST_CELLS_IN_TURNS = threading.Lock(), 10_000


def may_be_bare(model: Estimator[Fit], p: int) -> TypeGuard[GraphicalLasso]:
    """Whether `bare_networks` knows this question, at this number of variables."""
    if type(model) is not GraphicalLasso or model.cutoff or not 2 <= p <= MOST_FROM_COLD:
        return False
    known = type(model.penalty) in (float, Automatic, ChanceLevel, EBIC, BIC)
    return known and not getattr(model.penalty, "threshold", False)


def bare_networks(model: GraphicalLasso, samples: Sequence[Data]) -> list[Matrix | None]:
    """The partial correlations of each `model.fit(sample)` above the diagonal, and zeros elsewhere.

    None means that a sample needs the full fit, if only to say why it is refused.
    """
    small = all(_is_small(sample) for sample in samples)
    turn = _TURN if small else threading.Lock()
    choices: dict[int, float] = {}

    def by_ebic(at: int) -> float:
        # The default rule does not always ask, but where it asks once it mostly does again.
        if at not in choices:
            problem = _ebic_problem(model, samples[at:])
            turn.release()
            try:
                chosen = _ebic_choices(*problem, 0.9 * model.tol, model.max_iter)
            finally:
                turn.acquire()
            choices.update(enumerate(chosen.tolist(), at))
        if not choices[at] > 0:
            raise ConvergenceError("Newton's method did not follow the whole path")
        return choices[at]

    networks: list[Matrix | None] = [None] * len(samples)
    with turn:
        for at, sample in enumerate(samples):
            checkpoint()
            with contextlib.suppress(InputError, ConvergenceError):
                networks[at] = _network(model, sample, functools.partial(by_ebic, at))
    return networks


def _is_small(data: Data) -> bool:
    """Other correlations than Pearson's take long, and do so without the GIL."""
    plain = isinstance(data, Observations) and data.has_plain_rows
    return plain and (data.n or 0) * data.p <= _MOST_CELLS_IN_TURNS


def _network(model: GraphicalLasso, data: Data, by_ebic: Callable[[], float]) -> Matrix | None:
    solved = functools.cache(lambda penalty: model.by_newton(data, penalty))
    penalty = _penalty(model, data, by_ebic, solved)
    if not penalty or (optimum := solved(penalty)) is None:
        return None
    precision = optimum.precision
    partial = 0.0 - precision * outer(1 / np.sqrt(precision.diagonal()))
    return np.where(_above_diagonal(data.p), partial, 0.0)


def _penalty(
    model: GraphicalLasso,
    data: Data,
    by_ebic: Callable[[], float],
    solved: Callable[[float], Optimum | None],
) -> float:
    """The number that the model's rule chooses."""

    def edges_at(penalty: float) -> int:
        if (optimum := solved(penalty)) is None:
            return model.at(penalty).fit(data).edge_count
        return int(np.count_nonzero(optimum.precision) - data.p) // 2

    rule = model.penalty
    if type(rule) is Automatic:
        if not rule.reason_to_give_way(model, data, by_ebic, edges_at):
            return by_ebic()
        rule = ChanceLevel()
    if type(rule) is ChanceLevel:
        return Chance.of(data, model.penalty_scale(data), rule.false_edges).level()
    return by_ebic() if isinstance(rule, EBIC) else cast(float, rule)


def _ebic_problem(
    model: GraphicalLasso, samples: Sequence[Data]
) -> tuple[Array, Array, Matrix, Indices, Vector, Vector]:
    """The arguments of `_ebic_choices`. Each longer grid starts with the one before it."""
    rule = cast(EBIC, model.penalty)
    searches = [model.search(sample, NATIVE, 0) for sample in samples]
    grids = [rule.grids_for(search) for search in searches]
    penalties = np.zeros((len(samples), max(len(own[-1]) for own in grids)))
    ends = np.zeros((len(samples), max(map(len, grids))), np.int64)
    for at, own in enumerate(grids):
        penalties[at, : len(own[-1])], ends[at, : len(own)] = own[-1], [len(grid) for grid in own]
    return (
        read_only(np.array([sample.correlation for sample in samples])),
        read_only(np.array([model.limits(sample, 1.0) for sample in samples])),
        penalties,
        ends,
        np.array([sample.require_n(rule.criterion) for sample in samples], float),
        np.array([rule.price(search) for search in searches]),
    )


@kernel
def _ebic_choices(
    correlations: Array,
    weights: Array,
    penalties: Matrix,
    ends: Indices,
    sizes: Vector,
    prices: Vector,
    tol: float,
    max_steps: int,
) -> Vector:
    """Each sample's penalty, or NaN. `ends` holds the lengths of its grids, padded with zeros."""
    (count, length), p = penalties.shape, correlations.shape[1]
    precisions, outcomes, chosen = np.empty((length, p, p)), np.empty((length, 4)), np.empty(count)
    for at in range(count):
        for i in range(p):
            for j in range(p):
                precisions[0, i, j] = i == j
        done, best, least = 0, 0, np.inf
        for end in ends[at]:
            if end <= done:
                break
            problem = correlations[at], weights[at], penalties[at, :end], precisions, outcomes
            if penalties[at, end - 1] == 0 or track_optima(*problem, done, tol, max_steps) < end:
                best = -1
                break
            for k in range(done, end):
                value = sizes[at] * outcomes[k, LOSS] + prices[at] * outcomes[k, EDGES]
                if value < least:
                    best, least = k, value
            done = end
            if best < end - 1 or 2 * outcomes[end - 1, EDGES] == p * (p - 1):
                break
        chosen[at] = penalties[at, best] if best >= 0 else np.nan
    return chosen


@functools.cache
def _above_diagonal(p: int) -> Mask:
    return np.triu(np.ones((p, p), bool), 1)
