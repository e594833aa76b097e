"""The G-Wishart law, one row of the Cholesky factor at a time.

Write K = Φ'Φ in an elimination order. A row's entries on edges are free, and those on fill edges
are whatever keeps K zero there. Drawing the free entries from their own conditional laws leaves
each draw a weight of at most 1 (after Atay-Kayis and Massam 2005). The mean weight gives the
normalising constant, and accepting with that weight gives exact draws.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Indices, Mask, Matrix, Vector, diagonal_units
from workbench.kernels.compiled import kernel
from workbench.methods.g_wishart.elimination import Elimination
from workbench.runtime.threads import checkpoint

_COMPLETION_SWEEPS = 200
_COMPLETION_TOL = 1e-4
_WORK_PER_CALL = 2e7


class Row(NamedTuple):
    """`columns` lists the `free` later neighbours, then the fill, then the vertex itself."""

    columns: Indices
    free: int
    root: Matrix  # the lower Cholesky factor of the scale over `columns`


class RowSampler:
    """Weighted draws from W_G(b, scale)."""

    def __init__(self, graph: Mask, elimination: Elimination, b: float, scale: Matrix) -> None:
        self.b, self.p = b, len(graph)
        self.scale = completed(graph, scale) if elimination.fill_count else scale
        self.rows = []
        later = np.ones(self.p, bool)
        for vertex in elimination.order:
            later[vertex] = False
            free = np.flatnonzero(graph[vertex] & later)
            fill = np.flatnonzero(elimination.filled[vertex] & ~graph[vertex] & later)
            columns = np.concatenate([free, fill, [vertex]])
            root = np.linalg.cholesky(self.scale[columns[:, None], columns])
            self.rows.append(Row(columns, len(free), root))
        self._packed = (
            np.array([len(row.columns) for row in self.rows]),
            np.array([row.free for row in self.rows]),
            np.concatenate([row.columns for row in self.rows]),
            np.concatenate([row.root.T.ravel() for row in self.rows]),
        )
        self.work = len(self._packed[-1]) + self.p**2 + 20 * len(self._packed[-2])

    def log_bound(self) -> float:
        """The log constant if every weight were 1, as it is on a decomposable graph."""
        total = 0.0
        for _, free, root in self.rows:
            half, logs = (self.b + free) / 2, np.log(root.diagonal())
            total += half * (math.log(2) - 2 * logs[-1]) + math.lgamma(half)
            total += free / 2 * math.log(2 * math.pi) - logs[:free].sum()
        return total

    def decomposable_mean(self) -> Matrix:
        mean = np.zeros((self.p, self.p))
        for columns, free, root in self.rows:
            factor = np.linalg.inv(root)
            factor[-1] *= math.sqrt(self.b + free)
            mean[columns[:, None], columns] += factor.T @ factor
        return mean

    def weighted(self, draws: int, rng: np.random.Generator) -> tuple[Vector, Matrix]:
        """The log weights, and the weighted mean of the draws."""
        log_weights, total, largest = np.empty(draws), np.zeros((self.p, self.p)), -np.inf
        step = max(1, int(_WORK_PER_CALL / self.work / 10))
        for start in range(0, draws, step):
            checkpoint()
            chunk = log_weights[start : start + step]
            stack = np.empty((len(chunk), self.p, self.p))
            _weighted_draws(*self._packed, self.b, rng, stack, chunk)
            if (top := max(largest, chunk.max())) > -np.inf:
                total *= np.exp(largest - top)
                total += np.tensordot(np.exp(chunk - top), stack, 1)
                largest = top
        with np.errstate(invalid="ignore"):
            return log_weights, total / np.exp(log_weights - largest).sum()

    def accepted(self, draws: int, rng: np.random.Generator) -> Array:
        """Exact, independent draws by rejection."""
        stack, done = np.empty((draws, self.p, self.p)), 0
        attempts = max(1, int(_WORK_PER_CALL / self.work))
        while done < draws:
            checkpoint()
            done += _accepted_draws(*self._packed, self.b, rng, stack[done:], attempts)
        return stack


def completed(graph: Mask, scale: Matrix) -> Matrix:
    """Change the scale off the graph, which the law never sees, until its inverse is zero there.

    That centres the fill's weights, which otherwise collapse when the data contradict the graph.
    Every step leaves a valid scale, so stopping early costs efficiency only.
    """
    units = diagonal_units(scale)
    matrix = scale / units
    neighbours = [np.flatnonzero(row) for row in graph]
    for _ in range(_COMPLETION_SWEEPS):
        checkpoint()
        before = matrix.copy()
        for vertex, around in enumerate(neighbours):
            rows = matrix[around]
            column = np.linalg.solve(rows[:, around], rows[:, vertex]) @ rows
            column[around], column[vertex] = rows[:, vertex], 1.0
            matrix[vertex] = matrix[:, vertex] = column
        if np.abs(matrix - before).max() <= _COMPLETION_TOL * (1 - np.abs(matrix[graph]).max()):
            break
    result: Matrix = matrix * units
    return result


@kernel
def _draw(
    sizes: Indices,
    frees: Indices,
    columns: Indices,
    roots: Vector,
    b: float,
    rng: np.random.Generator,
    precision: Matrix,
    row: Vector,
    allowance: float,
) -> float:
    """Fill `precision` and return -2 log weight, or give up once that passes `allowance`."""
    for i in range(len(precision)):
        for j in range(len(precision)):
            precision[i, j] = 0.0
    cost, first, corner = 0.0, 0, 0
    for step in range(len(sizes)):
        size, free = sizes[step], frees[step]
        vertex = columns[first + size - 1]
        pivot = math.sqrt(2 * rng.standard_gamma((b + free) / 2)) / roots[corner + size * size - 1]
        row[size - 1] = pivot
        for k in range(size - 2, -1, -1):
            known = 0.0
            for m in range(k + 1, size):
                known += roots[corner + k * size + m] * row[m]
            diagonal = roots[corner + k * size + k]
            if k < free:
                row[k] = (rng.standard_normal() - known) / diagonal
            else:
                row[k] = -precision[vertex, columns[first + k]] / pivot
                cost += (diagonal * row[k] + known) ** 2
        if not cost <= allowance:
            return math.inf
        for k in range(size):
            for m in range(size):
                precision[columns[first + k], columns[first + m]] += row[k] * row[m]
        for k in range(free, size - 1):
            precision[vertex, columns[first + k]] = precision[columns[first + k], vertex] = 0.0
        first += size
        corner += size * size
    return cost


@kernel
def _weighted_draws(
    sizes: Indices,
    frees: Indices,
    columns: Indices,
    roots: Vector,
    b: float,
    rng: np.random.Generator,
    stack: Array,
    log_weights: Vector,
) -> None:
    row = np.empty(len(sizes))
    for draw in range(len(stack)):
        # The allowance stops the fill's recursion before it can overflow.
        log_weights[draw] = -_draw(sizes, frees, columns, roots, b, rng, stack[draw], row, 1e8) / 2


@kernel
def _accepted_draws(
    sizes: Indices,
    frees: Indices,
    columns: Indices,
    roots: Vector,
    b: float,
    rng: np.random.Generator,
    stack: Array,
    attempts: int,
) -> int:
    row, done = np.empty(len(sizes)), 0
    for _ in range(attempts):
        allowance = -2 * math.log(1 - rng.random())
        if _draw(sizes, frees, columns, roots, b, rng, stack[done], row, allowance) <= allowance:
            done += 1
            if done == len(stack):
                break
    return done
