"""The graphical lasso along falling penalties, each started from the optima before it."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from workbench.arrays import Array, Matrix, Vector, log_det, read_only
from workbench.methods.graphical_lasso.solver import Solution
from workbench.methods.graphical_lasso.tracking import EDGES, LOSS, RESIDUAL, STEPS, track_optima
from workbench.runtime.replicates import blas_threads_for
from workbench.runtime.threads import checkpoint, thread_map

# From this size on, two penalties are solved at once. That holds for one thread too, so that the
# number of threads changes no result.
_IN_PAIRS = 150
# Between these stretches, a search can stop early and Ctrl-C can act.
_WORK_IN_A_STRETCH, _LONGEST_STRETCH = 2_000_000, 50

Solve = Callable[[float, Solution | None], Solution]


def batches(penalties: Vector, p: int) -> Iterator[list[float]]:
    together = 1 + (p >= _IN_PAIRS)
    return (penalties[at : at + together].tolist() for at in range(0, len(penalties), together))


def swept(solve: Solve, penalties: Vector, p: int) -> Iterator[Solution]:
    """By sweeps over the columns, at any size."""
    known: list[tuple[float, Solution]] = []
    for batch in batches(penalties, p):
        with blas_threads_for(p):
            found = thread_map(functools.partial(_continued, solve, known), batch)
        known = [*known, *zip(batch, found, strict=True)][-2:]
        yield from found


def _continued(solve: Solve, known: list[tuple[float, Solution]], penalty: float) -> Solution:
    if len(known) < 2 or known[0][0] == known[1][0]:
        return solve(penalty, known[-1][1] if known else None)
    (older, before), (newer, last) = known
    return solve(penalty, last.continued(before, min((penalty - newer) / (newer - older), 2.0)))


def tracked(
    solve: Solve,
    correlation: Matrix,
    weights: Matrix,
    penalties: Vector,
    tol: float,
    max_steps: int,
) -> Iterator[tuple[Array, Matrix]]:
    """Stretches of optima at the penalties times `weights`, with `track_optima`'s outcomes.

    They come from Newton's method until that fails, and from `solve` after that.
    """
    count, p, done = len(penalties), len(correlation), 0
    precisions, outcomes = np.empty((count, p, p)), np.empty((count, 4))
    grid, solution = np.array(penalties, float), None
    problem, positive = (read_only(correlation), read_only(weights)), int(np.count_nonzero(grid))
    precisions[:1] = np.eye(p)
    while done < positive:
        checkpoint()
        wanted = min(done + min(_WORK_IN_A_STRETCH // p**3, _LONGEST_STRETCH), positive)
        # The margin leaves room for the rounding in anyone else's check.
        end = track_optima(
            *problem, grid[:wanted], precisions, outcomes, done, 0.9 * tol, max_steps
        )
        yield precisions[done:end], outcomes[done:end]
        done = end
        if end < wanted:
            break
    for at in range(done, count):
        solution = solve(grid[at].item(), solution)
        precisions[at] = precision = solution.precision()
        outcomes[at, LOSS] = np.vdot(correlation, precision) - log_det(precision)
        outcomes[at, EDGES] = (np.count_nonzero(precision) - p) / 2
        outcomes[at, RESIDUAL], outcomes[at, STEPS] = solution.residual, solution.sweeps
        yield precisions[at : at + 1], outcomes[at : at + 1]
