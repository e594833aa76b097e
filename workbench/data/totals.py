"""Columns that are a total, a mean or a copy of others, which a graph would take for structure."""

import numpy as np

from workbench.arrays import Matrix, to_correlation
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.tables import listed
from workbench.errors import InputError

# The others leave this little of a total's variance unexplained, even after it was rounded.
_ROUNDED, _EXACT = 5e-4, 1e-10
# With fewer rows to spare than this, a close fit can be chance.
_SPARE_ROWS = 10
# The columns of a total stand out from the rest by at least this share of the largest weight.
_INVOLVED = 0.05


def dependence(data: Data, *, copies: bool = True) -> str | None:
    """A sentence that names linearly dependent columns, if there are any.

    Without `copies`, two columns that repeat each other do not count.
    """
    found = None if data.n is not None and data.n <= data.p + 1 else _plain_correlation(data)
    if found is None:
        return None
    correlation, spare = found
    values, vectors = np.linalg.eigh(correlation)
    close = spare >= _SPARE_ROWS and values[0] * 10 < np.median(values) * _ROUNDED**0.5
    limit = _ROUNDED * spare / (spare + data.p) if close else _EXACT
    weights = np.linalg.norm(vectors[:, values < limit], axis=1)
    involved = np.flatnonzero(weights > _INVOLVED * weights.max())
    twins = np.abs(correlation[np.ix_(involved, involved)]) > 1 - limit
    if not involved.size or (not copies and (twins.sum(axis=0) > 1).all()):
        return None
    heaviest_first = involved[np.argsort(-weights[involved].round(6), kind="stable")]
    names = listed(data.names[column] for column in heaviest_first)
    return (
        f"columns {names} are linearly dependent, as happens when one is a total, a mean or a "
        "copy of others, or when shares add up to one"
    )


def refuse_totals(data: Data, *, copies: bool = False, otherwise: str = "") -> None:
    """Given a total, its items depend on each other even if they were independent."""
    if found := dependence(data, copies=copies):
        raise InputError(
            f"{found}. That would put false edges in the graph, so drop one of them (--drop)"
            f"{otherwise and ', or ' + otherwise}"
        )


def _plain_correlation(data: Data) -> tuple[Matrix, int] | None:
    """Pearson's correlations of the complete raw rows, and how many rows exceed the columns."""
    if not isinstance(data, Observations) or (data.has_plain_rows and data.transform is None):
        spare = _SPARE_ROWS * data.p if data.n is None else data.n - data.p
        return data.correlation, spare
    rows = data.raw[~np.isnan(data.raw).any(axis=1)]
    # A few rows of ratings can be dependent by chance.
    if len(rows) - data.p < _SPARE_ROWS or not np.ptp(rows, axis=0).all():
        return None
    return to_correlation(np.atleast_2d(np.cov(rows.T))), len(rows) - data.p
