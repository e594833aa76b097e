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
from workbench.methods.comparison.pooling import is_read_by_ranks
from workbench.methods.uncertainty.refits import Resampled


class Places(NamedTuple):
    """A row that is put in a place of a group takes on that place's gaps and length.

    The rows of a permuted second group are numbered from n on.
    """

    pooled: Observations
    members: tuple[Indices, Indices]
    gaps: Mask
    lengths: Vector

    @property
    def p(self) -> int:
        return self.pooled.p

    def take(self, rows: Indices) -> Observations:
        places = np.resize(self.members[int(rows[0] >= self.pooled.n)], len(rows))
        rows = rows % self.pooled.n
        table = self.pooled.given[rows]
        if np.ptp(self.lengths):
            ratios = self.lengths[places] / self.lengths[rows]
            table = self.pooled.mean + (table - self.pooled.mean) * ratios[:, None]
        return self.pooled.take(rows, np.where(self.gaps[places], np.nan, table))


def keeps_lengths(data: Grouped, estimator: Estimator[Fit]) -> bool:
    """Whether a group has heavy tails, in rows that can be stretched."""
    by_values = not (estimator.reads_levels or is_read_by_ranks(data.pooled))
    return by_values and any(tail_inflation(sample) > 1 for sample in data.samples.values())


def permuted(
    data: Grouped, estimator: Estimator[Fit], pooled: Matrix, splits: list[Indices]
) -> tuple[Resampled, list[Indices]]:
    """What the permuted groups are taken from, and the rows to take for each."""
    rows, heavy = data.pooled.like(pooled), keeps_lengths(data, estimator)
    if not (heavy or data.pooled.has_gaps):
        return rows, splits
    members = np.flatnonzero(data.codes == 0), np.flatnonzero(data.codes == 1)
    lengths = _lengths(rows) if heavy else np.ones(data.n)
    numbered = [split + data.n * (place % 2) for place, split in enumerate(splits)]
    return Places(rows, members, np.isnan(data.pooled.raw), lengths), numbered


def _lengths(rows: Observations) -> Vector:
    """Mahalanobis distances. Under an elliptical law they are independent of the directions."""
    scores = (rows.given - rows.mean) / rows.scale
    precision = np.linalg.inv(rows.correlation + np.eye(rows.p) * rows.p / rows.n)
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", scores @ precision, scores)) + 1e-12)
