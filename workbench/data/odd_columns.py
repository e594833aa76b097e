"""Columns that rest on a few of their cells, as one with a spike or a rarely endorsed item does."""

import statistics

import numpy as np

from workbench.arrays import Mask
from workbench.data.base import Data
from workbench.data.observations import Observations

_FEWER = 4


def odd_columns(data: Data) -> Mask:
    """Those whose variance comes from under a quarter as many cells as the median column's.

    That number of cells is (sum z²)² / sum z⁴, which is a third of the rows under a normal law.
    """
    if not isinstance(data, Observations):
        return np.zeros(data.p, bool)
    rows = data.raw if data.is_latent else data.values
    if data.has_gaps:
        rows = np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)
    squares = np.square(rows - rows.mean(axis=0))
    squares /= squares.sum(axis=0)
    cells = 1 / np.einsum("ij,ij->j", squares, squares)
    return np.asarray(cells < statistics.median(cells.tolist()) / _FEWER)
