"""Explaining a difference in two criterion curves by the fits from which they are computed."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.arrays import Vector
from workbench.checking.compare import compare_fits, same_numbers
from workbench.checking.comparison import Cause
from workbench.data.base import Data
from workbench.models.graphs.neighborhood_selection import NeighborhoodSelection
from workbench.models.tuning.rows import rows_for_huge
from workbench.models.tuning.search import Outcome, Search, Task, choose_penalty, curve
from workbench.r.graph_estimators import huge_correlation, huge_neighborhoods
from workbench.results.neighborhoods import NeighborhoodFit
from workbench.results.tuning import Tuning


class _Unexplained(Exception):
    """One fit along the grid neither agrees nor is explained."""


@dataclass(frozen=True)
class _Checked(Search):
    """Hands the rule the fits of backend `other`, each checked against the native one."""

    other: str
    causes: list[Cause | None]

    def fits(self, data: Data, penalties: Vector) -> Iterator[Any]:
        for at, native in enumerate(super().fits(data, penalties)):
            model = self.model.at(penalties[at])
            if self.other == "huge" and isinstance(model, NeighborhoodSelection):
                along = functools.partial(_as_huge_select, model, data, penalties[: at + 1])
                theirs = model.answered(along, self.other)
            else:
                theirs = model.fit(data, backend=self.other)
            comparison = compare_fits(dataclasses.replace(native, model=model), theirs, fresh=True)
            if not comparison.verdict.passed:
                raise _Unexplained
            self.causes.append(comparison.cause)
            yield theirs

    def each(self, work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]:
        # Only this thread's calls to R are recorded.
        return map(work, tasks)


def _as_huge_select(model: NeighborhoodSelection, data: Data, path: Vector) -> NeighborhoodFit:
    """Which of several optima huge reaches depends on its path, and on its own rounding."""
    correlation = huge_correlation(rows_for_huge(data))
    return model.from_standardized(data, huge_neighborhoods(correlation, path.tolist()))


def explain_by_fits(search: Search, ours: Tuning, theirs: Tuning, backend: str) -> Cause | None:
    """Each side's fits must give that side's curve, and every pair of them must check out."""
    if ours.rotations is not None or not same_numbers(choose_penalty(search), ours):
        return None
    checked = _Checked(
        search.model, search.rule, search.data, search.backend, search.seed, backend, []
    )
    try:
        if not same_numbers(curve(checked, ours.penalties), theirs):
            return None
    except _Unexplained:
        return None
    if not (names := [cause.name for cause in checked.causes if cause]):
        return None
    return Cause(
        "; ".join(dict.fromkeys(names)),
        f"that is confirmed for {len(names):,} of the {len(checked.causes):,} fits along the grid, "
        f"the rest agree, and each side's fits give its {ours.criterion}.",
    )
