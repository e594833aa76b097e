"""Every variable's penalised regression on the others, threaded over the variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Matrix, Vector, read_only
from workbench.kernels.gram_lasso import workspace
from workbench.kernels.regression import EXACT_FIT, Stage, solve_nodes
from workbench.kernels.sparse_rows import SparseRows
from workbench.methods.penalized.shaped import Shaping
from workbench.runtime.threads import checkpoint, thread_count, thread_map

_NODES_PER_CALL = 32
_WORTH_THREADS = 100


class Regressions(NamedTuple):
    """Row j holds node j's coefficients on the correlation scale."""

    coefficients: SparseRows
    variances: Vector
    residuals: Vector
    iterations: int

    @classmethod
    def stacked(cls, parts: Sequence["Regressions"]) -> "Regressions":
        rows = [part.coefficients for part in parts]
        sizes = np.concatenate([[0], *(np.diff(row.starts) for row in rows)])
        return cls(
            SparseRows(
                np.cumsum(sizes),
                np.concatenate([row.members for row in rows]),
                np.concatenate([row.values for row in rows]),
            ),
            np.concatenate([part.variances for part in parts]),
            np.concatenate([part.residuals for part in parts]),
            max(part.iterations for part in parts),
        )


# Solves one stage for all nodes, given the units, a start and perhaps an adaptive pilot.
Solver = Callable[[Stage, Vector, SparseRows, SparseRows | None], Regressions]


@dataclass(frozen=True, slots=True)
class Solution:
    """`convex` is the last convex stage: the only safe warm start, as it has no local minima."""

    final: Regressions
    convex: SparseRows
    lasso_pilot: Regressions | None = None


def regress_nodes(
    solver: Solver,
    problem: Shaping,
    units: Vector,
    penalty: float,
    start: Solution | None = None,
    pilot: SparseRows | None = None,
) -> Solution:
    """Without a `pilot`, the adaptive weights come from the lasso at the same penalty."""
    begin = SparseRows.empty(len(units)) if start is None else start.convex

    def solve(stage: Stage, rows: SparseRows, pilot: SparseRows | None = None) -> Regressions:
        answer = solver(stage, units, rows, pilot)
        # The square-root loss has no gradient at an exact fit; callers test for one.
        judged = answer.variances >= EXACT_FIT if problem.square_root else slice(None)
        problem.require_accuracy(answer.residuals[judged].max(initial=0.0))
        return answer

    if pilot is not None:
        final = solve(problem.final_stage(penalty), begin, pilot)
        return Solution(final, final.coefficients)
    lasso = solve(problem.lasso_stage(penalty), begin)
    if problem.shape == "lasso" or penalty == 0:
        return Solution(lasso, lasso.coefficients)
    pilot = lasso.coefficients if problem.shape == "adaptive" else None
    final = solve(problem.final_stage(penalty), lasso.coefficients, pilot)
    return Solution(final, lasso.coefficients, None if pilot is None else lasso)


def gram_solver(correlation: Matrix) -> Solver:
    gram, p = read_only(correlation), len(correlation)
    calls = [np.arange(at, min(at + _NODES_PER_CALL, p)) for at in range(0, p, _NODES_PER_CALL)]

    def solve(
        stage: Stage, units: Vector, start: SparseRows, pilot: SparseRows | None
    ) -> Regressions:
        def solve_share(share: list[Indices]) -> list[Regressions]:
            work, answers = workspace(p), []
            for nodes in share:
                checkpoint()
                starts = start.starts[nodes[0] : nodes[-1] + 2]
                ends, members, values, variances, residuals, steps = solve_nodes(
                    gram, nodes, units, stage, _dense_rows(pilot, nodes, p),
                    starts, start.members, start.values, work,
                )  # fmt: skip
                # The copies release the kernel's full-size buffers.
                rows = SparseRows(ends, members.copy(), values.copy())
                answers.append(Regressions(rows, variances, residuals, steps))
            return answers

        count = min(thread_count(), len(calls)) if p >= _WORTH_THREADS else 1
        shares = thread_map(solve_share, [calls[first::count] for first in range(count)])
        return Regressions.stacked([shares[at % count][at // count] for at in range(len(calls))])

    return solve


def least_squares_pilot(correlation: Matrix) -> Matrix:
    """Row j holds node j's unpenalised coefficients."""
    precision = np.linalg.inv(correlation)
    pilot: Matrix = -precision / np.diag(precision)[:, None]
    np.fill_diagonal(pilot, 0.0)
    return pilot


def as_sparse_rows(matrix: Matrix) -> SparseRows:
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return SparseRows(starts, np.ascontiguousarray(columns), matrix[rows, columns])


def _dense_rows(rows: SparseRows | None, nodes: Indices, p: int) -> Matrix:
    if rows is None:
        return np.empty((len(nodes), 0))
    starts = rows.starts[nodes[0] : nodes[-1] + 2]
    span, dense = slice(starts[0], starts[-1]), np.zeros((len(nodes), p))
    dense[np.repeat(np.arange(len(nodes)), np.diff(starts)), rows.members[span]] = rows.values[span]
    return dense
