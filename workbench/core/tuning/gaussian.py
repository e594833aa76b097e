"""The Gaussian likelihood, by which rules score a fit unless its estimator has another."""

import math

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.core.estimator import Fit
from workbench.core.graph_fit import standardized_precision
from workbench.data.factors import root_or_none
from workbench.data.observations import Observations
from workbench.data.rows import correlation_root

_ROWS_AT_ONCE = 512


def largest_covariance(correlation: Matrix, scale: Vector) -> float:
    largest = 0.0
    for first in range(0, len(scale), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        block = np.abs(correlation[rows]) * np.outer(scale[rows], scale)
        largest = max(largest, float(np.triu(block, first + 1).max()))
    return largest


def deviance(fit: Fit) -> float:
    precision = standardized_precision(fit)
    loss = np.vdot(fit.data.correlation, precision) - _log_determinant(precision)
    return fit.data.require_n("an information criterion") * float(loss)


def held_out_rows(data: Observations, training: Observations, held_out: Indices) -> Matrix:
    """A fold, centred and scaled as the training rows are."""
    if data.has_plain_rows:
        return (data.values[held_out] - training.mean) / training.scale
    # Any rows with the fold's second moments have its loss.
    fold = data.take(held_out)
    root = correlation_root(fold.correlation) * fold.scale
    shifted = np.vstack([root, fold.mean - training.mean]) / training.scale
    return shifted * math.sqrt(len(shifted))


def held_out_loss(fit: Fit, rows: Matrix) -> float:
    precision = standardized_precision(fit)
    return float(np.vdot(rows @ precision, rows)) / len(rows) - _log_determinant(precision)


def _log_determinant(precision: Matrix) -> float:
    root = root_or_none(precision)
    return -math.inf if root is None else 2 * float(np.log(np.diag(root)).sum())
