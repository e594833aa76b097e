"""Steepest descent over graphs, one edge at a time.

The fit W = K^-1 to a graph has the largest determinant among the matrices that equal R on it.
Moving one entry of W gives such a matrix for a neighbouring graph, and so a bound in closed form on
what that graph could gain. Few neighbours then need a fit, and the best of all is still found.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Mask, Matrix, log_det, outer
from workbench.methods.known_graph.solver import fit_graph

# A smaller gain in the criterion could be rounding.
_GAIN = 1e-6


class Candidate(NamedTuple):
    score: float
    graph: Mask
    precision: Matrix


class Search(NamedTuple):
    """A graph's score is n (tr(R K) - log det K), plus `price` for each edge."""

    correlation: Matrix
    n: int
    price: float
    tol: float
    max_iter: int

    def fitted(self, graph: Mask) -> Candidate:
        precision = fit_graph(self.correlation, graph, self.tol, self.max_iter).precision
        loss = np.vdot(precision, self.correlation) - log_det(precision)
        return Candidate(float(self.n * loss + self.price * graph.sum() / 2), graph, precision)

    def best_of(self, graphs: Iterable[Mask]) -> Candidate:
        """Of graphs that score alike the first is taken. Many edges alone can rule one out."""
        floor, best = self.n * (len(self.correlation) + log_det(self.correlation)), None
        for graph in {graph.tobytes(): graph for graph in graphs}.values():
            if best is None or floor + self.price * graph.sum() / 2 < best.score:
                found = self.fitted(graph)
                best = found if best is None or found.score < best.score - _GAIN else best
        assert best is not None
        return best

    def descend(self, current: Candidate) -> tuple[Candidate, Indices]:
        """A graph that no added or removed edge improves, and the pairs flipped on the way."""
        pairs = np.argwhere(np.triu(np.ones_like(current.graph), 1))
        steps: list[Indices] = []
        while True:
            bounds, best, step = self._bounds(current)[*pairs.T], current, None
            for at in np.argsort(bounds, kind="stable"):
                if bounds[at] >= best.score - _GAIN:
                    break
                graph = current.graph.copy()
                graph[pairs[at], pairs[at, ::-1]] ^= True
                if (found := self.fitted(graph)).score < best.score - _GAIN:
                    best, step = found, pairs[at]
            if step is None:
                return current, np.array(steps, np.int64).reshape(-1, 2)
            current = best
            steps.append(step)

    def _bounds(self, current: Candidate) -> Matrix:
        """No graph that differs from this one in the pair i, j alone scores less."""
        precision, diagonals = current.precision, outer(current.precision.diagonal())
        misfit = self.correlation - np.linalg.inv(precision)
        with np.errstate(divide="ignore", invalid="ignore"):
            removed = -self.n * np.log(1 - precision**2 / diagonals) - self.price
            added = self.n * np.log(np.maximum(1 - misfit**2 * diagonals, 0)) + self.price
        return np.asarray(current.score + np.where(current.graph, removed, added))
