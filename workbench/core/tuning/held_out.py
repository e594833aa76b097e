"""Choosing by the loss on rows that the fit has not seen."""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from workbench.arrays import Indices, Vector
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.grid import GridSize
from workbench.core.tuning.rules import GridRule, RandomRule
from workbench.core.tuning.tunable import Search, Split
from workbench.data.observations import Observations
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.runtime.settings import Count, CountFromTwo, Share

# A covariance needs two rows.
_FEWEST_ROWS = 2
# A large graph whose held-out loss has risen this many times running only overfits from there on.
_RISES = 4


@dataclass(frozen=True, repr=False, kw_only=True)
class SplitRule(GridRule, RandomRule):
    """A person's rows stay together, and so do a row's copies, or they would predict each other."""

    criterion: ClassVar[str] = "held-out loss"

    def splits(self, search: Search) -> list[Split]:
        raise NotImplementedError

    def curve(self, search: Search, grid: Vector) -> Tuning:
        model, splits, notes = search.model, self.splits(search), tuple[str, ...]()
        if model.loss_is_per_row:
            splits, notes = _usable(search.rows(), splits)
        sizes = [len(split.held_out) if model.loss_is_per_row else 1 for split in splits]
        early = self.may_stop_early(search.data) and model.finds_graph and model.loss_is_per_row
        for rises in (_RISES if early else len(grid), len(grid)):
            work = functools.partial(_until_rising, model.split_losses(search, grid), rises)
            # Each split stops by itself, and the curve goes as far as all of them went.
            losses = np.column_stack(list(zip(*search.each(work, splits), strict=False)))
            if (reached := losses.shape[1]) == len(grid) or (sizes @ losses).argmin() < reached - 2:
                break
        values, error = np.average(losses, axis=0, weights=sizes), None
        # Random splits overlap, so their spread says nothing of the mean's error.
        if model.loss_is_per_row and isinstance(self, CrossValidation):
            with np.errstate(invalid="ignore"):
                spread = np.average((losses - values) ** 2, axis=0, weights=sizes)
            error = np.sqrt(spread / (len(splits) - 1))
        criterion = model.held_out_criterion
        return self.tuning(
            search, grid, values, criterion=criterion, standard_error=error, notes=notes
        )


@dataclass(frozen=True, repr=False)
class CrossValidation(SplitRule):
    """Minimise the loss on held-out rows, averaged over all rows.

    The folds are R's `sample(rep(1:folds, length.out = n))`, as in glmnet.

    Parameters
    ----------
    folds : int
        The number of folds, at least 2.
    """

    folds: CountFromTwo = 5
    _: KW_ONLY
    grid_size: GridSize = 30

    def fold_of_rows(self, data: Observations, seed: int) -> Indices:
        """Each row's fold, counted from 0."""
        distinct, copy_of = np.unique(data.source_cases, return_inverse=True)
        n = len(distinct)
        if self.folds > n or n - math.ceil(n / self.folds) < _FEWEST_ROWS:
            raise InputError(f"{n} rows are too few for {self.folds} folds")
        return self.stream(seed).sample(np.arange(n) % self.folds)[copy_of]

    def splits(self, search: Search) -> list[Split]:
        data = search.rows()
        if not search.model.loss_is_per_row and data.n < _FEWEST_ROWS * self.folds:
            raise InputError(f"{data.n} rows are too few for {self.folds} folds of two rows each")
        fold_of = self.fold_of_rows(data, search.seed)
        return [Split(fold, np.flatnonzero(fold_of == fold)) for fold in range(self.folds)]


@dataclass(frozen=True, repr=False)
class RandomSplits(SplitRule):
    """Minimise the loss on held-out rows, averaged over random splits.

    Each split trains on R's `sample(n, floor(n * training))`.

    Parameters
    ----------
    replicates : int
        The number of splits.
    training : float, optional
        The proportion of the rows on which each split trains. By default it is 1 - 1 / log n, and
        1/3 for banding and tapering (Bickel and Levina 2008).
    """

    replicates: Count = 50
    _: KW_ONLY
    training: Share | None = None

    def splits(self, search: Search) -> list[Split]:
        distinct, copy_of = np.unique(search.rows().source_cases, return_inverse=True)
        if (n := len(distinct)) < 2 * _FEWEST_ROWS:
            raise InputError(f"{n} rows are too few to split; give a number in place of {self!r}")
        size = math.floor(n * (self.training or search.model.training_share(n)))
        size, stream = min(max(size, _FEWEST_ROWS), n - _FEWEST_ROWS), self.stream(search.seed)
        trainings = (stream.sample(n, size) - 1 for _ in range(self.replicates))
        return [
            Split(number, np.flatnonzero(~np.isin(copy_of, training)))
            for number, training in enumerate(trainings)
        ]


def _until_rising(
    losses_of: Callable[[Split], Iterable[float]], rises: int, split: Split
) -> list[float]:
    found: list[float] = []
    for loss in losses_of(split):
        found.append(loss)
        if len(found) > rises and (np.diff(found[-rises - 1 :]) > 0).all():
            break
    return found


def _usable(data: Observations, splits: list[Split]) -> tuple[list[Split], tuple[str, ...]]:
    """The splits in whose training rows every column varies, and a note on the others."""
    trainings = (np.delete(data.raw, split.held_out, axis=0) for split in splits)
    constant = [~(np.fmax.reduce(rows) > np.fmin.reduce(rows)) for rows in trainings]
    usable = [split for split, columns in zip(splits, constant, strict=True) if not columns.any()]
    if not (lost := len(splits) - len(usable)):
        return splits, ()
    names = listed(np.array(data.names)[np.any(constant, axis=0)])
    if len(usable) < 2:
        raise InputError(
            f"in nearly every fold of the cross-validation, {names} is constant; drop it"
        )
    return usable, (f"Folds left out, because {names} is constant without them: {lost}.",)
