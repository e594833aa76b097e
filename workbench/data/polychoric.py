"""Two-step polychoric and polyserial correlations (Olsson 1979; Olsson, Drasgow and Dorans 1982).

Each ordinal variable is a standard normal one, cut at thresholds that reproduce its own margin.
Each pair's correlation then maximises that pair's likelihood.
"""

import itertools

import numpy as np
import scipy

from workbench.arrays import Indices, Mask, Matrix, Vector
from workbench.data.pairwise import pairwise_correlation
from workbench.errors import InputError
from workbench.runtime.progress import track
from workbench.runtime.threads import checkpoint, thread_map

MOST_LEVELS = 20
_MOST_DETECTED_LEVELS = 7
_ROWS_AT_ONCE = 64


def ordinal_columns(values: Matrix) -> Mask:
    """Those that hold whole numbers, with at most seven different values."""
    levels = (np.unique(column[~np.isnan(column)]) for column in values.T)
    return np.array([len(x) <= _MOST_DETECTED_LEVELS and not (x % 1).any() for x in levels])


def level_codes(values: Matrix, names: tuple[str, ...]) -> Indices:
    """Each column's levels as 0, 1, 2 and so on; -1 for a gap."""
    codes = np.full(values.shape, -1)
    for column, name in enumerate(names):
        seen = ~np.isnan(values[:, column])
        levels, codes[seen, column] = np.unique(values[seen, column], return_inverse=True)
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"column {name!r} has {len(levels):,} distinct values, and polychoric correlations "
                f'take at most {MOST_LEVELS}; choose correlation="kendall" or "spearman"'
            )
    return codes


def polychoric_correlation(values: Matrix, names: tuple[str, ...], ordinal: Mask) -> Matrix:
    """Pearson's between columns that are not `ordinal`. The result may be indefinite."""
    from workbench.kernels.contingency import LARGEST, polychoric_row

    codes = level_codes(values[:, ordinal], tuple(itertools.compress(names, ordinal)))
    scores = values.copy()
    scores[:, ordinal] = np.where(codes < 0, np.nan, codes)
    scores = (scores - np.nanmean(scores, axis=0)) / np.nanstd(scores, axis=0)
    # This also refuses a pair that does not vary over its shared rows.
    correlation = pairwise_correlation(scores, names, recentre=True)
    columns, places = np.ascontiguousarray(codes.T, np.int8), np.flatnonzero(ordinal)
    levels, cuts = codes.max(axis=0) + 1, np.full((len(columns), MOST_LEVELS), np.inf)
    for column, own in zip(columns, cuts, strict=True):
        margin = np.bincount(column[column >= 0])
        own[: len(margin) - 1] = scipy.special.ndtri(np.cumsum(margin)[:-1] / margin.sum())

    def fill(i: int) -> None:
        checkpoint()
        here, seen = places[i], columns[i] >= 0
        correlation[here, places[:i]] = correlation[places[:i], here] = polychoric_row(
            columns, cuts, levels, i
        )
        ends = np.append(-np.inf, cuts[i])[columns[i][seen] + [[0], [1]]]
        for other in np.flatnonzero(~ordinal):
            found = _polyserial(ends, scores[seen, other], LARGEST)
            correlation[here, other] = correlation[other, here] = found

    for first in track(starts := range(0, len(places), _ROWS_AT_ONCE), "polychoric", len(starts)):
        thread_map(fill, range(first, min(first + _ROWS_AT_ONCE, len(places))))
    return correlation


def _polyserial(ends: Matrix, scores: Vector, largest: float) -> float:
    """`ends` holds the thresholds below and above each row's level."""
    ends, scores = ends[:, ~np.isnan(scores)], scores[~np.isnan(scores)]
    finite = np.where(np.isfinite(ends), ends, 0.0)

    def slope(rho: float) -> float:
        """The likelihood's derivative, times a positive factor."""
        z = (ends - rho * scores) / np.sqrt(1 - rho * rho)
        # An upper tail is reflected, so that it keeps its digits.
        low, high = scipy.special.log_ndtr(np.where(z[0] > 0, -z[::-1], z))
        pulls = np.exp(-(z**2) / 2 - high - np.log(-np.expm1(low - high))) * (rho * finite - scores)
        return float(np.sum(pulls[1] - pulls[0]))

    sign = 1.0 if slope(0.0) >= 0 else -1.0
    for near, far in itertools.pairwise(sign * np.array([0, 0.4, 0.8, 0.97, 0.997, largest])):
        if sign * slope(far) < 0:
            return float(scipy.optimize.brentq(slope, near, far, xtol=1e-10))
    return sign * largest
