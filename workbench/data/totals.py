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
# A total with a slip or coarse rounding is still known by its equal weights, up to this share of
# unexplained variance, provided that its items are not simply all alike.
_INEXACT, _ALIKE, _CANDIDATES = 0.05, 0.9, 5
# A mean that was rounded to whole numbers leaves more, but just what that rounding explains.
_WHOLE_MEAN = 0.3
# Past this many variables, looking for a total would cost far more than a quick fit.
MOST_EXAMINED = 200


def dependence(data: Data, *, copies: bool = True) -> str | None:
    """A sentence that names linearly dependent columns, if there are any.

    Without `copies`, two columns that repeat each other do not count.
    """
    found = None if data.n is not None and data.n <= data.p + 1 else _plain_covariance(data)
    if found is None:
        return None
    covariance, spare = found
    correlation = to_correlation(covariance)
    least = np.linalg.eigvalsh(correlation)[0]
    columns = _exact_total(correlation, spare, copies=copies) if least < _ROUNDED else None
    if columns is None and spare >= _SPARE_ROWS and _EXACT < least < _WHOLE_MEAN:
        rows = data.raw if isinstance(data, Observations) else np.full((1, data.p), 0.5)
        columns = _inexact_total(covariance, correlation, rows)
    if not columns:
        return None
    names = listed(data.names[column] for column in columns)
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


def _exact_total(correlation: Matrix, spare: int, *, copies: bool) -> list[int] | None:
    """The dependent columns that count, the heaviest first. None if no columns are dependent."""
    values, vectors = np.linalg.eigh(correlation)
    close = spare >= _SPARE_ROWS and values[0] * 10 < np.median(values) * _ROUNDED**0.5
    limit = _ROUNDED * spare / (spare + len(values)) if close else _EXACT
    weights = np.linalg.norm(vectors[:, values < limit], axis=1)
    if not (involved := np.flatnonzero(weights > _INVOLVED * weights.max())).size:
        return None
    twins = np.abs(correlation[np.ix_(involved, involved)]) > 1 - limit
    if not copies and (twins.sum(axis=0) > 1).all():
        return []
    return list(involved[np.argsort(-weights[involved].round(6), kind="stable")].tolist())


def _inexact_total(covariance: Matrix, correlation: Matrix, rows: Matrix) -> list[int]:
    """A column that is nearly the sum or the mean of three or more others, and then those."""
    precision, scale = np.linalg.inv(correlation), np.sqrt(covariance.diagonal())
    for total in np.argsort(-precision.diagonal())[:_CANDIDATES].tolist():
        if precision[total, total] < 1 / _WHOLE_MEAN:
            # No sum of the other columns explains more than their regression does.
            break
        slopes = precision[total].copy()
        slopes[total] = 0.0
        weights = slopes / scale * (-scale[total] / precision[total, total])
        weight = weights[np.abs(slopes).argmax()]
        items = (np.abs(weights - weight) < abs(weight) / 2).nonzero()[0]
        if len(items) < 3 or correlation[np.ix_(items, items)].mean() > _ALIKE:
            continue
        # A correlation matrix has lost the units in which the weights were 1 or 1 / k.
        typical, due = weights[items].mean(), np.array([1, -1, 1 / len(items)])
        named = (scale == 1).all() or np.isclose(typical, due, rtol=0.1).any()
        spread = covariance[np.ix_(items, items)].sum() * covariance[total, total]
        unexplained = 1 - covariance[total, items].sum() ** 2 / spread
        # Rounding a mean to whole numbers adds a variance of about 1/12.
        rounded = (
            np.isclose(typical, due[2], rtol=0.1) and 0.06 < unexplained * scale[total] ** 2 < 0.1
        )
        whole = rounded and unexplained < _WHOLE_MEAN and not np.nansum(rows[:, total] % 1)
        if named and (unexplained < _INEXACT or whole):
            return [total, *items.tolist()]
    return []


def _plain_covariance(data: Data) -> tuple[Matrix, int] | None:
    """The covariance of the complete raw rows, and how many rows exceed the columns."""
    if not isinstance(data, Observations) or (data.has_plain_rows and data.transform is None):
        spare = _SPARE_ROWS * data.p if data.n is None else data.n - data.p
        return data.covariance, spare
    rows = data.raw[~np.isnan(data.raw).any(axis=1)]
    # A few rows of ratings can be dependent by chance.
    if len(rows) - data.p < _SPARE_ROWS or not np.ptp(rows, axis=0).all():
        return None
    return np.atleast_2d(np.cov(rows.T)), len(rows) - data.p
