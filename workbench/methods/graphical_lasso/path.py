"""The graphical lasso along falling penalties, each started from the optima before it."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Indices, Matrix, Vector, read_only
from workbench.methods.graphical_lasso.solver import Solution
from workbench.methods.graphical_lasso.tracking import track_optima
from workbench.runtime.threads import checkpoint, thread_map

# From this size on, two penalties are solved at once. That holds for one thread too, so that the
# number of threads changes no result.
_IN_PAIRS = 150
# Between these stretches, a search can stop early and Ctrl-C can act.
_WORK_IN_A_STRETCH = 2_000_000
_MOST_FAILURES = 3

Solve = Callable[[float, Solution | None], Solution]


class Stretch(NamedTuple):
    """Consecutive optima of a small problem, on the correlation scale."""

    precisions: Array
    log_determinants: Vector
    residuals: Vector
    steps: Indices


def batches(penalties: Vector, p: int) -> Iterator[list[float]]:
    together = 1 + (p >= _IN_PAIRS)
    return (penalties[at : at + together].tolist() for at in range(0, len(penalties), together))


def swept(solve: Solve, penalties: Vector, p: int) -> Iterator[Solution]:
    """By sweeps over the columns, at any size."""
    known: list[tuple[float, Solution]] = []
    for batch in batches(penalties, p):
        found = thread_map(functools.partial(_continued, solve, known), batch)
        known = [*known, *zip(batch, found, strict=True)][-2:]
        yield from found


def _continued(solve: Solve, known: list[tuple[float, Solution]], penalty: float) -> Solution:
    if len(known) < 2 or known[0][0] == known[1][0]:
        return solve(penalty, known[-1][1] if known else None)
    (older, before), (newer, last) = known
    return solve(penalty, last.continued(before, min((penalty - newer) / (newer - older), 2.0)))


def tracked(
    solve: Solve, correlation: Matrix, weights: Matrix, penalties: Vector, tol: float
) -> Iterator[Stretch]:
    """By Newton's method, at the penalties times `weights`. Where that fails, by `solve`."""
    count, p, done, failures = len(penalties), len(correlation), 0, 0
    precisions, outcomes = np.empty((count, p, p)), np.empty((count, 2))
    steps, grid = np.empty(count, np.int64), np.array(penalties, float)
    problem, solution = (read_only(correlation), weights), None
    while done < count:
        checkpoint()
        end = wanted = min(done + _WORK_IN_A_STRETCH // p**3, int(np.sum(grid > 0)))
        if done and failures < _MOST_FAILURES:
            # The margin leaves room for the rounding in anyone else's check.
            end = track_optima(*problem, grid[:end], precisions, outcomes, steps, done, 0.9 * tol)
            failures = failures + 1 if end == done else int(end < wanted)
        else:
            end = done
        if end <= done:
            solution, end = solve(grid[done].item(), solution), done + 1
            precisions[done], steps[done] = solution.precision(), solution.sweeps
            outcomes[done] = np.linalg.slogdet(precisions[done])[1], solution.residual
        yield Stretch(
            precisions[done:end], outcomes[done:end, 0], outcomes[done:end, 1], steps[done:end]
        )
        done = end
