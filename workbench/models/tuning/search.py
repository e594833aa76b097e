"""Running a rule: its criterion along a grid, and what to do at the grid's ends."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from workbench.arrays import Indices, Vector
from workbench.data.base import Data
from workbench.data.inputs import require_rows
from workbench.data.observations import Observations
from workbench.errors import InputError
from workbench.models.tuning.rows import held_out_rows, rows_for_huge
from workbench.models.tuning.rules import EBIC, RIC, CrossValidation, GridRule, Rule, StARS
from workbench.native.precision.rotations import largest_rotated_product
from workbench.r.tuning import rotation_values
from workbench.results.base import NATIVE
from workbench.results.tuning import Tuning
from workbench.runtime.progress import track
from workbench.runtime.replicates import run_replicates

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# Up to this many variables, a whole curve costs too little to cut short.
_ALWAYS_WHOLE = 50
# Edges can leave as the penalty falls; an early stop assumes that this share of their number stays.
_LASTING_SHARE = 0.9
_STARS_STAGE = 2
# StARS keeps its subsamples from stage to stage if they hold no more numbers than this.
_KEPT_DOUBLES = 2**24
_NO_ROWS = "use wb.EBIC(), which needs only the correlations and n"


@dataclass(frozen=True, slots=True)
class Search:
    """One tuning question. `model` is a `PenalizedEstimator`."""

    model: Any
    rule: Rule
    data: Data
    backend: str
    seed: int

    @property
    def may_stop_early(self) -> bool:
        """A grid that the user gave is always searched to its end."""
        default_grid = isinstance(self.rule, GridRule) and self.rule.grid is None
        return default_grid and self.data.p > _ALWAYS_WHOLE

    def rows(self, *, gaps: bool = True) -> Observations:
        return require_rows(self.data, type(self.rule).__name__, _NO_ROWS, gaps=gaps)

    def fits(self, data: Data, penalties: Vector) -> Iterator[Any]:
        if self.backend == NATIVE:
            fits: Iterator[Any] = self.model.descend(data, penalties)
            return fits
        return (self.model.at(penalty).fit(data, backend=self.backend) for penalty in penalties)

    def each(self, work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]:
        label = type(self.rule).__name__
        if self.backend == NATIVE:
            return run_replicates(work, tasks, label)
        # Calls to R take turns anyway, and only this thread's are recorded.
        return track(map(work, tasks), label, len(tasks))


def choose_penalty(search: Search) -> Tuning:
    rule, data = search.rule, search.data
    if not isinstance(rule, GridRule):
        return curve(search, np.empty(0))
    grids = list(rule.grids(search.model.largest_penalty(data)))
    # With no more rows than variables the likelihood is unbounded, so going on cannot help.
    if isinstance(rule, EBIC) and data.require_n(rule.criterion) <= data.p:
        del grids[1:]
    for grid in grids:
        tuning = curve(search, grid)
        complete = tuning.parameters is not None and tuning.parameters[-1] == math.comb(data.p, 2)
        if rule.choose(tuning.values) < len(grid) - 1 or complete or data.p == 1:
            break
    return dataclasses.replace(
        tuning, notes=tuning.notes + _grid_notes(rule, tuning, grids[0], grid)
    )


def curve(search: Search, grid: Vector) -> Tuning:
    """The rule's criterion on `grid`, and its choice."""
    rule = search.rule
    if isinstance(rule, RIC):
        return _rotation(search, rule)
    own: Tuning | None = search.model.package_curve(search, grid)
    if own is not None:
        return own
    if isinstance(rule, EBIC):
        return _information(search, rule, grid)
    if isinstance(rule, CrossValidation):
        return _cross_validation(search, rule, grid)
    assert isinstance(rule, StARS)
    return _stability(search, rule, grid)


def _grid_notes(rule: GridRule, tuning: Tuning, first: Vector, last: Vector) -> tuple[str, ...]:
    notes, searched = [], len(tuning.penalties)
    if len(last) > len(first):
        notes.append(
            f"The choice fell on the end of the grid, {first[-1]:.3g}, so the grid was extended "
            f"to {last[-1]:.3g}."
        )
    if searched < len(last):
        notes.append(
            f"The search stopped after {searched} of {len(last)} penalties, "
            "because the rest are too small to be chosen."
        )
    if isinstance(rule, StARS) and tuning.values[0] >= rule.threshold:
        notes.append("Even the largest penalty of the grid is unstable, so that one was taken.")
    elif tuning.chosen == len(last) - 1:
        notes.append("The choice is the smallest penalty of the grid; a smaller one may be better.")
    elif tuning.chosen == 0 and rule.grid is not None:
        notes.append("The choice is the largest penalty of the grid; a larger one may be better.")
    elif tuning.chosen == 0:
        notes.append("The choice is the largest penalty of the grid, which selects nothing.")
    return tuple(notes)


def _lowest(rule: GridRule, grid: Vector, values: Vector, **columns: Any) -> Tuning:
    if np.isnan(values).any() or np.isinf(values).all():
        raise InputError(f"the {rule.criterion} is not finite on this grid; try larger penalties")
    return Tuning(
        criterion=rule.criterion,
        penalties=grid[: len(values)],
        values=values,
        chosen=rule.choose(values),
        **columns,
    )


def _information(search: Search, rule: EBIC, grid: Vector) -> Tuning:
    model, data = search.model, search.data
    price = math.log(data.require_n(rule.criterion)) + 2 * rule.gamma * model.log_candidates(data)
    floor = model.deviance_floor(data, grid[-1]) if search.may_stop_early else -math.inf
    deviances, counts, best = [], [], math.inf
    for fit in track(search.fits(data, grid), rule.criterion, len(grid)):
        deviances.append(model.deviance(fit))
        counts.append(model.parameter_count(fit))
        best = min(best, deviances[-1] + price * counts[-1])
        if floor + price * _LASTING_SHARE * counts[-1] > best:
            break
    deviance, parameters = np.array(deviances), np.array(counts)
    values = deviance + price * parameters
    return _lowest(rule, grid, values, deviance=deviance, parameters=parameters)


def _cross_validation(search: Search, rule: CrossValidation, grid: Vector) -> Tuning:
    fold_of = rule.fold_of_rows(search.rows().n, search.seed)
    folds = [np.flatnonzero(fold_of == fold) for fold in range(rule.folds)]
    losses = np.array(list(search.each(functools.partial(_fold_losses, search, grid), folds)))
    sizes = np.bincount(fold_of)
    values = np.average(losses, axis=0, weights=sizes)
    with np.errstate(invalid="ignore"):
        variance = np.average((losses - values) ** 2, axis=0, weights=sizes) / (rule.folds - 1)
    return _lowest(rule, grid, values, standard_error=np.sqrt(variance))


def _fold_losses(search: Search, grid: Vector, held_out: Indices) -> list[float]:
    data = search.rows()
    try:
        training = data.take(np.delete(np.arange(data.n), held_out))
        rows = held_out_rows(data, training, held_out)
    except InputError as error:
        raise InputError(f"in one fold of the cross-validation, {error}") from error
    return [search.model.held_out_loss(fit, rows) for fit in search.fits(training, grid)]


def _stability(search: Search, rule: StARS, grid: Vector) -> Tuning:
    from scipy.sparse import vstack

    data, p = search.rows(), search.data.p
    subsamples: Sequence[Indices | Observations | None] = rule.subsamples(data.n, search.seed)
    if rule.replicates * p * (p + data.n) <= _KEPT_DOUBLES:
        subsamples = [_taken(data, rows) for rows in subsamples]
    stage = _STARS_STAGE if search.may_stop_early else len(grid)
    parts: list[csr_array] = []
    for first in range(0, len(grid), stage):
        work = functools.partial(subsample_edges, search, grid[first : first + stage])
        graphs = [found for found in search.each(work, subsamples) if found is not None]
        if len(graphs) < max(2, rule.replicates / 2):
            raise InputError(
                "a column is constant in most subsamples; drop it, or raise StARS's subsample"
            )
        parts.append(sum(graphs[1:], graphs[0]) / len(graphs))
        if (instability(parts[-1], p) >= rule.threshold).any():
            break
    frequencies = vstack(parts, format="csr")
    lost = rule.replicates - len(graphs)
    return _lowest(
        rule,
        grid,
        instability(frequencies, p),
        frequencies=frequencies,
        threshold=rule.threshold,
        notes=(f"Subsamples left out for a constant column: {lost}.",) if lost else (),
    )


def _taken(data: Observations, rows: Indices | Observations | None) -> Observations | None:
    """None stands for a subsample with a constant column."""
    try:
        return data.take(rows) if isinstance(rows, np.ndarray) else rows
    except InputError:
        return None


def subsample_edges(
    search: Search, penalties: Vector, rows: Indices | Observations | None
) -> "csr_array | None":
    """A row of zeros and ones for each penalty, laid out as `Tuning.frequencies` is."""
    from scipy.sparse import csr_array

    if (data := _taken(search.rows(), rows)) is None:
        return None
    edges = [np.sort(search.model.edge_positions(fit)) for fit in search.fits(data, penalties)]
    starts = np.cumsum([0, *map(len, edges)])
    entries = np.ones(starts[-1]), np.concatenate(edges), starts
    return csr_array(entries, shape=(len(penalties), data.p**2))


def instability(frequencies: "csr_array", p: int) -> Vector:
    spread = frequencies.sum(axis=1) - frequencies.power(2).sum(axis=1)
    values: Vector = 4 * np.maximum(spread, 0) / max(math.comb(p, 2), 1)
    return values


def _rotation(search: Search, rule: RIC) -> Tuning:
    data = search.rows(gaps=False)
    rows = data.standardized() * search.model.penalty_scale(data)
    if search.backend == NATIVE:
        rotations = rule.rotations(data.n, search.seed)
        work = functools.partial(largest_rotated_product, rows)
        values = np.array(list(run_replicates(work, rotations.tolist(), "RIC")))
    else:
        by_huge = search.backend == "huge"
        rotations, values = rotation_values(
            rows_for_huge(data) if by_huge else rows,
            rule.replicates,
            rule.stream(search.seed),
            by_huge=by_huge,
        )
    return Tuning(
        criterion=RIC.criterion,
        penalties=values,
        values=values,
        chosen=int(values.argmin()),
        rotations=rotations,
    )
