"""Inverse Wishart draws, each mapped to a sparse positive definite matrix."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Array, Matrix, Vector, support
from workbench.kernels.compiled import kernel
from workbench.kernels.entrywise import banded
from workbench.methods.covariance_priors.chains.lifting import log_densities, shortfalls
from workbench.methods.wishart.densities import inverse_wishart_roots, squared

# Up to this many variables, fresh draws for every df cost little.
_MOST_DRAWN_AFRESH = 50


class PushForward(NamedTuple):
    """X ~ IW(df, root root'), cut to a band of `width`, then by `cut`, and lifted to `floor`."""

    df: float
    root: Matrix
    width: int
    cut: Callable[[Array], Array]
    floor: float

    def unprocessed(self, rng: np.random.Generator, count: int) -> Array:
        return squared(inverse_wishart_roots(self.df, self.root, count, rng))

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        draws = banded(self.cut(self.unprocessed(rng, count)), self.width)
        if self.floor:
            diagonal = np.arange(len(self.root))
            draws[:, diagonal, diagonal] += shortfalls(draws, self.width, self.floor)[:, None]
        return draws

    def log_predictive(self, unprocessed: Array, rows: Matrix) -> Vector:
        """For each row, the log of its N(0, X) density averaged over these draws."""
        draws = self.cut(unprocessed)
        shifts = shortfalls(draws, self.width, self.floor)
        logs = log_densities(draws, self.width, shifts, np.ascontiguousarray(rows.T))
        constant = math.log(len(draws)) + len(self.root) * math.log(2 * math.pi) / 2
        density: Vector = np.logaddexp.reduce(logs, axis=0) - constant
        return density


def common_draws(laws: Sequence[PushForward], seed: Sequence[int], count: int) -> Iterator[Array]:
    """Unprocessed draws, from the same random numbers, of laws with one root and a rising df.

    Each stack is overwritten by the next.
    """
    draws, root = laws[0].unprocessed(rng := np.random.default_rng(seed), count), laws[0].root
    whitening = scipy.linalg.solve_triangular(root, np.eye(len(root)), lower=True)
    yield draws
    for before, law in itertools.pairwise(laws):
        if (more := round(law.df - before.df)) and len(root) <= _MOST_DRAWN_AFRESH:
            draws = law.unprocessed(np.random.default_rng(seed), count)
        elif more:
            # The inverse of a draw is a sum of df outer products, so Woodbury's identity adds some.
            rows = rng.standard_normal((count, more, len(root))) @ whitening
            products = rows @ draws
            factors = np.linalg.cholesky(np.eye(more) + products @ rows.mT)
            _subtract_squares(draws, np.linalg.inv(factors) @ products)
        yield draws


@kernel
def _subtract_squares(draws: Array, rows: Array) -> None:
    for d in range(len(draws)):
        for i in range(draws.shape[1]):
            for k in range(rows.shape[1]):
                weight = rows[d, k, i]
                for j in range(draws.shape[1]):
                    draws[d, i, j] -= weight * rows[d, k, j]


class IndependentChain:
    def __init__(self, rng: np.random.Generator, law: PushForward) -> None:
        self._rng, self._law, self._last = rng, law, law.root

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        draws = self._law.draw(self._rng, len(trace))
        self._last = draws[-1].copy()
        sums["covariance"][...] += draws.sum(axis=0)
        if "edge_probability" in sums:
            sums["edge_probability"][...] += (draws != 0).sum(axis=0)
            np.fill_diagonal(sums["edge_probability"], 0.0)
        trace[:, 0] = np.linalg.slogdet(draws)[1]
        trace[:, 1] = np.log((draws**2).sum(axis=(1, 2)))

    def current(self) -> Mapping[str, Array]:
        return {"covariance": self._last, "adjacency": support(self._last)}
