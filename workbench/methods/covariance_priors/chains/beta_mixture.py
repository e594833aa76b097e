"""A chain for the beta mixture, on all pairs or on those that a screen kept.

Sets of variables with no kept pair between them are independent, and are updated apart. A local
variance moves with its entry integrated out, so it can jump between shrinking that entry to nothing
and leaving it alone. Drawn given the entry, it would take thousands of sweeps to cross.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Indices, Mask, Matrix, outer, square_root
from workbench.kernels.columns import attach, free_positions, invert
from workbench.kernels.compiled import kernel
from workbench.kernels.components import bundled_components
from workbench.methods.covariance_priors.chains.covariance_columns import (
    close_column,
    draw_gap,
    draw_together,
    entry_factor,
    fill_loadings,
    set_entry,
)
from workbench.methods.covariance_priors.chains.sparse_covariance import scattered_diagonal
from workbench.methods.covariance_priors.chains.stretching import close_sets, stretch

_BUNDLE = 12
# A local variance has a second mode only if the data put its entry this many standard errors out.
_JUMPS, _FAR_FROM_ZERO = 6, 2.5
# Up to this many variables, it costs little to draw all of a column's entries together.
_MOST_DRAWN_WHOLE = 30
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
    sets: Mask
    variance: Matrix
    covariance: Matrix
    inverse: Matrix


def sweep_cost(kept: Mask) -> float:
    """The most that a sweep takes. Entries that are shrunk to nothing cost far less."""
    sizes = np.array([len(nodes) for nodes in bundled_components(kept, _BUNDLE)], float)
    return float(np.sum(4 * sizes**3) + np.sum(kept.sum(axis=0) ** 3.0) + 1000 * kept.sum())


class BetaMixtureChain:
    """A `kept` entry is N(0, tau^2 phi), with phi / (1 + phi) ~ Beta(a, b); the rest are zero."""

    def __init__(
        self, rng: np.random.Generator, scatter: Matrix, n: float, kept: Mask, prior: Prior
    ) -> None:
        self._rng, self._n, self._prior, self._p = rng, float(n), prior, len(scatter)
        self._blocks, spread = [], 10 ** rng.uniform(-2, 0)
        for nodes in bundled_components(kept, _BUNDLE):
            variances = np.diag(own := scatter[np.ix_(nodes, nodes)]) / n
            local = kept[np.ix_(nodes, nodes)] * outer(variances) * spread
            start = scattered_diagonal(rng, variances)
            self._blocks.append(_Block(nodes, square_root(own), close_sets(own), local, *start))

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        trace[:] = 0.0
        for block in self._blocks:
            # Together, entries this narrow hold less information than their priors.
            narrow = 1 / size if (size := len(block.nodes)) > _MOST_DRAWN_WHOLE else 0.0
            _advance(self._rng, *block, self._n, self._prior, narrow, sums["covariance"], trace)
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
    for _ in range(_JUMPS if pull**2 > _FAR_FROM_ZERO**2 * curvature else 1):
        proposed = at + width * (2 * rng.random() - 1)
        other = _log_density(proposed, curvature, pull, prior)
        if other - height > -rng.standard_exponential():
            at, height = proposed, other
    return prior.tau**2 * math.exp(at)


@kernel
def _advance(
    rng: np.random.Generator,
    nodes: Indices,
    root: Matrix,
    sets: Mask,
    variance: Matrix,
    covariance: Matrix,
    inverse: Matrix,
    n: float,
    prior: Prior,
    narrow: float,
    total: Matrix,
    trace: Matrix,
) -> None:
    """Adds this block's log determinant and squared norm to each row of `trace`.

    Each entry is redrawn with its local variance. Those whose variance times Q_aa is below `narrow`
    hardly depend on the rest. The others are then redrawn together, at the cube of their number.
    """
    p, rate = len(nodes), prior.rate
    form, shift, column = np.empty((p, p)), np.empty(p), np.empty(p)
    free, wide = np.empty(p, np.int64), np.empty(p, np.int64)
    loadings = np.empty((p, root.shape[1]))
    for sweep in range(len(trace)):
        stretch(rng, covariance, inverse, root, n, rate, variance, sets)
        fill_loadings(inverse, root, loadings)
        for j in range(p):
            size, count, entries = free_positions(variance, j, free), 0, covariance[j]
            gap = draw_gap(rng, covariance, inverse, root, loadings, n, rate, j, column)
            for a in free[:size]:
                curvature, pull = entry_factor(entries, inverse, loadings, j, a, gap, rate)
                local = _draw_variance(rng, variance[j, a], curvature, pull, prior)
                variance[j, a] = variance[a, j] = local
                spread = 1 / (curvature + 1 / local)
                drawn = pull * spread + rng.standard_normal() * math.sqrt(spread)
                set_entry(entries, loadings, j, a, drawn)
                if curvature * local >= narrow:
                    wide[count], count = a, count + 1
            draw_together(
                rng,
                entries,
                inverse,
                loadings,
                variance[j],
                j,
                gap,
                rate,
                wide[:count],
                form,
                shift,
            )
            for s in range(size):
                shift[s] = entries[free[s]]
            attach(covariance, inverse, j, free, shift, size, gap, column)
            close_column(covariance, root, loadings, j, gap, column)
        trace[sweep, 0] += invert(covariance, inverse, form)
        for a in range(p):
            for b in range(p):
                if covariance[a, b] != 0:
                    total[nodes[a], nodes[b]] += covariance[a, b]
                    trace[sweep, 1] += covariance[a, b] ** 2
