"""Sampling det(X)^-r etr(-H X^-1 / 2) prod_{i<j} |l_i - l_j|^-b, where l are X's eigenvalues.

The chain alternates between the eigenvalues, unordered, and plane rotations of the eigenvectors. It
works in the eigenbasis of H. Reflecting an axis there leaves the law unchanged, so the mean is
diagonal and only p numbers are averaged.
"""

import math
from collections.abc import Mapping

import numpy as np

from workbench.arrays import Array, Matrix, Vector, symmetrized
from workbench.kernels.compiled import kernel
from workbench.kernels.variates import draw_axis


class EigenChain:
    """`spectrum` and the columns of `basis` are H's eigenvalues and eigenvectors."""

    def __init__(
        self, rng: np.random.Generator, r: float, b: float, spectrum: Vector, basis: Matrix
    ) -> None:
        self._rng, self._basis, self._fixed = rng, basis, (float(r), float(b), spectrum)
        # Wider than the posterior, yet within reach of steps that shrink as r grows.
        scatter = rng.lognormal(0, min(0.7, 5 / math.sqrt(r)), len(spectrum))
        self._values = spectrum / (2 * r) * scatter
        self._vectors = np.eye(len(spectrum))

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        totals = sums["covariance"], sums["trace_statistic"]
        _advance(self._rng, self._values, self._vectors, *self._fixed, self._basis, *totals, trace)

    def current(self) -> Mapping[str, Array]:
        axes = self._basis @ self._vectors.T
        return {"covariance": symmetrized((axes * self._values) @ axes.T)}


@kernel
def _form(vectors: Matrix, spectrum: Vector, i: int, j: int) -> float:
    total = 0.0
    for k in range(len(spectrum)):
        total += vectors[i, k] * spectrum[k] * vectors[j, k]
    return total


@kernel
def _rotate_pairs(
    rng: np.random.Generator, values: Vector, vectors: Matrix, spectrum: Vector
) -> None:
    for i in range(len(values)):
        for j in range(i):
            weight = (1 / values[j] - 1 / values[i]) / 2
            x = weight * (_form(vectors, spectrum, i, i) - _form(vectors, spectrum, j, j)) / 2
            y = weight * _form(vectors, spectrum, i, j)
            angle = math.atan2(y, x) / 2 + draw_axis(rng, math.hypot(x, y))
            cosine, sine = math.cos(angle), math.sin(angle)
            for k in range(len(values)):
                first, second = vectors[i, k], vectors[j, k]
                vectors[i, k] = cosine * first + sine * second
                vectors[j, k] = cosine * second - sine * first


@kernel
def _step_eigenvalue(
    rng: np.random.Generator, values: Vector, i: int, r: float, b: float, spread: float
) -> None:
    """Random-walk Metropolis on the logarithm."""
    step = 2 * rng.standard_normal() / math.sqrt(r)
    old, new = values[i], values[i] * math.exp(step)
    log_ratio = -(r - 1) * step - spread * (1 / new - 1 / old) / 2
    for j in range(len(values)):
        if j != i:
            log_ratio += (1 - b) * math.log(abs((new - values[j]) / (old - values[j])))
    if log_ratio > -rng.standard_exponential():
        values[i] = new


@kernel
def _advance(
    rng: np.random.Generator,
    values: Vector,
    vectors: Matrix,
    r: float,
    b: float,
    spectrum: Vector,
    basis: Matrix,
    total: Matrix,
    statistic_total: Vector,
    trace: Matrix,
) -> None:
    """The rows of `vectors` are the eigenvectors."""
    p = len(values)
    diagonal = np.zeros(p)
    for sweep in range(len(trace)):
        _rotate_pairs(rng, values, vectors, spectrum)
        log_det = norm = statistic = 0.0
        for i in range(p):
            spread = _form(vectors, spectrum, i, i)
            if b == 1:
                values[i] = spread / (2 * rng.standard_gamma(r - 1))
                expected = spread / (2 * (r - 2))
            else:
                for _ in range(3):
                    _step_eigenvalue(rng, values, i, r, b, spread)
                expected = values[i]
            for k in range(p):
                diagonal[k] += expected * vectors[i, k] ** 2
            log_det += math.log(values[i])
            norm += values[i] ** 2
            statistic += spread / values[i]
        trace[sweep, 0], trace[sweep, 1], trace[sweep, 2] = log_det, math.log(norm), statistic
        statistic_total[0] += statistic
    for i in range(p):
        for j in range(i + 1):
            total[j, i] = total[i, j] = total[i, j] + _form(basis, diagonal, i, j)
