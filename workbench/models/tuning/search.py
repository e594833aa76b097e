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
from workbench.data.totals import dependence, refuse_totals
from workbench.errors import InputError
from workbench.models.tuning.chance import chance_level
from workbench.models.tuning.rows import held_out_rows, rows_for_huge, usable_folds
from workbench.models.tuning.rules import (
    BIC,
    EBIC,
    RIC,
    Automatic,
    ChanceLevel,
    CrossValidation,
    EdgeCount,
    GridRule,
    Rule,
    StARS,
)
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
_ROWS_FOR_BIC = 3
# One edge is expected by chance, and this many come once in 270 times.
_CLEARLY_MORE_THAN_CHANCE = 5
_STEP_DOWN, _NARROWEST_BRACKET, _SMALLEST_SHARE, _CLOSE_COUNT = 0.85, 1.0001, 1e-4, 0.02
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
    rule = search.rule
    if isinstance(rule, Automatic):
        return _automatic(search, rule)
    if isinstance(rule, EdgeCount):
        return curve(search, _bracketing_penalties(search, rule))
    if not isinstance(rule, GridRule):
        return curve(search, np.empty(0))
    tuning = _on_grids(search, rule)
    if isinstance(rule, StARS) and not rule.first_crossing and search.data.p <= _ALWAYS_WHOLE:
        return _past_real_edges(search, rule, tuning)
    if (
        isinstance(rule, EBIC)
        and isinstance(search.model.penalty, EBIC)
        and search.model.finds_graph
    ):
        found = dependence(search.data) if search.data.p <= _ALWAYS_WHOLE else None
        if found:
            note = f"Edges may be false, because {found}."
            return dataclasses.replace(tuning, notes=(note, *tuning.notes))
    return tuning


def _automatic(search: Search, rule: Automatic) -> Tuning:
    model, data = search.model, search.data
    n = data.require_n("choosing a penalty")
    if not model.finds_graph:
        grid = {name: getattr(rule, name) for name in ("grid", "grid_size", "grid_ratio")}
        used = BIC(**grid) if n >= _ROWS_FOR_BIC * data.p else EBIC(rule.gamma, **grid)
        return _on_grids(dataclasses.replace(search, rule=used), used)
    wide = n <= data.p
    if not wide:
        refuse_totals(data, copies=True, otherwise="state the penalty")
    if not model.penalizes_correlations:
        return _on_grids(search, rule)
    why = f"EBIC needs more rows than variables, and here n={n:,} for {data.p:,}"
    if not wide:
        by_ebic, level = _on_grids(search, rule), chance_level(data, model.penalty_scale(data))
        if by_ebic.penalty <= level:
            return by_ebic
        kept, clear = (model.at(at).fit(data).edge_count for at in (by_ebic.penalty, level))
        if clear < _CLEARLY_MORE_THAN_CHANCE or 2 * kept >= clear:
            return by_ebic
        why = f"EBIC keeps only {kept:,} of the {clear:,} edges that stand out from chance"
    note = (
        f"{why}. So the penalty is the correlation that about one pair would exceed by chance. "
        "wb.EBIC() and wb.EdgeCount(k), or --penalty ebic and edge-count:edges=K, choose otherwise."
    )
    by_chance = curve(dataclasses.replace(search, rule=ChanceLevel()), np.empty(0))
    return dataclasses.replace(by_chance, notes=(note,))


def _past_real_edges(search: Search, rule: StARS, tuning: Tuning) -> Tuning:
    """Move StARS's choice on to a later stable stretch whose edges cannot be chance."""
    level = chance_level(search.data, search.model.penalty_scale(search.data))
    stable = (tuning.values < rule.threshold) & (tuning.penalties > level)
    first = rule.choose(tuning.values) + 1
    if not (later := np.flatnonzero(stable[first:]) + first).size:
        return tuning
    start = int(later[0])
    chosen = start + int(np.argmin(np.append(stable[start:], False))) - 1
    note = (
        "The graph is unstable at larger penalties only because real edges enter there, so StARS "
        "went on to the next stable stretch; first_crossing=True stops at the first."
    )
    return dataclasses.replace(tuning, chosen=chosen, resumed_above=level, notes=(note,))


def _bracketing_penalties(search: Search, rule: EdgeCount) -> Vector:
    """Penalties that close in on the count: down in steps until it is passed, then by halving."""
    model, data = search.model, search.data
    if rule.edges > math.comb(data.p, 2):
        raise InputError(
            f"{data.p} variables have only {math.comb(data.p, 2):,} pairs, got {rule!r}"
        )
    largest = model.largest_penalty(data) or 1.0
    high, low, tried = largest, 0.0, []
    while high > _NARROWEST_BRACKET * max(low, _SMALLEST_SHARE * largest):
        penalty = math.sqrt(high * low) if low else high * _STEP_DOWN
        count = model.at(penalty).fit(data).edge_count
        tried.append(penalty)
        if abs(count - rule.edges) <= _CLOSE_COUNT * rule.edges:
            break
        high, low = (penalty, low) if count < rule.edges else (high, penalty)
    return np.sort(tried)[::-1]


def _on_grids(search: Search, rule: GridRule) -> Tuning:
    data = search.data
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
    if isinstance(rule, ChanceLevel):
        scale, in_r = search.model.penalty_scale(search.data), search.backend != NATIVE
        level = np.array([chance_level(search.data, scale, rule.false_edges, in_r=in_r)])
        return Tuning(criterion=rule.criterion, penalties=level, values=level, chosen=0)
    if isinstance(rule, EdgeCount):
        counts = np.array([fit.edge_count for fit in search.fits(search.data, grid)])
        misses = np.abs(counts - rule.edges).astype(float)
        chosen = int(misses.argmin())
        return Tuning(
            criterion=rule.criterion,
            penalties=grid,
            values=misses,
            chosen=chosen,
            parameters=counts,
        )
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
    fold_of = rule.fold_of_rows(search.rows(), search.seed)
    folds, notes = usable_folds(search.rows(), fold_of)
    losses = np.array(list(search.each(functools.partial(_fold_losses, search, grid), folds)))
    sizes = np.array([len(fold) for fold in folds])
    values = np.average(losses, axis=0, weights=sizes)
    with np.errstate(invalid="ignore"):
        variance = np.average((losses - values) ** 2, axis=0, weights=sizes) / (len(folds) - 1)
    return _lowest(rule, grid, values, standard_error=np.sqrt(variance), notes=notes)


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
