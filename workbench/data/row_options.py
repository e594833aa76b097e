"""The options by which `Observations` reads a table, and the rows that they leave."""

from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Mask, Vector, locked
from workbench.data.adjustment import Adjustment
from workbench.data.ranks import ScoreKind
from workbench.data.tables import Table, listed
from workbench.errors import InputError
from workbench.runtime.settings import require_choice

Missing = Literal["error", "complete", "pairwise", "em"]
Transform = Literal["shrinkage", "truncation", "skeptic"]
CorrelationKind = Literal["pearson", "kendall", "spearman", "polychoric", "auto"]
LATENT_KINDS = {
    "kendall": "sin(pi tau / 2), from Kendall's tau",
    "spearman": "2 sin(pi rho / 6), from Spearman's rho",
    "polychoric": "polychoric",
    "auto": "polychoric, polyserial or Pearson's, for two, one or no ordinal columns",
}


def checked_reading(
    transform: Transform | None, correlation: CorrelationKind, missing: Missing, mean: object
) -> tuple[ScoreKind | None, CorrelationKind]:
    """The two settings in their one canonical form, if they make sense with the others."""
    require_choice("correlation", correlation, get_args(CorrelationKind))
    if transform is not None:
        require_choice("transform", transform, get_args(Transform))
        by_levels = correlation in ("polychoric", "auto")
        if by_levels or (correlation != "pearson" and transform != "skeptic"):
            raise InputError(
                f"{correlation} correlations depend on the order of the values alone, so they "
                f"take no {transform} transform; choose one of the two"
            )
    if transform == "skeptic":
        transform, correlation = None, "spearman" if correlation == "pearson" else correlation
    if mean is not None and (transform is not None or correlation != "pearson"):
        raise InputError("a known mean has no use once the values are replaced by their ranks")
    if missing == "em" and correlation != "pearson":
        raise InputError(
            f'EM gives no {correlation} correlations: choose missing="pairwise", or keep EM '
            'and choose transform="shrinkage" in their place'
        )
    return transform, correlation


def usable_rows(table: Table, missing: Missing) -> Mask:
    gaps = np.isnan(table.values)
    if not gaps.any():
        return np.ones(len(gaps), bool)
    if missing == "error":
        choices = " or ".join(f'"{choice}"' for choice in get_args(Missing)[1:])
        raise InputError(
            f"{table.cell(gaps)} is missing ({gaps.sum()} missing in all); choose "
            f"wb.Observations(table, missing=...) or --missing: {choices}"
        )
    return np.asarray(~(gaps.any(axis=1) if missing == "complete" else gaps.all(axis=1)))


def checked_mean(mean: ArrayLike, names: tuple[str, ...]) -> Vector:
    if isinstance(mean, pd.Series) and not isinstance(mean.index, pd.RangeIndex):
        mean = mean.rename(str).reindex(names)
    problem = InputError(f"mean must be one finite number, or one for each of {len(names)} columns")
    try:
        vector = np.broadcast_to(np.asarray(mean, dtype=np.float64), len(names)).copy()
    except (TypeError, ValueError):
        raise problem from None
    if not np.isfinite(vector).all():
        raise problem
    return locked(vector)


def adjustable_rows(
    adjustment: Adjustment, missing: Missing, correlation: CorrelationKind, mean: object
) -> Mask:
    """The rows that have a person and covariates, if the other options allow removing those."""
    if mean is not None:
        raise InputError("a known mean has no use once within or covariates has removed the means")
    if correlation in ("polychoric", "auto"):
        raise InputError(
            f"within and covariates leave no levels for {correlation} correlations; choose "
            'correlation="pearson" or "spearman"'
        )
    if missing == "error" and not (known := adjustment.is_known).all():
        lacking = [adjustment.within] if adjustment.persons.min() < 0 else adjustment.covariates
        raise InputError(
            f"row {known.argmin() + 1} has no value for {listed(lacking)}; leave such rows out "
            'with missing="complete" or "pairwise" (--missing)'
        )
    return adjustment.is_known
