"""Base classes for estimators whose `penalty` may be a tuning rule.

A subclass declares the field `penalty: float | Rule`, stores `checked_penalty(self.penalty)`, and
returns a `PenalizedFit`. Its `@backend` methods only ever see a number. Its check derives from
`checking.penalized.PenalizedCheck` and also sees only numbers. The methods under "What a subclass
may supply" have defaults that suit a Gaussian fit with a `precision`.
"""

import dataclasses
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.data.base import Data
from workbench.data.inputs import as_data
from workbench.errors import InputError
from workbench.models.base import Estimator, resolve_seed
from workbench.models.tuning.rules import (
    EBIC,
    RIC,
    ChanceLevel,
    CrossValidation,
    EdgeCount,
    GridRule,
    RandomRule,
    Rule,
    StARS,
)
from workbench.models.tuning.search import Search, choose_penalty
from workbench.results.base import NATIVE
from workbench.results.graphs import GraphFit, standardized_precision
from workbench.results.path import PenaltyPath
from workbench.results.tuning import PenalizedFit, Tuning
from workbench.runtime.memory import require_memory
from workbench.runtime.progress import track
from workbench.runtime.settings import require_number

F = TypeVar("F", bound=PenalizedFit)

_ROWS_AT_ONCE = 512


@dataclass(frozen=True, repr=False)
class PenalizedEstimator(Estimator[F]):
    """Takes a rule in place of its penalty: searches, then fits at the number chosen."""

    # The rules that make sense for it. BIC is a kind of EBIC.
    rules: ClassVar[tuple[type[Rule], ...]] = (EBIC, CrossValidation)
    finds_graph: ClassVar[bool] = False

    @property
    def penalizes_correlations(self) -> bool:
        """Whether a pair first enters the graph when its correlation exceeds the penalty."""
        return self.finds_graph and getattr(self, "shape", "lasso") != "adaptive"

    @property
    def tuning_rule(self) -> Rule | None:
        penalty = getattr(self, "penalty", None)
        return penalty if isinstance(penalty, Rule) else None

    @property
    def is_random(self) -> bool:
        return isinstance(self.tuning_rule, RandomRule) and self.tuning_rule.random_state is None

    def at(self, penalty: float | Rule) -> Self:
        """The same question with another penalty."""
        return dataclasses.replace(self, penalty=penalty)  # type: ignore[call-arg]

    def fit(self, data: object, *, backend: str = NATIVE, seed: int | None = None) -> F:
        rule = self.tuning_rule
        if rule is None or backend not in self.backends():
            return super().fit(data, backend=backend, seed=seed)
        if not isinstance(rule, self.rules):
            offered = ", ".join(kind.__name__ for kind in self.rules)
            raise InputError(f"{type(self).__name__} cannot be tuned by {rule!r}; use {offered}")
        search = Search(self, rule, as_data(data), backend, resolve_seed(seed))
        return self.answered(lambda: self.tuned(search), backend, search.seed)

    def tuned(self, search: Search) -> F:
        tuning = choose_penalty(search)
        fit = self.chosen_fit(search, tuning)
        return dataclasses.replace(fit, penalty=tuning.penalty, notes=fit.notes + tuning.notes)

    # What a subclass may supply.

    def descend(self, data: Data, penalties: Vector) -> Iterator[F]:
        """Native fits, one at a time, at penalties from large to small.

        Override it for warm starts. Each must equal `self.at(penalty).fit(data)` within `tol`,
        but need not be stamped with a model or provenance.
        """
        return (self.at(penalty).fit(data) for penalty in penalties)

    def penalty_scale(self, data: Data) -> Vector:
        """The standard deviations of the variables as the penalty sees them."""
        return np.ones(data.p) if getattr(self, "standardize", True) else data.scale

    def largest_penalty(self, data: Data) -> float:
        """The smallest penalty that selects nothing, where default grids start."""
        scale, largest = self.penalty_scale(data), 0.0
        for first in range(0, data.p, _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            block = np.abs(data.correlation[rows]) * np.outer(scale[rows], scale)
            largest = max(largest, float(np.triu(block, first + 1).max()))
        return largest

    def deviance(self, fit: F) -> float:
        """-2 log-likelihood of the standardised data, up to a constant; for EBIC and BIC."""
        precision = standardized_precision(fit)
        loss = np.vdot(fit.data.correlation, precision) - _log_determinant(precision)
        return fit.data.require_n("an information criterion") * float(loss)

    def parameter_count(self, fit: F) -> int:
        """How many penalised parameters are not zero; for EBIC and BIC."""
        assert isinstance(fit, GraphFit)
        return fit.edge_count

    def log_candidates(self, data: Data) -> float:
        """EBIC charges log n + 2 gamma times this for each parameter. A regression has log p."""
        return 2 * math.log(data.p)

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        """A lower bound on the deviance along a grid, which lets a long search stop early."""
        return -math.inf

    def held_out_loss(self, fit: F, rows: Matrix) -> float:
        """The mean loss of `rows`, which are centred and scaled as `fit.data.standardized()` is."""
        precision = standardized_precision(fit)
        return float(np.vdot(rows @ precision, rows)) / len(rows) - _log_determinant(precision)

    def package_curve(self, search: Search, grid: Vector) -> Tuning | None:
        """The search as an R package runs it by itself.

        With None, the backend fits each penalty in turn and the workbench scores those fits.
        """
        return None

    def chosen_fit(self, search: Search, tuning: Tuning) -> F:
        """The fit at the penalty chosen, with its curve."""
        fit = self.at(tuning.penalty).fit(search.data, backend=search.backend, seed=search.seed)
        return dataclasses.replace(fit, tuning=tuning)


@dataclass(frozen=True, repr=False)
class PenalizedGraphEstimator(PenalizedEstimator[F]):
    """One whose fits are also `GraphFit`s, which adds `path`, StARS and RIC."""

    rules: ClassVar[tuple[type[Rule], ...]] = (
        EBIC,
        CrossValidation,
        StARS,
        RIC,
        ChanceLevel,
        EdgeCount,
    )
    finds_graph: ClassVar[bool] = True

    def path(self, data: object, penalties: Iterable[float] | None = None) -> PenaltyPath[Any]:
        """Fit each penalty in place of this one, from large to small with warm starts.

        By default: the grid of a rule that the user chose, or else 30 log-spaced penalties from the
        empty graph's down to a tenth of it.
        """
        checked = as_data(data)
        if penalties is None:
            rule = self.tuning_rule
            if not isinstance(rule, GridRule) or rule == getattr(type(self), "penalty", None):
                rule = GridRule(grid_size=30, grid_ratio=0.1)
            penalties = next(rule.grids(self.largest_penalty(checked)))
        if not isinstance(penalties, Iterable):
            raise InputError(f"penalties must be a sequence of numbers, got {penalties!r}")
        grid = np.array([require_number("each penalty", value, at_least=0) for value in penalties])
        if not grid.size:
            raise InputError("a path needs at least one penalty")
        require_memory(
            len(grid) * self.doubles_in_fit(checked),
            f"a path of {len(grid)} fits",
            "take fewer penalties, or a tuning rule, which keeps one fit at a time",
        )
        order = np.argsort(-grid, kind="stable")
        descent = self.descend(checked, grid[order])
        stamped = (self.at(grid[at]).answered(descent.__next__, NATIVE) for at in order)
        fits: list[Any] = list(track(stamped, "path", len(grid)))
        return PenaltyPath(grid, tuple(fits[rank] for rank in np.argsort(order)))

    # What a subclass may supply.

    def doubles_in_fit(self, data: Data) -> float:
        """The memory that one fit holds, in 8-byte numbers."""
        return data.p**2

    def edge_positions(self, fit: F) -> Indices:
        """i * p + j for each edge i < j; for StARS. Override it to spare a dense adjacency."""
        assert isinstance(fit, GraphFit)
        positions = np.flatnonzero(fit.adjacency)
        above: Indices = positions[positions // fit.data.p < positions % fit.data.p]
        return above


def _log_determinant(precision: Matrix) -> float:
    try:
        return 2 * float(np.log(np.diag(np.linalg.cholesky(precision))).sum())
    except np.linalg.LinAlgError:
        return -math.inf
