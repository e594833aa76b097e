"""A chain for the beta mixture on the pairs that a screen kept.

Sets of variables with no kept pair between them are independent, and are updated apart. A local
variance moves with its entry integrated out, so it can jump between shrinking that entry to nothing
and leaving it alone. Drawn given the entry, it would take thousands of sweeps to cross.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Indices, Mask, Matrix, Vector, outer, square_root
from workbench.kernels.columns import attach, draw_normal, free_positions, invert
from workbench.kernels.compiled import kernel
from workbench.kernels.components import bundled_components
from workbench.methods.covariance_priors.chains.covariance_columns import (
    close_column,
    fill_loadings,
    open_column,
)
from workbench.methods.covariance_priors.chains.sparse_covariance import scattered_diagonal

_BUNDLE = 12
_JUMPS = 4
# Keeps a local variance and its reciprocal within the range of doubles.
_WIDEST_LOG = 230.0


class Prior(NamedTuple):
    a: float
    b: float
    tau: float
    rate: float


class _Block(NamedTuple):
    nodes: Indices
    root: Matrix
    variance: Matrix
    covariance: Matrix
    inverse: Matrix


def independent_sets(kept: Mask) -> list[Indices]:
    return bundled_components(kept, _BUNDLE)


class ScreenedMixtureChain:
    def __init__(
        self, rng: np.random.Generator, scatter: Matrix, n: float, kept: Mask, prior: Prior
    ) -> None:
        self._rng, self._n, self._prior, self._p = rng, float(n), prior, len(scatter)
        self._blocks, spread = [], 10 ** rng.uniform(-2, 0)
        for nodes in independent_sets(kept):
            variances = np.diag(own := scatter[np.ix_(nodes, nodes)]) / n
            local = kept[np.ix_(nodes, nodes)] * outer(variances) * spread
            start = scattered_diagonal(rng, variances)
            self._blocks.append(_Block(nodes, square_root(own), local, *start))

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        trace[:] = 0.0
        for block in self._blocks:
            _advance(self._rng, *block, self._n, self._prior, sums["covariance"], trace)
        trace[:, 1] = np.log(trace[:, 1])

    def current(self) -> Mapping[str, Array]:
        covariance = np.zeros((self._p, self._p))
        for block in self._blocks:
            covariance[np.ix_(block.nodes, block.nodes)] = block.covariance
        return {"covariance": covariance}


@kernel
def _log_density(log_odds: float, curvature: float, pull: float, prior: Prior) -> float:
    """Of log(rho / (1 - rho)), when the entry's other factors are exp(pull x - curvature x²/2)."""
    if abs(log_odds) > _WIDEST_LOG:
        return -math.inf
    odds = math.exp(log_odds)
    variance = prior.tau**2 * odds
    widening = 1 + curvature * variance
    evidence = (pull**2 * variance / widening - math.log(widening)) / 2
    return prior.a * log_odds - (prior.a + prior.b) * math.log1p(odds) + evidence


@kernel
def _draw_variance(
    rng: np.random.Generator, variance: float, curvature: float, pull: float, prior: Prior
) -> float:
    """Metropolis steps as wide as the way from the prior's scale to the likelihood's."""
    at, width = math.log(variance / prior.tau**2), 3 + abs(math.log(curvature * prior.tau**2))
    height = _log_density(at, curvature, pull, prior)
    for _ in range(_JUMPS):
        proposed = at + width * (2 * rng.random() - 1)
        other = _log_density(proposed, curvature, pull, prior)
        if other - height > -rng.standard_exponential():
            at, height = proposed, other
    return prior.tau**2 * math.exp(at)


@kernel
def _draw_local_variances(
    rng: np.random.Generator,
    variance: Matrix,
    entries: Vector,
    j: int,
    free: Indices,
    form: Matrix,
    shift: Vector,
    prior: Prior,
) -> None:
    """Each is redrawn together with its entry of column j, given the column's other `entries`."""
    for s in range(len(free)):
        pull = shift[s]
        for t in range(len(free)):
            if t != s:
                pull -= form[max(s, t), min(s, t)] * entries[t]
        drawn = _draw_variance(rng, variance[j, free[s]], form[s, s], pull, prior)
        variance[j, free[s]] = variance[free[s], j] = drawn
        form[s, s] += 1 / drawn
        entries[s] = pull / form[s, s] + rng.standard_normal() / math.sqrt(form[s, s])


@kernel
def _advance(
    rng: np.random.Generator,
    nodes: Indices,
    root: Matrix,
    variance: Matrix,
    covariance: Matrix,
    inverse: Matrix,
    n: float,
    prior: Prior,
    total: Matrix,
    trace: Matrix,
) -> None:
    """Adds this block's log determinant and squared norm to each row of `trace`."""
    p = len(nodes)
    form, shift, column = np.empty((p, p)), np.empty(p), np.empty(p)
    free, loadings = np.empty(p, np.int64), np.empty((p, root.shape[1]))
    for sweep in range(len(trace)):
        fill_loadings(inverse, root, loadings)
        for j in range(p):
            size = free_positions(variance, j, free)
            gap = open_column(
                rng, covariance, inverse, root, loadings, n, prior.rate, j, free, size, form, shift,
                column,
            )  # fmt: skip
            for s in range(size):
                column[s] = covariance[j, free[s]]
            _draw_local_variances(rng, variance, column, j, free[:size], form, shift, prior)
            draw_normal(rng, form, shift, size)
            attach(covariance, inverse, j, free, shift, size, gap, column)
            close_column(covariance, root, loadings, j, gap, column)
        trace[sweep, 0] += invert(covariance, inverse, form)
        for a in range(p):
            for b in range(p):
                if covariance[a, b] != 0:
                    total[nodes[a], nodes[b]] += covariance[a, b]
                    trace[sweep, 1] += covariance[a, b] ** 2
