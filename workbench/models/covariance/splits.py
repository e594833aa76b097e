"""Tuning an entrywise estimator on splits of the rows."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.data.observations import Observations
from workbench.errors import InputError
from workbench.models.tuning.rules import CrossValidation, GridRule, RandomRule
from workbench.runtime.replicates import run_replicates
from workbench.runtime.settings import require_count, require_number

# A covariance needs two rows.
_FEWEST_ROWS = 2


@dataclass(frozen=True, repr=False)
class RandomSplits(GridRule, RandomRule):
    """Minimise the mean distance from an estimate on some rows to the covariance of the others.

    Each of `replicates` splits trains on R's `sample(n, floor(n * training))`. By default
    `training` is 1 - 1 / log n for thresholds and 1/3 for bandwidths (Bickel and Levina 2008).
    """

    replicates: int = 50
    _: KW_ONLY
    training: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(replicates=require_count("replicates", self.replicates))
        if self.training is not None:
            self._store(training=require_number("training", self.training, above=0, below=1))


SplitRule = RandomSplits | CrossValidation


def training_sets(
    rule: SplitRule, data: Observations, default_share: float, seed: int
) -> list[Indices]:
    n = data.n
    if isinstance(rule, CrossValidation):
        if n < _FEWEST_ROWS * rule.folds:
            raise InputError(f"{n} rows are too few for {rule.folds} folds of two rows each")
        fold_of = rule.fold_of_rows(data, seed)
        return [np.flatnonzero(fold_of != fold) for fold in range(rule.folds)]
    if n < 2 * _FEWEST_ROWS:
        raise InputError(f"{n} rows are too few to split; give a number in place of {rule!r}")
    size = min(
        max(math.floor(n * (rule.training or default_share)), _FEWEST_ROWS), n - _FEWEST_ROWS
    )
    stream = rule.stream(seed)
    return [stream.sample(n, size) - 1 for _ in range(rule.replicates)]


def mean_losses(
    rows: Matrix,
    splits: list[Indices],
    losses: Callable[[Matrix, Matrix, float], Vector],
    *,
    recenter: bool,
) -> Vector:
    """The mean of `losses(training S, test S, the share of rows in training)` over the splits."""

    def covariance(part: Matrix) -> Matrix:
        centred = part - part.mean(axis=0) if recenter else part
        return centred.T @ centred / len(part)

    def score(training: Indices) -> Vector:
        test = np.delete(rows, training, axis=0)
        return losses(covariance(rows[training]), covariance(test), len(training) / len(rows))

    return np.asarray(np.mean(list(run_replicates(score, splits, "splits")), axis=0))
