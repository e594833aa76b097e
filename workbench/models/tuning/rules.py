"""Tuning rules: plain values that stand in for a penalty."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Indices, Vector
from workbench.data.observations import Observations
from workbench.errors import InputError
from workbench.models.base import call_text
from workbench.runtime.r_random import RRandom
from workbench.runtime.settings import require_count, require_flag, require_number

# A default grid grows by a factor of ten at a time, at most this often.
_EXTENSIONS = 2
# At the largest penalty the first edge is about to enter; rounding must not decide whether it has.
_CLEAR_OF_ROUNDING = 1 + 1e-12
_LONGEST_GRID = 10_000


@dataclass(frozen=True, repr=False)
class Rule:
    """A way to choose a penalty from the data."""

    criterion: ClassVar[str]

    def __post_init__(self) -> None:
        """Each kind of rule validates its own fields."""

    def _store(self, **settings: object) -> None:
        for name, value in settings.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return call_text(self)


@dataclass(frozen=True, repr=False, kw_only=True)
class GridRule(Rule):
    """Searches `grid`, or else `grid_size` log-spaced penalties.

    Those run from the smallest that selects nothing down to `grid_ratio` times it.
    """

    grid: tuple[float, ...] | ArrayLike | None = None
    grid_size: int = 100
    grid_ratio: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(
            grid=None if self.grid is None else _descending(self.grid),
            grid_size=require_count("grid_size", self.grid_size, at_least=2),
            grid_ratio=require_number("grid_ratio", self.grid_ratio, above=0, below=1),
        )
        if self.grid_size > _LONGEST_GRID:
            raise InputError(f"grid_size must be at most {_LONGEST_GRID:,}, got {self.grid_size}")

    def grids(self, largest: float) -> Iterator[Vector]:
        """The grid, from large to small; then, unless it was given, ever longer ones."""
        if self.grid is not None:
            yield np.array(self.grid)
            return
        step = math.log(self.grid_ratio) / (self.grid_size - 1)
        decade = min(math.ceil(math.log(0.1) / step - 1e-9), self.grid_size)
        for extension in range(_EXTENSIONS + 1):
            grid = (largest or 1.0) * np.exp(step * np.arange(self.grid_size + extension * decade))
            grid[0] *= _CLEAR_OF_ROUNDING
            yield grid

    def choose(self, values: Vector) -> int:
        """The position chosen on a criterion curve. Ties go to the larger penalty."""
        return int(np.argmin(values))


@dataclass(frozen=True, slots=True, repr=False)
class _SavedState:
    words: tuple[int, ...]

    def __repr__(self) -> str:
        return "<saved .Random.seed>"


@dataclass(frozen=True, repr=False, kw_only=True)
class RandomRule(Rule):
    """Draws what R draws after `set.seed(seed)`.

    `random_state`, a `wb.RRandom` or a saved `.Random.seed`, takes the seed's place. It is copied,
    so the rule gives the same answer every time.
    """

    random_state: _SavedState | RRandom | ArrayLike | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        state = self.random_state
        if state is not None and not isinstance(state, _SavedState):
            stream = state if isinstance(state, RRandom) else RRandom.from_state(state)
            self._store(random_state=_SavedState(tuple(stream.state.tolist())))

    def stream(self, seed: int) -> RRandom:
        if isinstance(self.random_state, _SavedState):
            return RRandom.from_state(self.random_state.words)
        return RRandom(seed)


@dataclass(frozen=True, repr=False)
class EBIC(GridRule):
    """Minimise -2 log-likelihood + edges (log n + 4 gamma log p) (Foygel and Drton 2010).

    The default grid is that of qgraph's EBICglasso.
    """

    criterion: ClassVar[str] = "EBIC"

    gamma: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(gamma=require_number("gamma", self.gamma, at_least=0))


@dataclass(frozen=True, repr=False)
class BIC(EBIC):
    """Minimise -2 log-likelihood + edges log n: EBIC with gamma = 0."""

    criterion: ClassVar[str] = "BIC"

    gamma: float = field(default=0.0, init=False)


@dataclass(frozen=True, repr=False)
class Automatic(EBIC):
    """EBIC where it works, and otherwise `ChanceLevel`. The result says when it is the second.

    EBIC needs more rows than variables. With few rows to spare it also tends to select nothing, so
    it gives way where it keeps under half of five or more edges that stand out from chance.

    For a regression or a sparse covariance it is BIC, or EBIC with under three rows a variable.
    """


@dataclass(frozen=True, repr=False)
class ChanceLevel(Rule):
    """The correlation that about `false_edges` pairs would exceed if all were independent.

    It is a quantile of the correlation of independent normal variables, at a tail of at most 1%.
    Skewed or heavy-tailed columns have larger chance correlations, so it is raised to what rotating
    the rows against each other shows. It needs no search and no random numbers.
    """

    criterion: ClassVar[str] = "chance correlation"

    false_edges: float = 1.0

    def __post_init__(self) -> None:
        self._store(false_edges=require_number("false_edges", self.false_edges, above=0))


@dataclass(frozen=True, repr=False)
class EdgeCount(Rule):
    """A penalty that gives about this many edges: within 2%, if any penalty does.

    It says nothing about whether those edges are real.
    """

    criterion: ClassVar[str] = "distance from the edges asked for"

    edges: int

    def __post_init__(self) -> None:
        self._store(edges=require_count("edges", self.edges))


@dataclass(frozen=True, repr=False)
class CrossValidation(GridRule, RandomRule):
    """Minimise the loss on held-out rows, averaged over all rows.

    The folds are R's `sample(rep(1:folds, length.out = n))`, as in glmnet.
    """

    criterion: ClassVar[str] = "held-out loss"

    folds: int = 5
    _: KW_ONLY
    grid_size: int = 30

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(folds=require_count("folds", self.folds, at_least=2))

    def fold_of_rows(self, data: Observations, seed: int) -> Indices:
        """Each row's fold, counted from 0.

        The copies of a row in a bootstrap resample share a fold, or they would predict each other.
        """
        distinct, copy_of = np.unique(data.source_rows, return_inverse=True)
        n = len(distinct)
        if self.folds > n or n - math.ceil(n / self.folds) < 2:
            raise InputError(f"{n} rows are too few for {self.folds} folds")
        return self.stream(seed).sample(np.arange(n) % self.folds)[copy_of]


@dataclass(frozen=True, repr=False)
class StARS(GridRule, RandomRule):
    """The last penalty before the graph's instability over subsamples reaches `threshold`.

    Instability is the mean over pairs of 4 f (1 - f), f being the share of subsamples with that
    edge (Liu, Roeder and Wasserman 2010). `subsample` is the share of rows in each: by default
    10 / sqrt(n), or 0.8 up to n = 144. The defaults are those of huge.select.

    In a small graph, real edges of like strength make it unstable while they enter. So up to 50
    variables, a later stable stretch of the curve is taken if its penalties exceed the chance
    level. `first_crossing` turns that off, which is the paper's rule and huge's.
    """

    criterion: ClassVar[str] = "instability"

    threshold: float = 0.1
    _: KW_ONLY
    replicates: int = 20
    subsample: float | None = None
    first_crossing: bool = False
    grid_size: int = 10
    grid_ratio: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(
            threshold=require_number("threshold", self.threshold, above=0, below=1),
            replicates=require_count("replicates", self.replicates, at_least=2),
        )
        require_flag("first_crossing", self.first_crossing)
        if self.subsample is not None:
            self._store(subsample=require_number("subsample", self.subsample, above=0, below=1))

    def subsamples(self, n: int, seed: int) -> list[Indices]:
        share = self.subsample or (10 * math.sqrt(n) / n if n > 144 else 0.8)
        if (size := math.floor(n * share)) < 3:
            raise InputError(f"StARS needs subsamples of at least 3 rows, got {size} of {n}")
        stream = self.stream(seed)
        return [stream.sample(n, size) - 1 for _ in range(self.replicates)]

    def choose(self, values: Vector) -> int:
        unstable = np.flatnonzero(values >= self.threshold)
        return max(int(unstable[0]) - 1, 0) if unstable.size else len(values) - 1


@dataclass(frozen=True, repr=False)
class RIC(RandomRule):
    """The smallest penalty that removes every edge once rotating the rows has made all spurious.

    A rotation shifts one variable's rows against another's. The penalty is the least, over
    `replicates` rotations, of the largest correlation between two variables (Zhao et al. 2012).
    """

    criterion: ClassVar[str] = "largest spurious correlation"

    replicates: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(replicates=require_count("replicates", self.replicates))

    def rotations(self, n: int, seed: int) -> Indices:
        if n <= self.replicates:
            return np.arange(1, n + 1)
        return self.stream(seed).sample(n, self.replicates)


def checked_penalty(penalty: object) -> float | Rule:
    """For `__post_init__`: a number that is not negative, or a rule."""
    if isinstance(penalty, Rule):
        return penalty
    if isinstance(penalty, str) or (isinstance(penalty, type) and issubclass(penalty, Rule)):
        raise InputError(
            "penalty must be a number >= 0 or a rule, such as wb.EBIC() (on the command line: "
            "automatic, ebic, bic, chance-level, edge-count:edges=N, cross-validation, stars or "
            f"ric); got {penalty!r}"
        )
    return require_number("penalty", penalty, at_least=0)


def _descending(grid: object) -> tuple[float, ...]:
    values = np.asarray(grid, dtype=object).ravel()
    if not values.size:
        raise InputError("grid needs at least one penalty")
    checked = {require_number("each penalty of the grid", value, at_least=0) for value in values}
    return tuple(sorted(checked, reverse=True))
