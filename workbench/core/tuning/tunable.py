"""Estimators whose settings a rule may choose, and the search that joins the two."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from workbench.arrays import Array, Indices, Vector
from workbench.core.estimator import Estimator, backend
from workbench.core.graph import HasGraph
from workbench.core.result import NATIVE
from workbench.core.specification import Specification, resolve_seed
from workbench.core.tuned_fit import PenalizedFit, Tuning
from workbench.core.tuning import gaussian
from workbench.core.tuning.grid import Grid
from workbench.core.tuning.path import PenaltyPath
from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.data.inputs import as_data, require_rows
from workbench.data.observations import Observations
from workbench.errors import InputError
from workbench.runtime.memory import require_memory
from workbench.runtime.progress import track
from workbench.runtime.replicates import Outcome, Task, blas_threads_for, run_replicates
from workbench.runtime.settings import require_count, require_number

F = TypeVar("F", bound=PenalizedFit)

# Of curves whose least values are within this share of each other, the sparser fit's is taken.
CURVE_TIE = 1e-6


class TooDense(InputError):
    """There is no usable estimate at `value` of a setting, so a search need go no further."""

    def __init__(self, message: str, value: float) -> None:
        super().__init__(message, value)
        self.value = value

    def __str__(self) -> str:
        return str(self.args[0])


class Split(NamedTuple):
    number: int
    held_out: Indices


@dataclass(frozen=True, repr=False)
class Rule(Specification):
    """A way to choose a setting from the data."""

    criterion: ClassVar[str]
    # Only a rule that minimises its criterion can choose several settings together.
    minimises: ClassVar[bool] = False

    def curve(self, search: "Search", grid: Vector) -> Tuning:
        """The criterion at the values in `grid`, and the choice among them."""
        raise NotImplementedError

    def choose(self, search: "Search") -> Tuning:
        """The whole search, which also decides which values to try."""
        return self.curve(search, np.empty(0))

    def short_of(self, search: "Search", value: float) -> "Rule | None":
        """The same rule on the values that give sparser fits than `value`, if there are any."""
        return None


@dataclass(frozen=True, slots=True)
class Search:
    """One tuning question. It varies the first of the model's settings that holds a rule."""

    model: "Tunable[Any]"
    rule: Rule
    data: Data
    backend: str
    seed: int

    @property
    def setting(self) -> str:
        return next(iter(self.model.searched))

    def fixing(self, settings: Mapping[str, float]) -> Self:
        return dataclasses.replace(self, model=dataclasses.replace(self.model, **settings))

    def rows(self, *, gaps: bool = True) -> Observations:
        """The observations; those of all groups together, if there are several."""
        data = self.data.pooled if isinstance(self.data, Grouped) else self.data
        advice = f"give a number as its {self.setting}"
        if any(rule.criterion == "EBIC" for rule in self.model.rules):
            advice = "use wb.EBIC(), which needs only the correlations and n"
        return require_rows(data, type(self.rule).__name__, advice, gaps=gaps)

    def take(self, rows: Indices) -> Observations | Grouped:
        return (self.data if isinstance(self.data, Grouped) else self.rows()).take(rows)

    def fits(self, data: Data, grid: Vector) -> Iterator[Any]:
        """One fit at a time, from the sparsest to the densest."""
        if self.backend == NATIVE and self.setting == self.model.tuned_fields[0]:
            return self.model.descend(data, grid)
        models = (self.model.at(value, self.setting) for value in grid)
        return (model.fit(data, backend=self.backend) for model in models)

    def scores(self, grid: Vector) -> Iterator[tuple[float, int]]:
        """Each fit's deviance and its number of parameters."""
        if self.backend == NATIVE and self.setting == self.model.tuned_fields[0]:
            return self.model.scores_along(self.data, grid)
        return map(self.model.scores_of, self.fits(self.data, grid))

    def each(self, work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]:
        label = type(self.rule).__name__
        if self.backend == NATIVE:
            return run_replicates(work, tasks, label)
        # Calls to R take turns anyway, and only this thread's are recorded.
        return track(map(work, tasks), label, len(tasks))

    def tuning(self) -> Tuning:
        """With several rules, there is a curve for each combination of the later rules' grids."""
        if not (later := dict(list(self.model.searched.items())[1:])):
            return self.rule.choose(self)
        grids = [
            self.model.grids(rule, self.data, name)[0].tolist()
            for name, rule in later.items()
            if isinstance(rule, Grid) and type(rule) is type(self.rule) and rule.minimises
        ]
        if len(grids) < len(later):
            raise InputError(
                f"{' and '.join(self.model.searched)} are chosen together, so give them rules of "
                "one kind that minimise a criterion, such as wb.EBIC() or wb.CrossValidation()"
            )
        combinations = (dict(zip(later, at, strict=True)) for at in itertools.product(*grids))
        curves = [self.rule.choose(self.fixing(at)).replaced(fixed=at) for at in combinations]
        # Past some value a later setting changes nothing, and rounding must not choose there.
        least = min(curve.values[curve.chosen] for curve in curves)
        best = next(c for c in curves if c.values[c.chosen] <= least + CURVE_TIE * abs(least))
        return best.replaced(others=tuple(curve for curve in curves if curve is not best))


@dataclass(frozen=True, repr=False)
class Tunable(Estimator[F]):
    """An estimator whose `tuned_fields` may each hold one of its `rules` in place of a number.

    It then searches, and fits at the numbers chosen, so its backends and its check see only
    numbers. The methods under "What a subclass may supply" suit a Gaussian fit as they stand.
    """

    tuned_fields: ClassVar[tuple[str, ...]] = ("penalty",)
    rules: ClassVar[tuple[type[Rule], ...]]
    path_grid: ClassVar[Grid] = Grid(grid_size=30, grid_ratio=0.1)
    path_type: ClassVar[type[PenaltyPath[Any]]] = PenaltyPath
    finds_graph: ClassVar[bool] = False
    held_out_criterion: ClassVar[str] = "held-out loss"
    # False if the loss is a distance between matrices, in which all splits count alike.
    loss_is_per_row: ClassVar[bool] = True
    # Of criterion values within this share of each other, the sparser fit's is taken.
    tie: ClassVar[float] = 0.0

    @property
    def searched(self) -> dict[str, Rule]:
        """The settings that hold a rule."""
        settings = ((name, vars(self)[name]) for name in self.tuned_fields)
        return {name: value for name, value in settings if isinstance(value, Rule)}

    @property
    def tuning_rule(self) -> Rule | None:
        return next(iter(self.searched.values()), None)

    @property
    def is_random(self) -> bool:
        return any(vars(rule).get("random_state", 0) is None for rule in self.searched.values())

    def at(self, value: float | Rule, setting: str | None = None) -> Self:
        """The same question with another value of a tuned setting, by default the first."""
        return dataclasses.replace(self, **{setting or self.tuned_fields[0]: value})

    def settled(self, tuning: Tuning) -> Self:
        """The same question with the numbers that were chosen in place of the rules."""
        return dataclasses.replace(self, **tuning.fixed, **{tuning.setting: tuning.penalty})

    def penalty_on(self, data: Data) -> float:
        """The first tuned setting, as a number."""
        if not isinstance(value := vars(self)[self.tuned_fields[0]], float | int):
            raise InputError(
                f"a bare result does not say which {self.tuned_fields[0]} {value!r} chose, so "
                "give the number"
            )
        return value

    def search(self, data: Data, backend: str, seed: int) -> Search:
        for rule in self.searched.values():
            if not isinstance(rule, self.rules):
                offered = ", ".join(kind.__name__ for kind in self.rules)
                raise InputError(
                    f"{type(self).__name__} cannot be tuned by {rule!r}; use {offered}"
                )
        return Search(self, next(iter(self.searched.values())), data, backend, seed)

    def solve(self, data: Data, backend: str, seed: int) -> F:
        if not self.searched:
            return super().solve(data, backend, seed)
        # Threads cost more than they save on small matrices, and a search has threads of its own.
        with blas_threads_for(data.p):
            return self._tuned(self.search(data, backend, seed))

    def _tuned(self, search: Search) -> F:
        try:
            fit = self.chosen_fit(search, tuning := search.tuning())
        except TooDense as error:
            if (shorter := search.rule.short_of(search, error.value)) is None:
                raise
            fit = self._tuned(dataclasses.replace(search, rule=shorter))
            return fit.replaced(notes=(*fit.notes, f"The grid was cut short: {error}."))
        return fit.replaced(notes=fit.notes + tuning.notes)

    def path(
        self, data: object, penalties: Iterable[float] | None = None, *, seed: int | None = None
    ) -> PenaltyPath[F]:
        """Fit each value in place of this one's penalty or bandwidth, with warm starts.

        By default the values are the grid of a rule that the user chose. Without one, they are 30
        log-spaced penalties from the empty fit's down to a tenth of it, or for a regression 100
        down to a hundredth.
        """
        checked, setting = as_data(data), self.tuned_fields[0]
        if isinstance(checked, Grouped) and not self.joins_groups:
            raise InputError("a path takes one sample, so pass one of the groups' `.samples`")
        if penalties is None:
            rule = vars(self)[setting]
            own = isinstance(rule, Grid) and rule != getattr(type(self), setting, None)
            penalties = self.grids(rule if own else self.path_grid, checked, setting)[0]
        given = list(penalties) if isinstance(penalties, Iterable) else []
        if not given:
            raise InputError(f"a path needs a sequence of at least one penalty, got {penalties!r}")
        grid = np.array([require_number("each penalty", value, at_least=0) for value in given])
        require_memory(
            len(grid) * self.doubles_in_fit(checked),
            f"a path of {len(grid)} fits",
            "take fewer penalties, or a tuning rule, which keeps one fit at a time",
        )
        descent = self.descend(checked, distinct := np.unique(grid)[::-1])
        steps = track(distinct, "path", len(distinct))
        if self.at(grid[0]).is_random:
            seed = resolve_seed(seed)
            fits = {value: self.at(value).fit(checked, seed=seed) for value in steps}
        else:
            fits = {value: self.at(value).answered(descent.__next__, NATIVE) for value in steps}
        return self.path_type(grid, tuple(fits[value] for value in grid), setting)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> F:
        return next(self.descend(data, np.array([self.penalty_on(data)])))

    # What a subclass may supply.

    def descend(self, data: Data, penalties: Vector) -> Iterator[F]:
        """Native fits along the first tuned setting, with warm starts where the solver has them.

        A subclass defines this, or else a native backend.

        Each must equal `self.at(penalty).fit(data)` within `tol`, but needs no model or provenance.
        """
        return (self.at(penalty).fit(data) for penalty in penalties)

    def grids(self, rule: Grid, data: Data, setting: str) -> list[Array]:
        """Values from the sparsest fit's to the densest's; then longer grids, to try in turn."""
        return list(rule.grids(self.largest_penalty(data)))

    def is_densest(self, value: float, data: Data) -> bool:
        return value == 0

    @property
    def penalizes_correlations(self) -> bool:
        """Whether a pair first enters the graph when its correlation exceeds the penalty."""
        return self.finds_graph and vars(self).get("shape") != "adaptive"

    def penalty_scale(self, data: Data) -> Vector:
        """The standard deviations of the variables as the penalty sees them."""
        return np.ones(data.p) if vars(self).get("standardize", True) else data.scale

    def largest_penalty(self, data: Data) -> float:
        """The smallest penalty that selects nothing, where default grids start."""
        return gaussian.largest_covariance(data.correlation, self.penalty_scale(data))

    def doubles_in_fit(self, data: Data) -> float:
        """The memory that one fit holds, in 8-byte numbers."""
        return data.p**2

    def deviance(self, fit: F) -> float:
        """-2 log-likelihood, up to a constant. EBIC and BIC use this and the next three."""
        return gaussian.deviance(fit)

    def parameter_count(self, fit: F) -> int:
        """How many penalised parameters are not zero."""
        assert isinstance(fit, HasGraph)
        return fit.edge_count

    def scores_of(self, fit: F) -> tuple[float, int]:
        return self.deviance(fit), self.parameter_count(fit)

    def scores_along(self, data: Data, penalties: Vector) -> Iterator[tuple[float, int]]:
        """Those of the fits of `descend`. A quick solver can spare making the fits."""
        return map(self.scores_of, self.descend(data, penalties))

    def log_candidates(self, data: Data) -> float:
        """EBIC charges log n + 2 gamma times this for each parameter. A regression has log p."""
        return 2 * math.log(data.p)

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        """A lower bound on the deviance along a grid, which lets a long search stop early."""
        return -math.inf

    def held_out(self, search: Search, training: Data, rows: Indices) -> Any:
        """The rows as `held_out_loss` takes them: standardised as `training` is, or as groups."""
        if isinstance(training, Observations):
            return gaussian.held_out_rows(search.rows(), training, rows)
        return search.take(rows)

    def held_out_loss(self, fit: F, rows: Any) -> float:
        return gaussian.held_out_loss(fit, rows)

    def training_share(self, n: int) -> float:
        """The share of the rows on which a random split trains, unless its rule says otherwise."""
        return 1 - 1 / math.log(n)

    def split_losses(self, search: Search, grid: Vector) -> Callable[[Split], Iterable[float]]:
        """A function that gives the held-out loss of each value in `grid` on one split."""
        return functools.partial(self._losses_of_fits, search, grid)

    def _losses_of_fits(self, search: Search, grid: Vector, split: Split) -> Iterator[float]:
        training, rows = self.parts(search, split)
        return (self.held_out_loss(fit, rows) for fit in search.fits(training, grid))

    def parts(self, search: Search, split: Split) -> tuple[Data, Any]:
        try:
            training = search.take(np.delete(np.arange(search.rows().n), split.held_out))
            return training, self.held_out(search, training, split.held_out)
        except InputError as error:
            raise InputError(f"in one fold of the cross-validation, {error}") from error

    def package_curve(self, search: Search, grid: Vector) -> Tuning | None:
        """The search as an R backend runs it by itself.

        With None, the backend fits each value in turn and the workbench scores those fits.
        """
        return None

    def package_fits(self, data: Data, grid: Vector, backend: str) -> Iterable[F]:
        """The fits from which an R backend's curve is computed."""
        return (self.at(value).fit(data, backend=backend) for value in grid)

    def chosen_fit(self, search: Search, tuning: Tuning) -> F:
        fit = self.settled(tuning).solve(search.data, search.backend, search.seed)
        return fit.replaced(tuning=tuning)


def checked_penalty(name: str, penalty: object) -> float | Rule:
    if isinstance(penalty, Rule):
        return penalty
    if isinstance(penalty, str) or (isinstance(penalty, type) and issubclass(penalty, Rule)):
        raise InputError(
            f"{name} must be a number >= 0 or a rule, such as wb.EBIC() (on the command line: "
            "automatic, ebic, bic, chance-level, edge-count:edges=N, cross-validation, stars or "
            f"ric); got {penalty!r}"
        )
    return require_number(name, penalty, at_least=0)


def checked_bandwidth(name: str, bandwidth: object, narrowest: int = 0) -> int | Rule:
    """A whole number, or a rule whose grid holds such numbers."""
    if isinstance(bandwidth, Rule):
        for width in bandwidth.bandwidths(narrowest) if isinstance(bandwidth, Grid) else ():
            checked_bandwidth(name, width, narrowest)
        return bandwidth
    if isinstance(bandwidth, str):
        rules = "wb.CrossValidation() or wb.RandomSplits()"
        raise InputError(
            f"{name} must be a whole number, or a rule such as {rules}; got {bandwidth!r}"
        )
    if isinstance(bandwidth, np.floating) and bandwidth.is_integer():
        bandwidth = int(bandwidth)
    return require_count(name, bandwidth, at_least=narrowest, at_most=10**9)


Penalty = Annotated[float | Rule, checked_penalty]
Bandwidth = Annotated[int | Rule, checked_bandwidth]
