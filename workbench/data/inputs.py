"""From whatever a user passes as data to validated input."""

from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.data.observations import Observations
from workbench.data.typed import looks_like_a_matrix
from workbench.errors import InputError


def as_data(source: object) -> Data:
    """A bare array or DataFrame is always observations, so one that looks otherwise is refused."""
    if isinstance(source, Data):
        return source
    refuse_disguised_covariance(source)
    return Observations(source)


def refuse_disguised_covariance(table: object) -> None:
    if looks_like_a_matrix(table):
        raise InputError(
            "the table is square and symmetric, or a triangle, so it looks like a covariance or "
            "correlation matrix: pass wb.Covariance(S, n=...) or --covariance; if its rows are "
            "observations, pass wb.Observations(table) or --observations"
        )


def require_rows(data: Data, purpose: str, advice: str, *, gaps: bool = False) -> Observations:
    """Return `data` if its covariance is that of its rows, as they stand in `values`.

    `gaps` is for callers that only resample with `take`: it also admits missing cells and latent
    correlations. `advice` names a method that works without rows.
    """
    if isinstance(data, Grouped):
        raise InputError(f"{purpose} takes one sample, so pass one of the groups' `.samples`")
    if not isinstance(data, Observations):
        raise InputError(f"{purpose} needs the observations, not a covariance matrix; {advice}")
    if data.is_latent and not gaps:
        raise InputError(
            f"{purpose} works from the rows, so it cannot use {data.correlation_kind} "
            f'correlations: choose transform="shrinkage" in their place, or {advice}'
        )
    if data.has_gaps and not gaps:
        raise InputError(f'{purpose} needs complete rows: choose missing="complete", or {advice}')
    return data
