"""Normal scores and rank correlations. Ties share their mean rank, and gaps stay gaps."""

import itertools
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Matrix, symmetrized
from workbench.data.pairwise import pairwise_correlation
from workbench.runtime.progress import track
from workbench.runtime.threads import checkpoint

RankKind = Literal["kendall", "spearman"]
ScoreKind = Literal["shrinkage", "truncation"]

# Sums of this many signs are exact in single precision, and a block stays in cache.
_SIGNS_IN_A_BLOCK = 2**20


def ranks(values: Matrix) -> Matrix:
    return np.ascontiguousarray(pd.DataFrame(values).rank().to_numpy())


def normal_scores(values: Matrix, kind: ScoreKind) -> Matrix:
    """The nonparanormal transform (Liu, Lafferty and Wasserman 2009), scaled to unit `sd`."""

    n = (~np.isnan(values)).sum(axis=0)
    if kind == "shrinkage":
        levels = ranks(values) / (n + 1)
    else:
        tail = 1 / (4 * n**0.25 * np.sqrt(np.pi * np.log(n)))
        levels = np.clip(ranks(values) / n, tail, 1 - tail)
    scores: Matrix = scipy.special.ndtri(levels)
    scores /= np.nanstd(scores, axis=0, ddof=1)
    return scores


def rank_correlation(values: Matrix, names: tuple[str, ...], kind: RankKind) -> Matrix:
    """Kendall's tau-b or Spearman's rho, from the rows that each pair shares."""
    ranked = ranks(values)
    # This also refuses a pair that does not vary over its shared rows.
    spearman = pairwise_correlation(ranked - np.nanmean(ranked, axis=0), names, recentre=True)
    if kind == "spearman":
        return _reranked(spearman, ranked)
    n, p = ranked.shape
    # Rough nanoseconds for each method.
    by_signs, by_sorting = n * n * p * (1 + p / 150), p * p * (150_000 + 100 * n)
    tau = _kendall_by_signs(ranked) if by_signs < by_sorting else _kendall_by_sorting(ranked)
    np.fill_diagonal(tau, 1.0)
    return tau


def latent_correlation(rank: Matrix, kind: RankKind) -> Matrix:
    """The correlation of the normal law that has this rank correlation."""
    latent: Matrix = np.sin(np.pi / 2 * rank) if kind == "kendall" else 2 * np.sin(np.pi / 6 * rank)
    np.fill_diagonal(latent, 1.0)
    return latent


def _reranked(rho: Matrix, ranked: Matrix) -> Matrix:
    """A pair with gaps is ranked again over the rows it shares, as in R."""
    pending = np.ones(len(rho), dtype=bool)
    for column in np.flatnonzero(np.isnan(ranked).any(axis=0)):
        checkpoint()
        pending[column] = False
        rows = ranked[~np.isnan(ranked[:, column])]
        others = rows[:, pending]
        own = np.where(np.isnan(others), np.nan, rows[:, [column]])
        middle = ((~np.isnan(others)).sum(axis=0) + 1) / 2
        first, second = (np.nan_to_num(ranks(side) - middle) for side in (own, others))
        spread = np.sqrt((first**2).sum(axis=0) * (second**2).sum(axis=0))
        rho[column, pending] = rho[pending, column] = (first * second).sum(axis=0) / spread
    return rho


def _kendall_by_signs(ranked: Matrix) -> Matrix:
    """Tau-b is the cosine between two columns' signs over all pairs of rows: a matrix product."""
    n, p = ranked.shape
    gaps = bool(np.isnan(ranked).any())
    doubled = (2 * ranked).astype(np.float32)
    agreement, untied = np.zeros((p, p)), np.zeros((p, p))
    lags = max(1, max(_SIGNS_IN_A_BLOCK // p, 8 * p) // n)
    for start in track(range(1, n, lags), "Kendall's tau", -(-(n - 1) // lags)):
        checkpoint()
        block = range(start, min(start + lags, n))
        signs = np.concatenate([doubled[lag:] - doubled[:-lag] for lag in block])
        np.clip(signs, -1, 1, out=signs)
        if gaps:
            unseen = np.isnan(signs)
            signs[unseen] = 0
            untied += np.abs(signs).T @ (~unseen).astype(np.float32)
        agreement += signs.T @ signs
    if not gaps:
        untied += np.diag(agreement)[:, None]
    return symmetrized(agreement / np.sqrt(untied * untied.T))


def _kendall_by_sorting(ranked: Matrix) -> Matrix:

    p = ranked.shape[1]
    tau, seen = np.eye(p), ~np.isnan(ranked)
    for i, j in track(itertools.combinations(range(p), 2), "Kendall's tau", p * (p - 1) // 2):
        checkpoint()
        shared = seen[:, i] & seen[:, j]
        tau[i, j] = tau[j, i] = scipy.stats.kendalltau(
            ranked[shared, i], ranked[shared, j]
        ).statistic
    return tau
