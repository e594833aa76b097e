"""Observations in the forms that cross-validation and huge need."""

import math

import numpy as np

from workbench.arrays import Indices, Matrix
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.errors import UnsupportedError


def held_out_rows(data: Observations, training: Observations, held_out: Indices) -> Matrix:
    """A fold, centred and scaled as the training rows are."""
    if data.has_plain_rows:
        rows: Matrix = (data.values[held_out] - training.mean) / training.scale
        return rows
    # Any rows with the fold's second moments have its loss.
    fold = data.take(held_out)
    values, vectors = np.linalg.eigh(fold.correlation)
    root = (vectors * np.sqrt(np.maximum(values, 0))).T * fold.scale
    shifted = np.vstack([root, fold.mean - training.mean]) / training.scale
    return shifted * math.sqrt(len(shifted))


def rows_for_huge(data: Data) -> Matrix:
    if (
        not isinstance(data, Observations)
        or not data.has_plain_rows
        or data.mean_known
        or data.p < 2
    ):
        raise UnsupportedError(
            "huge needs complete rows of at least 2 variables here, and takes their Pearson "
            "correlations about the sample mean"
        )
    return data.values
