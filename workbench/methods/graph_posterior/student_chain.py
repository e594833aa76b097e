"""The graph of multivariate t rows: the Gaussian chain, with a hidden weight for each row.

Row i is N(mean, (w_i K)^-1), and w_i is Gamma(df/2, rate df/2). Given the weights, the graph and K
have the Gaussian model's posterior for the weighted scatter. An unknown mean has a flat prior, and
is integrated out of that step.
"""

import math
from collections.abc import Mapping

import numpy as np

from workbench.arrays import Array, Matrix, Vector
from workbench.kernels.columns import draw_normal
from workbench.kernels.compiled import kernel
from workbench.kernels.variates import draw_gig
from workbench.kernels.vectors import dot
from workbench.methods.graph_posterior.chain import (
    Constants,
    State,
    StructureChain,
    fill_scale,
    sweeps,
)


class StudentChain:
    TRACES = StructureChain.TRACES

    def __init__(
        self,
        rows: Matrix,
        known_mean: Vector | None,
        df: float,
        edge_prior: Matrix,
        b: float,
        constants: Constants,
        rng: np.random.Generator,
    ) -> None:
        (n, p), estimates_mean = rows.shape, known_mean is None
        self._origin = np.median(rows, axis=0) if known_mean is None else known_mean
        columns = np.ascontiguousarray((rows - self._origin).T)
        self._mean = np.zeros(p)
        self._weights = 2 * rng.standard_gamma((df + p) / 2, n) / (df + (columns**2).sum(axis=0))
        centre = columns @ self._weights / self._weights.sum() * estimates_mean
        weighted = (columns - centre[:, None]) * np.sqrt(self._weights)
        scale = np.eye(p) + weighted @ weighted.T
        self._gaussian = StructureChain(
            edge_prior, b, b + n - estimates_mean, scale, constants, rng
        )
        order = (n * df - p * b) / 2
        self._own = columns, weighted, self._weights, self._mean, estimates_mean, float(df), order

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        totals = sums["edge_probability"], sums["precision"], sums["weights"]
        self._gaussian.run(_student_sweeps, trace, *totals, *self._own)

    def current(self) -> Mapping[str, Array]:
        own = {"weights": self._weights, "location": self._origin + self._mean}
        return {**self._gaussian.current(), **own}


@kernel
def _student_sweeps(
    rng: np.random.Generator,
    state: State,
    trace: Matrix,
    probability_sum: Matrix,
    precision_sum: Matrix,
    weight_sum: Vector,
    columns: Matrix,
    centred: Matrix,
    weights: Vector,
    mean: Vector,
    estimates_mean: bool,
    df: float,
    order: float,
) -> bool:
    """`centred` is room to work in. `order` is that of the step in scale, on an empty graph."""
    precision, covariance, (p, n) = state.precision, state.covariance, columns.shape
    each, noise = np.empty(n), np.empty(p)
    for row in range(len(trace)):
        total = 0.0
        for k in range(n):
            total, each[k] = total + weights[k], math.sqrt(weights[k])
        for j in range(p):
            mean[j] = dot(columns[j], weights) / total if estimates_mean else 0.0
            for k in range(n):
                centred[j, k] = (columns[j, k] - mean[j]) * each[k]
        fill_scale(state.scale, centred)
        if not sweeps(rng, state, trace[row : row + 1], probability_sum, precision_sum):
            return False
        if not math.isfinite(trace[row, 1]):
            trace[-1, 1] = math.nan
            return True
        for j in range(p):
            noise[j] = 0.0
            for i in range(j + 1):
                state.work.square[j, i] = precision[j, i] * total
        if estimates_mean:
            draw_normal(rng, state.work.square, noise, p)
        for j in range(p):
            mean[j] += noise[j]
            for k in range(n):
                centred[j, k] = columns[j, k] - mean[j]
        _fill_distances(centred, precision, each)
        shape, total, diagonal = (df + p) / 2, 0.0, 0.0
        for k in range(n):
            rate = (df + each[k]) / 2
            weights[k] = rng.standard_gamma(shape) / rate
            weight_sum[k] += shape / rate
            total += weights[k]
        for j in range(p):
            diagonal += precision[j, j]
        # Larger weights with a smaller precision leave the likelihood as it is, so the other steps
        # would take long over that.
        factor = draw_gig(rng, order - trace[row, 0], df * total, diagonal)
        for k in range(n):
            weights[k] *= factor
        for j in range(p):
            for i in range(p):
                precision[j, i] /= factor
                covariance[j, i] *= factor
    return True


@kernel
def _fill_distances(centred: Matrix, precision: Matrix, distances: Vector) -> None:
    """The squared Mahalanobis distance of each row. Only the graph's edges cost anything."""
    for k in range(len(distances)):
        distances[k] = 0.0
    for j in range(len(precision)):
        for i in range(j + 1):
            entry = precision[j, i] * (1.0 if i == j else 2.0)
            if entry != 0:
                for k in range(len(distances)):
                    distances[k] += entry * centred[i, k] * centred[j, k]
