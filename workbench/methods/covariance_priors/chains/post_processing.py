"""Inverse Wishart draws, each mapped to a sparse positive definite matrix."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Array, Matrix, Vector, support
from workbench.methods.wishart.densities import inverse_wishart_roots, squared


class PushForward(NamedTuple):
    """The law of `transform(X)` for X ~ IW(df, root root'). `transform` takes a stack."""

    df: float
    root: Matrix
    transform: Callable[[Array], Array]

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.transform(squared(inverse_wishart_roots(self.df, self.root, count, rng)))

    def log_predictive(self, rng: np.random.Generator, count: int, rows: Matrix) -> Vector:
        """For each row, the log of its N(0, X) density averaged over `count` draws."""

        logs = np.empty((count, len(rows)))
        for index, factor in enumerate(np.linalg.cholesky(self.draw(rng, count))):
            distances = (scipy.linalg.blas.dtrsm(1.0, factor, rows.T, lower=1) ** 2).sum(axis=0)
            logs[index] = -np.log(np.diag(factor)).sum() - distances / 2
        constant = math.log(count) + len(self.root) * math.log(2 * math.pi) / 2
        density: Vector = np.logaddexp.reduce(logs, axis=0) - constant
        return density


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
