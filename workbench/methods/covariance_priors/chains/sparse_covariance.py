"""The G-inverse-Wishart chain, and what it shares with the other chains for a matrix."""

import math
from collections.abc import Mapping

import numpy as np

from workbench.arrays import Array, Mask, Matrix, square_root
from workbench.kernels.compiled import kernel
from workbench.methods.covariance_priors.chains.covariance_columns import covariance_sweep
from workbench.methods.covariance_priors.chains.stretching import close_sets, stretch


def scattered_diagonal(rng: np.random.Generator, diagonal: Array) -> tuple[Matrix, Matrix]:
    """A starting matrix around `diagonal`, wider than any posterior, and its inverse."""
    values = diagonal * rng.lognormal(0, 0.7, len(diagonal))
    return np.diag(values), np.diag(1 / values)


class GInverseWishartChain:
    """For det(X)^(-power/2) etr(-scale X^-1 / 2) over matrices that vanish off `graph`."""

    def __init__(self, rng: np.random.Generator, graph: Mask, power: float, scale: Matrix) -> None:
        self._rng, self._power, self._root = rng, float(power), square_root(scale)
        self._scale, self._variance = np.array(scale), np.where(graph, np.inf, 0.0)
        self._sets = close_sets(scale)
        self._matrix, self._inverse = scattered_diagonal(
            rng, np.diag(scale) / max(power - 2 * len(scale), power / 2)
        )

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        fixed = self._scale, self._root, self._power, self._variance, self._sets
        _advance_on_graph(self._rng, self._matrix, self._inverse, *fixed, sums["covariance"], trace)
        sums["trace_statistic"][0] += trace[:, 2].sum()

    def current(self) -> Mapping[str, Array]:
        return {"covariance": self._matrix}


@kernel
def record(matrix: Matrix, total: Matrix) -> float:
    """Add `matrix` to `total`, and return the logarithm of its squared Frobenius norm."""
    norm = 0.0
    for a in range(len(matrix)):
        for b in range(len(matrix)):
            total[a, b] += matrix[a, b]
            norm += matrix[a, b] ** 2
    return math.log(norm)


@kernel
def _advance_on_graph(
    rng: np.random.Generator,
    covariance: Matrix,
    inverse: Matrix,
    scale: Matrix,
    root: Matrix,
    power: float,
    variance: Matrix,
    sets: Mask,
    total: Matrix,
    trace: Matrix,
) -> None:
    for sweep in range(len(trace)):
        stretch(rng, covariance, inverse, root, power, 0.0, variance, sets)
        trace[sweep, 0] = covariance_sweep(rng, covariance, inverse, root, power, variance)
        trace[sweep, 1] = record(covariance, total)
        statistic = 0.0
        for a in range(len(scale)):
            for b in range(len(scale)):
                statistic += scale[a, b] * inverse[a, b]
        trace[sweep, 2] = statistic
