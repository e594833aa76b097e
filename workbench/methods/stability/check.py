"""Judging the case-dropping bootstrap. Both sides fit the same subsamples."""

from collections.abc import Mapping
from typing import Any

from workbench.arrays import Array, Indices
from workbench.checking.check import checks_for
from workbench.data.observations import Observations
from workbench.methods.stability.model import Stability
from workbench.methods.stability.result import StabilityFit
from workbench.methods.uncertainty.built_on_fits import BuiltOnFitsCheck
from workbench.methods.uncertainty.refits import seeded
from workbench.referee.stability import due_stability


@checks_for(Stability)
class StabilityCheck(BuiltOnFitsCheck):
    def due(self, fit: StabilityFit) -> Mapping[str, Array]:
        return due_stability(fit, self.model)

    def resamples(self, ours: Any) -> tuple[Observations, list[tuple[Indices, int]]]:
        data, seed = ours.data, ours.provenance.seed
        cases = self.model.subsamples(data.case_count, seed)
        return data, seeded([data.rows_of(kept) for kept in cases], seed)

    def resampled_estimator(self, ours: Any) -> Any:
        return self.model.resampled_estimator(ours.estimate)
