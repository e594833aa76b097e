"""Tests of single edges in the nonparanormal model (Gu, Cao, Ning and Liu 2015), pair by pair."""

import itertools
import math

import numpy as np

from workbench.arrays import Matrix


def rank_test_p_values(rows: Matrix, precision: Matrix, *, wald: bool) -> Matrix:
    """Two-sided p-values of the score test, or of the Wald test. The diagonal is NaN."""
    n, p = rows.shape
    latent, influence = np.eye(p), np.zeros((n, p, p))
    for j, k in itertools.combinations(range(p), 2):
        (up, down), (left, right) = ((x[:, None] > x, x[:, None] < x) for x in rows.T[[j, k]])
        alike, opposed = (up & left) | (down & right), (up & right) | (down & left)
        by_row = (alike.sum(axis=1) - opposed.sum(axis=1)) / (n - 1)
        angle = math.pi / 2 * by_row.mean()
        latent[j, k] = latent[k, j] = math.sin(angle)
        # Twice the kernel's projection on one row, carried through the sine.
        influence[:, j, k] = influence[:, k, j] = math.cos(angle) * (math.pi * by_row - 2 * angle)
    p_values = np.full((p, p), np.nan)
    for j in range(p):
        errors = np.linalg.norm(precision[:, j] @ influence @ precision, axis=0) / n
        for k in set(range(p)) - {j}:
            pull = precision[:, j] @ latent
            if wald:
                both = precision[j] @ latent[:, k] + latent[j] @ precision[:, k]
                estimate = (precision[j, k] * both - pull @ precision[:, k]) / (both - 1)
            else:
                estimate = np.delete(pull, j) @ np.delete(precision[:, k], j)
            with np.errstate(all="ignore"):
                p_values[j, k] = math.erfc(abs(estimate / errors[k]) / math.sqrt(2))
    return p_values
