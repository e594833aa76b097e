"""The graphical lasso: minimise tr(R K) - log det K + sum w_ij |K_ij|, R a correlation matrix."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from workbench.arrays import Array, Indices, Matrix, Vector, read_only, symmetrized
from workbench.errors import ConvergenceError
from workbench.kernels.components import bundles
from workbench.kernels.sparse_rows import SparseRows
from workbench.methods.graphical_lasso.block_solver import (
    BlockSolution,
    Problem,
    WarmStart,
    exact_residual,
    solve_block,
)
from workbench.methods.graphical_lasso.sweeps import component_labels
from workbench.methods.graphical_lasso.tracking import MOST_FROM_COLD, polished
from workbench.runtime.memory import require_memory
from workbench.runtime.replicates import blas_threads_for
from workbench.runtime.threads import thread_map

# A component with this share of the nodes is solved in place with the rest, saving two copies.
_DOMINANT = 0.85
_WORTH_A_THREAD = 100
# Small components are solved together up to this size, since each solve has a fixed cost.
BUNDLE = 40
# Making a warm start feasible costs more than it saves on problems quicker than this.
_MANY_SWEEPS = 10


@dataclass(frozen=True, slots=True)
class Solution:
    """The optimum, block by block. It can start a solve of a nearby problem."""

    blocks: tuple[tuple[Indices, BlockSolution], ...]
    diagonal: Vector
    slow: bool = True  # whether this problem, or one it started from, took many sweeps
    # An earlier optimum, and how much further than from that one to this the next is expected.
    trend: "tuple[Solution, float] | None" = None

    @property
    def sweeps(self) -> int:
        return max((block.sweeps for _, block in self.blocks), default=0)

    @property
    def residual(self) -> float:
        return max((block.residual for _, block in self.blocks), default=0.0)

    def precision(self, scale: Vector | None = None, *, sparse: bool = False) -> Matrix:
        """K, in the units of variables whose standard deviations are `scale`.

        With `sparse` it is a SciPy array in place of a dense one.
        """
        scale, every = (
            np.ones_like(self.diagonal) if scale is None else scale,
            np.arange(len(self.diagonal)),
        )
        parts = [(every, every, self.diagonal)]
        for nodes, block in self.blocks:
            entries = block.off_diagonal
            parts.append((nodes[entries.row_indices()], nodes[entries.members], entries.values))
        rows, columns, values = (np.concatenate(part) for part in zip(*parts, strict=True))
        values = values / (scale[rows] * scale[columns])
        precision: Matrix
        if sparse:
            precision = scipy.sparse.csr_array((values, (rows, columns)), (len(every),) * 2)
        else:
            precision = np.zeros((len(every),) * 2)
            precision[rows, columns] = values
        return precision

    @classmethod
    def of_precision(
        cls, precision: Matrix, sweeps: int = 0, residual: float = np.inf
    ) -> "Solution":
        """Wrap any positive definite K on the correlation scale."""
        diagonal = np.diag(precision).copy()
        rows, columns = np.nonzero(precision - np.diag(diagonal))
        entries = _compressed(len(precision), rows, columns, precision[rows, columns])
        dual = symmetrized(np.linalg.inv(precision))
        block = BlockSolution(entries, diagonal, dual, sweeps, residual)
        return cls(((np.arange(len(precision)), block),), diagonal)

    def continued(self, earlier: "Solution", further: float) -> "Solution":
        return replace(self, trend=(earlier, further))

    def start_for(self, nodes: Indices) -> WarmStart:
        start = self._restricted(nodes)
        if self.trend is None:
            return start
        move = start.dual - self.trend[0]._restricted(nodes).dual
        return start._replace(dual=start.dual + self.trend[1] * move)

    def _restricted(self, nodes: Indices) -> WarmStart:
        if len(self.blocks) == 1 and np.array_equal(self.blocks[0][0], nodes):
            block = self.blocks[0][1]
            entries = block.off_diagonal
            slopes = -entries.values / block.diagonal[entries.row_indices()]
            return WarmStart(block.dual, entries._replace(values=slopes))
        position = np.full(len(self.diagonal), -1)
        position[nodes] = np.arange(len(nodes))
        dual: Matrix = np.diag(1 / self.diagonal[nodes])
        rows, columns, values = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0)]
        for earlier_nodes, block in self.blocks:
            moved = position[earlier_nodes]
            shared = np.flatnonzero(moved >= 0)
            if len(shared) == len(moved) == len(nodes):
                dual = block.dual
            elif len(shared):
                dual[np.ix_(moved[shared], moved[shared])] = block.dual[np.ix_(shared, shared)]
            else:
                continue
            entries, row = block.off_diagonal, block.off_diagonal.row_indices()
            kept = (moved[row] >= 0) & (moved[entries.members] >= 0)
            rows.append(moved[row[kept]])
            columns.append(moved[entries.members[kept]])
            values.append(-entries.values[kept] / block.diagonal[row[kept]])
        triplets: Iterator[Array] = (np.concatenate(part) for part in (rows, columns, values))
        return WarmStart(dual, _compressed(len(nodes), *triplets))


def graphical_lasso(
    correlation: Matrix,
    weights: float | Matrix,
    diagonal_weights: float | Vector = 0.0,
    *,
    tol: float = 1e-6,
    max_sweeps: int = 10_000,
    start: Solution | None = None,
) -> Solution:
    """Solve to an optimality residual of at most `tol`, or raise `ConvergenceError`.

    `weights` covers the off-diagonal entries; an infinite one forces a zero.
    """
    p = len(correlation)
    require_memory(2 * p * p, f"the graphical lasso on {p:,} variables")
    problem = Problem(
        read_only(correlation),
        np.require(weights, np.float64, ["C", "W"])
        if np.ndim(weights)
        else np.full((1, p), weights, float),
        np.full(p, diagonal_weights, float),
    )
    if not problem.weights.any():
        return _unpenalized(problem, tol)
    if p <= MOST_FROM_COLD and (found := _by_newton(problem, tol, max_sweeps, start)):
        return found

    def solve(nodes: Indices) -> tuple[Indices, BlockSolution]:
        warm = start.start_for(nodes) if start and start.slow else None
        return nodes, solve_block(problem.restricted(nodes), tol, max_sweeps, warm)

    components = _components(problem)
    large = [nodes for nodes in components if len(nodes) >= _WORTH_A_THREAD]
    with blas_threads_for(max(map(len, components), default=0)):
        blocks = thread_map(solve, large) + [solve(nodes) for nodes in components[len(large) :]]
    diagonal = 1 / (1 + problem.diagonal_weights)
    for nodes, block in blocks:
        diagonal[nodes] = block.diagonal
    slow = any(block.sweeps > _MANY_SWEEPS for _, block in blocks)
    return Solution(tuple(blocks), diagonal, slow or (start is not None and start.slow))


def _by_newton(
    problem: Problem, tol: float, max_steps: int, start: Solution | None
) -> Solution | None:
    limits = np.empty(problem.cov.shape)
    limits[:] = problem.weights
    np.fill_diagonal(limits, problem.diagonal_weights)
    guess = None if start is None else start.precision()
    # The margin leaves room for the rounding in anyone else's check.
    found = polished(problem.cov, limits, guess, 0.9 * tol, max_steps)
    return None if found is None else Solution.of_precision(*found)


def _components(problem: Problem) -> list[Indices]:
    labels = component_labels(problem.cov, problem.weights)
    if np.bincount(labels).max() >= max(2, _DOMINANT * len(labels)):
        return [np.arange(len(labels))]
    return bundles(labels, BUNDLE, least=2)


def _unpenalized(problem: Problem, tol: float) -> Solution:
    try:
        precision = symmetrized(np.linalg.inv(problem.cov + np.diag(problem.diagonal_weights)))
        residual = exact_residual(problem, precision)
    except np.linalg.LinAlgError:
        residual = np.inf
    if not residual <= tol:
        raise ConvergenceError(
            f"the covariance is too close to singular to invert to tol={tol:g}; raise the penalty"
        )
    return Solution.of_precision(precision, residual=residual)


def _compressed(p: int, rows: Indices, columns: Indices, values: Vector) -> SparseRows:
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(p + 1))
    return SparseRows(starts, columns[order], values[order])
