"""Observations in the forms that cross-validation and huge need."""

import math

import numpy as np

from workbench.arrays import Indices, Matrix
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.tables import listed
from workbench.errors import InputError, UnsupportedError


def usable_folds(data: Observations, fold_of: Indices) -> tuple[list[Indices], tuple[str, ...]]:
    """The rows of each fold without which every column still varies, and a note on the others."""
    folds = [np.flatnonzero(fold_of == fold) for fold in range(fold_of.max() + 1)]
    trainings = (np.delete(data.raw, fold, axis=0) for fold in folds)
    constant = [~(np.fmax.reduce(rows) > np.fmin.reduce(rows)) for rows in trainings]
    usable = [fold for fold, columns in zip(folds, constant, strict=True) if not columns.any()]
    if len(usable) == len(folds):
        return folds, ()
    names = listed(np.array(data.names)[np.any(constant, axis=0)])
    if len(usable) < 2:
        raise InputError(
            f"in nearly every fold of the cross-validation, {names} is constant; drop it"
        )
    lost = len(folds) - len(usable)
    return usable, (f"Folds left out, because {names} is constant without them: {lost}.",)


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
