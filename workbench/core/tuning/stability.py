"""Choosing a graph that is stable over subsamples."""

import functools
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
import scipy

from workbench.arrays import Indices, Sparse, Vector
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.chance import Chance
from workbench.core.tuning.grid import GridSize
from workbench.core.tuning.rules import ALWAYS_WHOLE, GridRule, RandomRule
from workbench.core.tuning.tunable import Search
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.runtime.settings import (
    CountFromTwo,
    Share,
)

_STARS_STAGE = 2
# StARS keeps its subsamples from stage to stage if they hold no more numbers than this.
_KEPT_DOUBLES = 2**24


@dataclass(frozen=True, repr=False)
class StARS(GridRule, RandomRule):
    """The last penalty before the graph's instability over subsamples reaches `threshold`.

    Instability is the mean over pairs of 4 f (1 - f), f being the proportion of subsamples with
    that edge (Liu, Roeder and Wasserman 2010). The defaults are those of huge.select.

    In a small graph, real edges of like strength make it unstable while they enter. So up to 50
    variables, a later stable stretch of the curve is taken if its penalties exceed the chance
    level.

    Parameters
    ----------
    threshold : float
        The instability at which the graph counts as unstable.
    replicates : int
        The number of subsamples.
    subsample : float, optional
        The proportion of the rows in each subsample. By default it is 10 / sqrt(n), or 0.8 up to n
        = 144.
    first_crossing : bool
        Whether to stop where the instability first reaches the threshold, even in a small graph.
        That is the paper's rule and huge's.
    """

    criterion: ClassVar[str] = "instability"
    minimises: ClassVar[bool] = False

    threshold: Share = 0.1
    _: KW_ONLY
    replicates: CountFromTwo = 20
    subsample: Share | None = None
    first_crossing: bool = False
    grid_size: GridSize = 10
    grid_ratio: Share = 0.1

    def subsamples(self, n: int, seed: int) -> list[Indices]:
        share = self.subsample or (10 * math.sqrt(n) / n if n > 144 else 0.8)
        if (size := math.floor(n * share)) < 3:
            raise InputError(f"StARS needs subsamples of at least 3 rows, got {size} of {n}")
        stream = self.stream(seed)
        return [stream.sample(n, size) - 1 for _ in range(self.replicates)]

    def position(self, values: Vector, tie: float = 0.0) -> int:
        unstable = np.flatnonzero(values >= self.threshold)
        return max(int(unstable[0]) - 1, 0) if unstable.size else len(values) - 1

    def choose(self, search: Search) -> Tuning:
        """In a small graph, the choice moves on to a later stable stretch above chance."""
        tuning = super().choose(search)
        if self.first_crossing or search.data.p > ALWAYS_WHOLE:
            return tuning
        level = Chance.of(search.data, search.model.penalty_scale(search.data)).level()
        stable = (tuning.values < self.threshold) & (tuning.penalties > level)
        first = self.position(tuning.values) + 1
        if not (later := np.flatnonzero(stable[first:]) + first).size:
            return tuning
        chosen = int(later[0] + np.argmin(np.append(stable[later[0] :], False))) - 1
        note = (
            "The graph is unstable at larger penalties only because real edges enter there, so "
            "StARS went on to the next stable stretch; first_crossing=True stops at the first."
        )
        return tuning.replaced(chosen=chosen, resumed_above=level, notes=(note,))

    def curve(self, search: Search, grid: Vector) -> Tuning:

        n, p = (rows := search.rows()).n, search.data.p
        cases = self.subsamples(rows.case_count, search.seed)
        subsamples: Sequence[Indices | Data | None] = [rows.rows_of(each) for each in cases]
        if self.replicates * p * (p + n) <= _KEPT_DOUBLES:
            subsamples = [_taken(search, each) for each in subsamples]
        stage = _STARS_STAGE if self.may_stop_early(search.data) else len(grid)
        parts: list[Sparse] = []
        for first in range(0, len(grid), stage):
            work = functools.partial(subsample_edges, search, grid[first : first + stage])
            graphs = [found for found in search.each(work, subsamples) if found is not None]
            if len(graphs) < max(2, self.replicates / 2):
                raise InputError(
                    "a column is constant in most subsamples; drop it, or raise StARS's subsample"
                )
            parts.append(sum(graphs[1:], graphs[0]) / len(graphs))
            if (instability(parts[-1], p) >= self.threshold).any():
                break
        frequencies, lost = scipy.sparse.vstack(parts, format="csr"), self.replicates - len(graphs)
        return self.tuning(
            search,
            grid,
            instability(frequencies, p),
            frequencies=frequencies,
            threshold=self.threshold,
            notes=(f"Subsamples left out for a constant column: {lost}.",) if lost else (),
        )


def _taken(search: Search, rows: Indices | Data | None) -> Data | None:
    """None stands for a subsample with a constant column."""
    try:
        return search.take(rows) if isinstance(rows, np.ndarray) else rows
    except InputError:
        return None


def subsample_edges(
    search: Search, penalties: Vector, rows: Indices | Data | None
) -> Sparse | None:
    """A row of zeros and ones for each penalty, laid out as `Tuning.frequencies` is."""

    if (data := _taken(search, rows)) is None:
        return None
    edges = [fit.edge_positions for fit in search.fits(data, penalties)]
    starts = np.cumsum([0, *map(len, edges)])
    entries = np.ones(starts[-1]), np.concatenate(edges), starts
    return scipy.sparse.csr_array(entries, shape=(len(penalties), data.p**2))


def instability(frequencies: Sparse, p: int) -> Vector:
    spread = frequencies.sum(axis=1) - frequencies.power(2).sum(axis=1)
    values: Vector = 4 * np.maximum(spread, 0) / max(math.comb(p, 2), 1)
    return values
