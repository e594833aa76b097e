"""Gaussian copula graphical models: latent normal rows, of which the table tells only a part.

Under the extended rank likelihood (Hoff 2007) they keep the order of each column's observed values.
With known margins, each cell lies between fixed bounds. Given the latent rows, the graph and its
precision have the Gaussian model's posterior.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from workbench.arrays import Array, Indices, Mask, Matrix, Vector, to_correlation
from workbench.data.ranks import normal_scores
from workbench.kernels.compiled import kernel
from workbench.methods.graph_posterior.chain import (
    Constants,
    State,
    StructureChain,
    fill_scale,
    sweeps,
)

# The rows of each column in order of value, with the missing last; where each run of equal values
# begins; and the number of those runs.
Ranks = tuple[Indices, Indices, Indices]


class LatentChain:
    """`latent` holds the starting values, as (variable, row). They keep `ranks` or `bounds`."""

    TRACES = ("edges", "log_determinant")

    def __init__(
        self,
        latent: Matrix,
        ranks: Ranks | None,
        bounds: Array | None,
        edge_prior: Matrix,
        b: float,
        constants: Constants,
        rng: np.random.Generator,
    ) -> None:
        p, n = latent.shape
        scale = np.eye(p) + latent @ latent.T
        self._gaussian = StructureChain(edge_prior, b, b + n, scale, constants, rng)
        self._own = latent, ranks, bounds, float(b)

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        totals = sums["edge_probability"], sums["precision"], sums["correlation"]
        self._gaussian.run(_latent_sweeps, trace, *totals, *self._own)

    def current(self) -> Mapping[str, Array]:
        """The latent variables are rescaled to unit variances."""
        state = self._gaussian.state
        spread = np.sqrt(state.covariance.diagonal())
        return {
            "precision": state.precision * (spread[:, None] * spread),
            "correlation": to_correlation(state.covariance),
            "adjacency": state.graph,
        }


class CopulaChain(LatentChain):
    def __init__(
        self,
        values: Matrix,
        edge_prior: Matrix,
        b: float,
        constants: Constants,
        rng: np.random.Generator,
        continuous: Sequence[int] = (),
    ) -> None:
        n, p = values.shape
        order = np.ascontiguousarray(np.argsort(values.T, axis=1, kind="stable"))
        starts, levels = np.zeros((p, n + 1), np.int64), np.zeros(p, np.int64)
        latent = rng.standard_normal((p, n))
        for j, column in enumerate(values.T):
            counts = np.unique(column[~np.isnan(column)], return_counts=True)[1]
            observed = order[j, : counts.sum()]
            if j in continuous and len(counts) > 1:
                # With no levels, only the rows from `starts[j, 0]` on are drawn: the missing ones.
                starts[j, 0] = len(observed)
                latent[j, observed] = normal_scores(column[observed, None], "shrinkage")[:, 0]
                continue
            levels[j] = len(counts)
            starts[j, 1 : len(counts) + 1] = np.cumsum(counts)
            within = np.lexsort((rng.random(len(observed)), column[observed]))
            latent[j, observed[within]] = np.sort(latent[j, observed])
        super().__init__(latent, (order, starts, levels), None, edge_prior, b, constants, rng)


class BoundedChain(LatentChain):
    """`bounds` holds each cell's lower and upper bound, as (end, row, variable)."""

    def __init__(
        self,
        bounds: Array,
        edge_prior: Matrix,
        b: float,
        constants: Constants,
        rng: np.random.Generator,
    ) -> None:
        bounds = np.ascontiguousarray(bounds.mT)
        start = np.clip(rng.standard_normal(bounds.shape[1:]), *bounds)
        super().__init__(start, None, bounds, edge_prior, b, constants, rng)


@kernel
def truncated_normal(rng: np.random.Generator, low: float, high: float) -> float:
    """By rejection from a normal, uniform or exponential law, whichever suits (Robert 1995)."""
    sign = 1.0
    if high < 0:
        sign, low, high = -1.0, -high, -low
    if not low <= high or low == math.inf:
        return math.nan
    nearest = max(low, 0.0)
    if (high - low) * max(nearest, 0.5) < 1.2:
        while True:
            value = low + (high - low) * rng.random()
            if rng.standard_exponential() >= (value * value - nearest * nearest) / 2:
                return sign * value
    if low <= 0:
        while True:
            value = rng.standard_normal()
            if low <= value <= high:
                return sign * value
    rate = (low + math.sqrt(low * low + 4)) / 2
    while True:
        value = low + rng.standard_exponential() / rate
        if value <= high and rng.standard_exponential() >= (value - rate) ** 2 / 2:
            return sign * value


@kernel
def _conditional_mean(latent: Matrix, graph: Mask, precision: Matrix, j: int, mean: Vector) -> int:
    """Fill in each row's mean of variable j given the others. Returns j's number of neighbours."""
    degree = 0
    for row in range(len(mean)):
        mean[row] = 0.0
    for m in range(len(graph)):
        if graph[j, m]:
            degree += 1
            slope = -precision[j, m] / precision[j, j]
            for row in range(len(mean)):
                mean[row] += slope * latent[m, row]
    return degree


@kernel
def _latent_sweeps(
    rng: np.random.Generator,
    state: State,
    trace: Matrix,
    probability_sum: Matrix,
    precision_sum: Matrix,
    correlation_sum: Matrix,
    latent: Matrix,
    ranks: Ranks | None,
    bounds: Array | None,
    b: float,
) -> bool:
    precision, covariance, (p, n) = state.precision, state.covariance, latent.shape
    mean = np.empty(n)
    for row in range(len(trace)):
        for j in range(p):
            column, degree = latent[j], _conditional_mean(latent, state.graph, precision, j, mean)
            spread = 1 / math.sqrt(precision[j, j])
            # Single values would take long over the scale of a column, so it is drawn as a whole.
            stretch = 1 / (spread * math.sqrt(2 * rng.standard_gamma((b + degree) / 2)))
            allowed = False
            if bounds is not None:
                allowed = _redraw_bounded(
                    rng, column, mean, spread, bounds[0, j], bounds[1, j], stretch
                )
            if ranks is not None:
                order, starts, levels = ranks
                _redraw_column(rng, column, mean, spread, order[j], starts[j], levels[j])
                allowed = starts[j, 0] == 0
                if allowed:
                    _redraw_shift(rng, column, mean, spread)
            if allowed:
                _stretch(column, precision, covariance, j, stretch)
        fill_scale(state.scale, latent)
        if not sweeps(rng, state, trace[row : row + 1], probability_sum, precision_sum[:0]):
            return False
        for j in range(p):
            trace[row, 1] += math.log(covariance[j, j])
            for i in range(p):
                spreads = math.sqrt(covariance[i, i] * covariance[j, j])
                precision_sum[j, i] += precision[j, i] * spreads
                correlation_sum[j, i] += 1.0 if i == j else covariance[j, i] / spreads
    return True


@kernel
def _redraw_bounded(
    rng: np.random.Generator,
    column: Vector,
    mean: Vector,
    spread: float,
    lower: Vector,
    upper: Vector,
    stretch: float,
) -> bool:
    """Returns whether the new values keep their bounds when they are multiplied by `stretch`."""
    allowed = True
    for row in range(len(mean)):
        low, high = (lower[row] - mean[row]) / spread, (upper[row] - mean[row]) / spread
        column[row] = mean[row] + spread * truncated_normal(rng, low, high)
        allowed = allowed and lower[row] <= column[row] * stretch <= upper[row]
    return allowed


@kernel
def _redraw_shift(rng: np.random.Generator, column: Vector, mean: Vector, spread: float) -> None:
    """A shift of the whole column keeps its ranks."""
    n = len(column)
    shift = rng.standard_normal() * spread / math.sqrt(n)
    for row in range(n):
        shift += (mean[row] - column[row]) / n
    for row in range(n):
        column[row] += shift


@kernel
def _stretch(column: Vector, precision: Matrix, covariance: Matrix, j: int, factor: float) -> None:
    for row in range(len(column)):
        column[row] *= factor
    for m in range(len(precision)):
        precision[j, m] /= factor
        precision[m, j] /= factor
        covariance[j, m] *= factor
        covariance[m, j] *= factor


@kernel
def _redraw_column(
    rng: np.random.Generator,
    column: Vector,
    mean: Vector,
    spread: float,
    order: Indices,
    starts: Indices,
    levels: int,
) -> None:
    low = -math.inf
    for level in range(levels):
        high = math.inf
        if level + 1 < levels:
            for k in range(starts[level + 1], starts[level + 2]):
                high = min(high, column[order[k]])
        top = low
        for k in range(starts[level], starts[level + 1]):
            centre = mean[order[k]]
            value = truncated_normal(rng, (low - centre) / spread, (high - centre) / spread)
            column[order[k]] = min(max(centre + spread * value, low), high)
            top = max(top, column[order[k]])
        low = top
    for k in range(starts[levels], len(column)):
        column[order[k]] = mean[order[k]] + spread * rng.standard_normal()
