"""What stays with a group when its rows are permuted: its gaps, and its tails.

Both make a network noisier without changing it. If they moved with the rows, a small group with
many gaps or heavy tails would differ from the other by more than any permuted group does.
"""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Mask, Matrix, Vector
from workbench.core.estimator import Estimator, Fit
from workbench.core.null_laws import tail_inflation
from workbench.data.grouped import Grouped
from workbench.data.observations import Observations
from workbench.methods.comparison.pooling import is_read_by_ranks, rescales
from workbench.methods.uncertainty.refits import Resampled

_STANDARD_ERRORS, _TYLER_STEPS = 2, 4
# A row can lie at the medians.
_LEAST_SQUARE = 1e-3


class Places(NamedTuple):
    """A row that is put in a place of a group takes on that place's gaps and length.

    The rows of a permuted second group are numbered from n on.
    """

    pooled: Observations
    members: tuple[Indices, Indices]
    gaps: Mask
    directions: Matrix | None
    lengths: Vector

    @property
    def p(self) -> int:
        return self.pooled.p

    def take(self, rows: Indices) -> Observations:
        places = np.resize(self.members[int(rows[0] >= self.pooled.n)], len(rows))
        rows = rows % self.pooled.n
        table = self.pooled.given[rows]
        if self.directions is not None:
            table = self.pooled.mean + self.directions[rows] * self.lengths[places, None]
        return self.pooled.take(rows, np.where(self.gaps[places], np.nan, table))


def keeps_lengths(data: Grouped, estimator: Estimator[Fit]) -> bool:
    """Whether a group has heavy tails that the other lacks, in rows that can be stretched.

    With equal tails the plain permutation is exact, and stretching the rows could only spoil that.
    """
    if estimator.reads_levels or is_read_by_ranks(data.pooled) or data.pooled.is_latent:
        return False
    if not any(tail_inflation(sample) > 1 for sample in data.samples.values()):
        return False
    # Brown and Forsythe's test, on how widely the logarithms of the rows' lengths spread.
    means, variance = [], 0.0
    for sample in data.samples.values():
        scores = _robustly_centred(sample.raw, sample.known_mean, rescale=True)
        logarithms = np.log(np.nanmean(scores**2, axis=1) + _LEAST_SQUARE)
        spreads = np.abs(logarithms - np.median(logarithms))
        means.append(spreads.mean())
        variance += spreads.var() / len(spreads)
    return bool(np.ptp(means) > _STANDARD_ERRORS * np.sqrt(variance))


def permuted(
    data: Grouped, estimator: Estimator[Fit], pooled: Matrix, splits: list[Indices]
) -> tuple[Resampled, list[Indices]]:
    """What the permuted groups are taken from, and the rows to take for each."""
    rows, heavy = data.pooled.like(pooled), keeps_lengths(data, estimator)
    if not (heavy or data.pooled.has_gaps):
        return rows, splits
    members = np.flatnonzero(data.codes == 0), np.flatnonzero(data.codes == 1)
    numbered = [split + data.n * (place % 2) for place, split in enumerate(splits)]
    gaps, centred = np.isnan(data.pooled.raw), np.empty_like(pooled)
    if not heavy:
        return Places(rows, members, gaps, None, np.ones(data.n)), numbered
    for own in members:
        centred[own] = _robustly_centred(pooled[own], rows.known_mean, rescale=rescales(estimator))
    whole, observed = _lengths(centred, gaps)
    return Places(rows, members, gaps, centred / whole[:, None], observed), numbered


def _robustly_centred(rows: Matrix, mean: Vector | None, *, rescale: bool) -> Matrix:
    """A mean and a standard deviation would bend every row towards the few long ones."""
    centred = rows - (np.nanmedian(rows, axis=0) if mean is None else mean)
    return np.asarray(centred / np.nanmean(np.abs(centred), axis=0) if rescale else centred)


def _lengths(centred: Matrix, gaps: Mask) -> tuple[Vector, Vector]:
    """Mahalanobis distances. Under an elliptical law they are independent of the directions.

    Their matrix is Tyler's, to which every row gives its direction alone. The second set of
    distances is judged from the observed cells, since gaps were filled as if the rows were normal.
    """
    (n, p), scores = centred.shape, centred / np.abs(centred).mean(axis=0)
    lengths = np.ones(n)
    for _ in range(_TYLER_STEPS):
        scatter = (directions := scores / lengths[:, None]).T @ directions
        precision = np.linalg.inv(scatter * p / np.trace(scatter) + np.eye(p) * p / n)
        lengths = np.sqrt(np.einsum("ij,ij->i", scores @ precision, scores) + _LEAST_SQUARE)
    squares, pulls = lengths**2, scores @ precision
    for row in np.flatnonzero(gaps.any(axis=1)):
        pull = pulls[row, at := gaps[row]]
        squares[row] -= pull @ np.linalg.solve(precision[np.ix_(at, at)], pull)
    return lengths, np.sqrt(squares * p / (~gaps).sum(axis=1))
