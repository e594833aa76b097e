"""Normal scores by counting, and the two ways of miscounting gaps."""

from statistics import NormalDist
from typing import Literal

import numpy as np

from workbench.arrays import Matrix, Vector

Gaps = Literal["left out", "counted", "ranked last"]


def counted_scores(
    rows: Matrix, kind: str, gaps: Gaps = "left out", *, own_divisor: bool = True
) -> Matrix:
    """With the default arguments these are the true scores; the others repeat huge's slips."""
    scores = np.column_stack([_quantiles(column, kind, gaps) for column in rows.T])
    spread = np.nanstd(scores, axis=0, ddof=1)
    return np.asarray(scores / (spread if own_divisor else spread[0]))


def _quantiles(column: Vector, kind: str, gaps: Gaps) -> Vector:
    absent = np.isnan(column)
    ordered = np.sort(column[~absent])
    rank = (ordered.searchsorted(column, "left") + ordered.searchsorted(column, "right") + 1) / 2
    rank[absent] = len(ordered) + 1 + np.arange(absent.sum())
    n = len(ordered) if gaps == "left out" else len(column)
    edge = (4 * n**0.25 * (np.pi * np.log(n)) ** 0.5) ** -1
    level = rank / (n + 1) if kind == "shrinkage" else (rank / n).clip(edge, 1 - edge)
    kept, quantile = ~absent | (gaps == "ranked last"), NormalDist().inv_cdf
    scores = np.full(len(column), np.nan)
    scores[kept] = [quantile(value) for value in level[kept]]
    return scores
