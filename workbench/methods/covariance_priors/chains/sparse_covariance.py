"""Chains for a covariance under the G-inverse-Wishart and beta-mixture priors."""

import math
from collections.abc import Mapping

import numpy as np

from workbench.arrays import Array, Mask, Matrix, outer, square_root
from workbench.kernels.compiled import kernel
from workbench.kernels.variates import draw_gig
from workbench.methods.covariance_priors.chains.covariance_columns import covariance_sweep

# Keeps the squares and reciprocals of a local variance within the range of doubles.
_TINY = 1e-100
# Up to this many variables, it costs little to draw all of a column's entries together.
_MOST_DRAWN_WHOLE = 30


def scattered_diagonal(rng: np.random.Generator, diagonal: Array) -> tuple[Matrix, Matrix]:
    """A starting matrix around `diagonal`, wider than any posterior, and its inverse."""
    values = diagonal * rng.lognormal(0, 0.7, len(diagonal))
    return np.diag(values), np.diag(1 / values)


class GInverseWishartChain:
    """For det(X)^(-power/2) etr(-scale X^-1 / 2) over matrices that vanish off `graph`."""

    def __init__(self, rng: np.random.Generator, graph: Mask, power: float, scale: Matrix) -> None:
        self._rng, self._power, self._root = rng, float(power), square_root(scale)
        self._scale, self._variance = np.array(scale), np.where(graph, np.inf, 0.0)
        self._matrix, self._inverse = scattered_diagonal(
            rng, np.diag(scale) / max(power - 2 * len(scale), power / 2)
        )

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        fixed = self._scale, self._root, self._power, self._variance
        _advance_on_graph(self._rng, self._matrix, self._inverse, *fixed, sums["covariance"], trace)
        sums["trace_statistic"][0] += trace[:, 2].sum()

    def current(self) -> Mapping[str, Array]:
        return {"covariance": self._matrix}


class BetaMixtureChain:
    """Off-diagonal entries are N(0, tau^2 phi), with phi / (1 + phi) ~ Beta(a, b)."""

    def __init__(
        self,
        rng: np.random.Generator,
        scatter: Matrix,
        n: float,
        rate: float,
        prior: tuple[float, float, float],
    ) -> None:
        # Together, entries this narrow hold less information than their priors.
        narrow = 1 / len(scatter) if len(scatter) > _MOST_DRAWN_WHOLE else 0.0
        self._rng, self._fixed = rng, (square_root(scatter), float(n), rate, *prior, narrow)
        # Wide local variances let the first sweep find the large entries.
        self._variance = outer(np.diag(scatter)) / n**2 * 10 ** rng.uniform(-2, 0)
        self._matrix, self._inverse = scattered_diagonal(rng, np.diag(scatter) / n)

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        arguments = self._matrix, self._inverse, self._variance, *self._fixed
        _advance_mixture(self._rng, *arguments, sums["covariance"], trace)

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
    total: Matrix,
    trace: Matrix,
) -> None:
    for sweep in range(len(trace)):
        trace[sweep, 0] = covariance_sweep(
            rng, covariance, inverse, root, power, 0.0, variance, 0.0
        )
        trace[sweep, 1] = record(covariance, total)
        statistic = 0.0
        for a in range(len(scale)):
            for b in range(len(scale)):
                statistic += scale[a, b] * inverse[a, b]
        trace[sweep, 2] = statistic


@kernel
def _advance_mixture(
    rng: np.random.Generator,
    covariance: Matrix,
    inverse: Matrix,
    variance: Matrix,
    root: Matrix,
    n: float,
    rate: float,
    a: float,
    b: float,
    tau: float,
    narrow: float,
    total: Matrix,
    trace: Matrix,
) -> None:
    for sweep in range(len(trace)):
        trace[sweep, 0] = covariance_sweep(
            rng, covariance, inverse, root, n, rate, variance, narrow
        )
        trace[sweep, 1] = record(covariance, total)
        for i in range(len(covariance)):
            for j in range(i):
                psi = rng.standard_gamma(a + b) / (1 + variance[i, j] / tau**2)
                squared = (covariance[i, j] / tau) ** 2
                phi = draw_gig(rng, a - 0.5, max(2 * psi, _TINY), max(squared, _TINY))
                variance[i, j] = variance[j, i] = tau**2 * max(phi, _TINY)
