"""Judging the comparison of two networks. Both sides fit the same permutations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.arrays import Array, Indices
from workbench.checking.causes import Cause
from workbench.checking.check import checks_for
from workbench.checking.difference import Difference
from workbench.core.estimator import Fit
from workbench.methods.comparison.model import NetworkComparison
from workbench.methods.comparison.places import permuted
from workbench.methods.comparison.result import ComparisonFit
from workbench.methods.uncertainty.built_on_fits import BuiltOnFitsCheck
from workbench.methods.uncertainty.refits import Resampled, seeded
from workbench.referee.comparison import due_comparison
from workbench.runtime.r_random import RRandom


@checks_for(NetworkComparison)
class ComparisonCheck(BuiltOnFitsCheck):
    def due(self, fit: ComparisonFit) -> Mapping[str, Array]:
        return due_comparison(fit, self.model)

    def estimates(self, fit: ComparisonFit) -> Mapping[str, Fit]:
        return {"first group": fit.first, "second group": fit.second}

    def resamples(self, ours: Any) -> tuple[Resampled, list[tuple[Indices, int]]]:
        splits = self.model.splits(ours.data, RRandom(seed := ours.provenance.seed))
        source, rows = permuted(ours.data, self.model.estimator, ours.pooled, splits)
        return source, seeded(rows, seed)

    def differences(self, ours: ComparisonFit, theirs: ComparisonFit) -> list[Difference]:
        return [*super().differences(ours, theirs), _in_pooled_rows(ours, theirs)]

    def explain(self, ours: ComparisonFit, theirs: ComparisonFit) -> Cause | None:
        return super().explain(ours, theirs) if _in_pooled_rows(ours, theirs).within else None


def _in_pooled_rows(ours: ComparisonFit, theirs: ComparisonFit) -> Difference:
    spread = np.nanstd(ours.pooled, axis=0)
    own, other = (np.where(np.isnan(fit.pooled), np.inf, fit.pooled) for fit in (ours, theirs))
    return Difference.between("pooled rows", own, other, 1e-7 * spread)
