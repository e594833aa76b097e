"""Spike-and-slab sampling of a covariance or a precision matrix.

Indicators are drawn with their column integrated out. That is the only way past a point-mass spike,
and under a narrow normal one it spares the wait for an entry to wander into the spike.

Let Q and h be the column's normal form without prior factors, and V its prior variances. With
P = (Q^-1 + V)^-1 and r = P Q^-1 h, adding d to V_ii multiplies the integral by
(1 + d P_ii)^(-1/2) exp(d r_i^2 / (2 + 2 d P_ii)), and changes P and r by rank one.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Indices, Mask, Matrix, Vector, square_root
from workbench.kernels.columns import attach, detach, draw_normal, invert
from workbench.kernels.compiled import kernel
from workbench.methods.covariance_priors.chains.covariance_columns import (
    close_column,
    fill_loadings,
    open_column,
)
from workbench.methods.covariance_priors.chains.narrow_spike import advance_narrow
from workbench.methods.covariance_priors.chains.sparse_covariance import record, scattered_diagonal
from workbench.methods.covariance_priors.chains.stretching import close_sets, stretch

# 1 + d P_ii is positive, but where the data pin an entry down it is lost in rounding.
_SMALLEST_GAIN = 1e-15
# A larger precision goes to `narrow_spike` if the data have under this share of the spike's
# information about an entry.
_MOST_DRAWN_WHOLE, _NARROW = 12, 0.5


class SpikeSlabPrior(NamedTuple):
    """`spike` and `slab` are standard deviations; diagonal entries have rate `rate` / 2."""

    spike: float
    slab: float
    edge_prior: float
    rate: float


class SpikeSlabChain:
    def __init__(
        self,
        rng: np.random.Generator,
        scatter: Matrix,
        n: float,
        prior: SpikeSlabPrior,
        *,
        on_covariance: bool,
    ) -> None:
        self._rng, self._on_covariance = rng, on_covariance
        moments = square_root(scatter) if on_covariance else np.array(scatter)
        self._fixed = on_covariance, moments, float(n), *prior
        self._sets, variances = close_sets(scatter), np.diag(scatter) / n
        information = prior.spike**2 * variances.max() * (n * variances.max() + prior.rate)
        self._narrow = (
            not on_covariance and len(scatter) > _MOST_DRAWN_WHOLE and information < _NARROW
        )
        diagonal = variances if on_covariance else 1 / (variances + prior.rate / n)
        self._matrix, self._inverse = scattered_diagonal(rng, diagonal)
        upper = np.triu(rng.random(scatter.shape) < 2 * prior.edge_prior * rng.random(), 1)
        self._included = (upper | upper.T).astype(float)

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        total = sums["covariance" if self._on_covariance else "precision"]
        state = self._matrix, self._inverse, self._included
        if self._narrow:
            narrow = *state, *self._fixed[1:]
            advance_narrow(self._rng, *narrow, total, sums["edge_probability"], trace)
        else:
            whole = *state, *self._fixed, self._sets
            _advance(self._rng, *whole, total, sums["edge_probability"], trace)

    def current(self) -> Mapping[str, Array]:
        adjacency = self._included > 0
        if self._on_covariance:
            return {"covariance": self._matrix, "adjacency": adjacency}
        return {"precision": self._matrix, "covariance": self._inverse, "adjacency": adjacency}


@kernel
def _add_variance(reduced: Matrix, residual: Vector, size: int, i: int, change: float) -> None:
    gain = max(1 + change * reduced[i, i], _SMALLEST_GAIN)
    for s in range(size):
        if s != i:
            factor = change * reduced[i, s] / gain
            residual[s] -= factor * residual[i]
            for t in range(size):
                reduced[s, t] -= factor * reduced[i, t]
    # Dividing, in place of the same subtraction, keeps this row's digits.
    residual[i] /= gain
    for t in range(size):
        reduced[t, i] = reduced[i, t] = reduced[i, t] / gain


@kernel
def _draw_indicators(
    rng: np.random.Generator,
    form: Matrix,
    shift: Vector,
    others: Indices,
    j: int,
    spike: float,
    slab: float,
    edge_prior: float,
    included: Matrix,
    probability: Matrix,
) -> None:
    """Redraw column j of `included`. An edge is in two columns, so each adds half its chance."""
    size = len(included) - 1
    reduced, residual = np.empty((size, size)), np.empty(size)
    for s in range(size):
        residual[s] = shift[s]
        for t in range(s + 1):
            reduced[s, t] = reduced[t, s] = form[s, t]
    for s in range(size):
        if included[j, others[s]] or spike > 0:
            _add_variance(
                reduced, residual, size, s, (slab if included[j, others[s]] else spike) ** 2
            )
    prior_odds = math.log(edge_prior / (1 - edge_prior))
    for s in range(size):
        at = others[s]
        direction = 1 - 2 * included[j, at]
        change = direction * (slab**2 - spike**2)
        gain = max(1 + change * reduced[s, s], _SMALLEST_GAIN)
        log_ratio = (change * residual[s] ** 2 / gain - math.log(gain)) / 2
        chance = 1 / (1 + math.exp(-prior_odds - direction * log_ratio))
        probability[at, j] = probability[j, at] = probability[j, at] + chance / 2
        if (rng.random() < chance) != (direction < 0):
            included[at, j] = included[j, at] = 1 - included[j, at]
            _add_variance(reduced, residual, size, s, change)


@kernel
def _advance(
    rng: np.random.Generator,
    matrix: Matrix,
    inverse: Matrix,
    included: Matrix,
    on_covariance: bool,
    moments: Matrix,
    n: float,
    spike: float,
    slab: float,
    edge_prior: float,
    rate: float,
    sets: Mask,
    total: Matrix,
    probability: Matrix,
    trace: Matrix,
) -> None:
    """`moments` is the scatter matrix for a precision, and its root for a covariance."""
    p = len(matrix)
    form, shift, column = np.empty((p, p)), np.empty(p), np.empty(p)
    others, chosen = np.empty(p, np.int64), np.empty(p, np.int64)
    loadings = np.empty((p, moments.shape[1]))
    for sweep in range(len(trace)):
        if on_covariance:
            for a in range(p):
                for b in range(p):
                    form[a, b] = (slab if included[a, b] else spike) ** 2
            stretch(rng, matrix, inverse, moments, n, rate, form, sets)
            fill_loadings(inverse, moments, loadings)
        for j in range(p):
            for s in range(p - 1):
                others[s] = s + (s >= j)
            if on_covariance:
                gap = open_column(
                    rng,
                    matrix,
                    inverse,
                    moments,
                    loadings,
                    n,
                    rate,
                    j,
                    others,
                    p - 1,
                    form,
                    shift,
                    column,
                )
            else:
                detach(inverse, j, column)
                weight = moments[j, j] + rate
                gap = 2 * rng.standard_gamma(n / 2 + 1) / weight
                for s in range(p - 1):
                    shift[s] = -moments[j, others[s]]
                    for t in range(s + 1):
                        form[s, t] = weight * inverse[others[s], others[t]]
            _draw_indicators(
                rng, form, shift, others, j, spike, slab, edge_prior, included, probability
            )
            # Close up the form over the entries that are not held at zero.
            size = 0
            for s in range(p - 1):
                deviation = slab if included[j, others[s]] else spike
                if deviation > 0:
                    chosen[size], others[size], shift[size] = s, others[s], shift[s]
                    for t in range(size + 1):
                        form[size, t] = form[s, chosen[t]]
                    form[size, size] += 1 / deviation**2
                    size += 1
            draw_normal(rng, form, shift, size)
            attach(matrix, inverse, j, others, shift, size, gap, column)
            if on_covariance:
                close_column(matrix, moments, loadings, j, gap, column)
        trace[sweep, 0] = invert(matrix, inverse, form)
        trace[sweep, 1] = record(matrix, total)
        edges = 0.0
        for a in range(p):
            for b in range(a):
                edges += included[a, b]
        trace[sweep, 2] = edges
