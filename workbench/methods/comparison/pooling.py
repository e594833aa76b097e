"""Giving two groups the same margins, so that only their networks can tell them apart.

Rows from groups with different means are correlated once they are mixed, although neither group's
are. Permuting them as they stand would give the null law of another network.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

from workbench.arrays import Matrix, Vector
from workbench.data.grouped import Grouped
from workbench.data.observations import Observations
from workbench.runtime.r_random import RRandom

_SWEEPS, _NEWTON_STEPS, _RIDGE = 10, 25, 0.1
_FARTHEST_TAIL = 1e-10


def is_read_by_ranks(data: Observations) -> bool:
    return data.transform is not None or data.correlation_kind in ("kendall", "spearman")


def rescales(estimator: object) -> bool:
    """Unless the estimator heeds the units, a difference in spread is no difference either."""
    return bool(getattr(estimator, "standardize", True))


def log_odds_of_second(data: Grouped) -> Vector:
    """For each row, from a logistic regression of the group on the columns.

    Levels cannot be given the same margins. But where two groups differ only in their thresholds,
    this regression is exact, and permuting by its odds keeps each group's margins (Berrett et al.
    2020). A slight ridge keeps the slopes finite.
    """
    design = np.column_stack([np.ones(data.n), np.nan_to_num(data.pooled.standardized())])
    slopes, ridge = np.zeros(data.p + 1), _RIDGE * np.eye(data.p + 1)
    for _ in range(_NEWTON_STEPS):
        chances = expit(design @ slopes)
        curvature = design.T * (chances * (1 - chances)) @ design + ridge
        slopes += np.linalg.solve(curvature, design.T @ (data.codes - chances) - ridge @ slopes)
    return np.asarray(design @ slopes)


def pooled_rows(data: Grouped, stream: RRandom, *, rescale: bool) -> Matrix:
    pooled = np.empty_like(data.pooled.raw)
    for code, sample in enumerate(data.samples.values()):
        if is_read_by_ranks(sample):
            table = pd.DataFrame(sample.raw)
            rows = ((table.rank() - 0.5) / table.count()).to_numpy()
        else:
            known = sample.known_mean
            rows = sample.raw - (np.nanmean(sample.raw, axis=0) if known is None else known)
            if rescale or sample.is_latent:
                rows /= np.sqrt(np.nanmean(rows**2, axis=0))
            rows += 0 if known is None else known
        if sample.ordinal.any() or sample.has_gaps:
            rows = _completed(rows, sample, data.pooled.raw, stream)
        pooled[data.codes == code] = rows
    return pooled


def _completed(rows: Matrix, sample: Observations, everyone: Matrix, stream: RRandom) -> Matrix:
    """The rows with their gaps filled, and with levels cut at thresholds that the groups share."""
    if is_read_by_ranks(sample):
        return np.asarray(ndtr(_drawn(ndtri(rows), sample, stream)))
    centre = 0 if sample.known_mean is None else sample.known_mean
    spread = np.sqrt(np.nanmean((rows - centre) ** 2, axis=0))
    latent = _drawn((rows - centre) / spread, sample, stream)
    rows = np.where(np.isnan(rows), centre + spread * latent, rows)
    for column in np.flatnonzero(sample.ordinal):
        seen = everyone[~np.isnan(everyone[:, column]), column]
        levels, counts = np.unique(seen, return_counts=True)
        cuts = ndtri(np.cumsum(counts)[:-1] / len(seen))
        rows[:, column] = levels[np.searchsorted(cuts, latent[:, column])]
    return rows


def _drawn(rows: Matrix, sample: Observations, stream: RRandom) -> Matrix:
    """Standard normal values for the gaps and the levels.

    Each is drawn given any level and the rest of its row, which keeps the group's correlations.
    """
    table, gaps, ordinal = pd.DataFrame(sample.raw), np.isnan(sample.raw), sample.ordinal
    below = ((table.rank(method="min") - 1) / table.count()).fillna(0).to_numpy()
    up_to = (table.rank(method="max") / table.count()).fillna(1).to_numpy()
    low, high = (np.where(ordinal | gaps, ndtri(share), rows) for share in (below, up_to))
    latent = np.where(ordinal | gaps, ndtri((below + up_to) / 2), rows)
    precision = np.linalg.inv(sample.correlation)
    for column in np.tile(np.arange(sample.p), _SWEEPS):
        spread, ends = precision[column, column] ** -0.5, (low[:, column], high[:, column])
        centre = latent[:, column] - latent @ precision[column] * spread**2
        first, last = ndtr((np.array(ends) - centre) / spread)
        chance = first + stream.runif(sample.n) * (last - first)
        drawn = ndtri(np.clip(chance, _FARTHEST_TAIL, 1 - _FARTHEST_TAIL))
        latent[:, column] = np.clip(centre + spread * drawn, *ends)
    return latent
