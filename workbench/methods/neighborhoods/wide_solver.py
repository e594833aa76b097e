"""Node regressions from the observations, for a p whose correlation matrix is too large to hold.

Each node is solved on the correlations among a few candidates. One matrix product then checks a
block of nodes against all variables, and those that violate the optimality conditions join.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.arrays import Indices, Matrix, Vector, read_only
from workbench.kernels.gram_lasso import workspace
from workbench.kernels.regression import EXACT_FIT, Stage, solve_nodes
from workbench.kernels.sparse_rows import SparseRows
from workbench.methods.neighborhoods.solver import Regressions, Solver
from workbench.runtime.threads import checkpoint, thread_map

_NODES_PER_BLOCK = 256
_FEWEST_ADMITTED = 32
# Variables this close to entering join with the violators, which usually saves a check.
_NEARLY = 0.7


def wide_solver(standardized: Matrix) -> Solver:
    """`standardized` has one row for each observation, and columns whose mean square is 1."""
    variables = np.ascontiguousarray(standardized.T)
    variables /= np.sqrt(len(standardized))

    def solve(
        stage: Stage, units: Vector, start: SparseRows, pilot: SparseRows | None
    ) -> Regressions:
        """The only pilot at this size is the lasso, which is also the start."""
        task = _Task(variables, stage, units, start, adaptive=pilot is not None)
        return Regressions.stacked(thread_map(task.solve_block, _blocks(len(variables))))

    return solve


def largest_product(standardized: Matrix, units: Vector) -> float:
    """The largest off-diagonal covariance in `units`, without the whole matrix."""
    variables, largest = standardized.T * units[:, None], 0.0
    for nodes in _blocks(len(variables)):
        products = variables[nodes] @ variables[nodes[0] :].T
        np.fill_diagonal(products, 0.0)
        largest = max(largest, products.max(), -products.min())
    return largest / len(standardized)


def _blocks(p: int) -> Iterator[Indices]:
    return (np.arange(at, min(at + _NODES_PER_BLOCK, p)) for at in range(0, p, _NODES_PER_BLOCK))


@dataclass(frozen=True, slots=True)
class _Task:
    variables: Matrix
    stage: Stage
    units: Vector
    start: SparseRows
    adaptive: bool

    def solve_block(self, nodes: Indices) -> Regressions:
        candidates = {node: self._start_of(node)[0] for node in nodes.tolist()}
        answers: dict[int, Regressions] = {}
        pending = list(candidates)
        while pending:
            checkpoint()
            answers |= {node: self._solve_among(node, candidates[node]) for node in pending}
            if self.adaptive:
                break
            errors = np.array([self._error(node, answers[node].coefficients) for node in pending])
            checked, pending = zip(pending, errors @ self.variables.T, strict=True), []
            for node, gradient in checked:
                joining = self._joining(node, gradient, candidates[node], answers[node])
                if joining.size:
                    candidates[node] = np.concatenate([candidates[node], joining])
                    pending.append(node)
        return Regressions.stacked(list(answers.values()))

    def _start_of(self, node: int) -> tuple[Indices, Vector]:
        span = slice(self.start.starts[node], self.start.starts[node + 1])
        return self.start.members[span], self.start.values[span]

    def _solve_among(self, node: int, candidates: Indices) -> Regressions:
        """The candidates begin with the start's members, and the node goes last."""
        values, chosen = self._start_of(node)[1], np.append(candidates, node)
        variables = self.variables[chosen]
        pilot = np.append(values, 0.0)[None] if self.adaptive else np.empty((1, 0))
        ends, members, values, variances, residuals, steps = solve_nodes(
            read_only(variables @ variables.T), np.array([len(candidates)]), self.units[chosen],
            self.stage, pilot, np.array([0, len(values)]), np.arange(len(values)), values,
            workspace(len(chosen)),
        )  # fmt: skip
        return Regressions(SparseRows(ends, chosen[members], values), variances, residuals, steps)

    def _error(self, node: int, row: SparseRows) -> Vector:
        error: Vector = self.variables[node] - row.values @ self.variables[row.members]
        return error

    def _joining(
        self, node: int, gradient: Vector, candidates: Indices, answer: Regressions
    ) -> Indices:
        """Also adds the other variables' violations to the answer's residual."""
        if self.stage.square_root:
            if answer.variances[0] < EXACT_FIT:
                return candidates[:0]
            gradient /= np.sqrt(answer.variances[0])
        weights = (self.stage.height / self.units[node]) / self.units
        excess = np.abs(gradient, out=gradient) - weights
        excess[candidates] = excess[node] = -np.inf
        answer.residuals[0] = max(answer.residuals[0], worst := excess.max())
        if worst <= 0.9 * self.stage.tol:
            return candidates[:0]
        near = np.flatnonzero(excess > (_NEARLY - 1) * weights)
        return near[np.argsort(-excess[near])[: max(len(candidates), _FEWEST_ADMITTED)]]
