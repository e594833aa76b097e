"""Rules as huge.select runs them, for an estimator's `package_curve`."""

import numpy as np

from workbench.arrays import Vector
from workbench.errors import UnsupportedError
from workbench.models.tuning.rows import rows_for_huge
from workbench.models.tuning.rules import EBIC, StARS
from workbench.models.tuning.search import Search
from workbench.r import tuning as r_tuning
from workbench.results.tuning import Tuning


def huge_curve(search: Search, grid: Vector, **settings: object) -> Tuning:
    """EBIC or StARS over `huge(rows, lambda = grid, **settings)`."""
    rule, rows = search.rule, rows_for_huge(search.data)
    if isinstance(rule, EBIC) and settings["method"] == "glasso":
        return r_tuning.huge_ebic(rows, grid, settings, criterion=rule.criterion, gamma=rule.gamma)
    if not isinstance(rule, StARS):
        raise UnsupportedError(f"huge.select has no {type(rule).__name__} for this method")
    if search.rows().transform is not None:
        raise UnsupportedError("huge.select does not transform each subsample afresh")
    if any((np.ptp(rows[at], axis=0) == 0).any() for at in rule.subsamples(len(rows), search.seed)):
        raise UnsupportedError("huge silently isolates a column that is constant in a subsample")
    return r_tuning.huge_stars(
        rows,
        grid,
        settings,
        rule.stream(search.seed),
        criterion=rule.criterion,
        threshold=rule.threshold,
        subsample=rule.subsample,
        replicates=rule.replicates,
    )
