"""Optimality conditions for the repair, for EM and for polychoric correlations."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Array, Mask, Matrix, Vector
from workbench.referee.ruling import Ruling

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_FAR = 9.0
# The documented limit of a correlation, and the count that fills an empty cell of a 2 by 2 table.
_LARGEST, _EMPTY_CELL = 0.9999, 0.5


def judge_repair(given: Matrix, repaired: Matrix, floor: float, limit: float) -> Ruling:
    """The nearest matrix has a unit diagonal, and is the projection of `given` on the cone after
    some shift of its diagonal. Complementary slackness gives that shift."""
    criterion, identity = "residual of the repair", np.eye(len(given))
    if not (np.isfinite(given).all() and np.isfinite(repaired).all()):
        return Ruling(criterion, np.inf, limit, remark="has entries that are not finite")
    excess = repaired - floor * identity
    shift = ((repaired - given) * excess).sum(axis=1) / (1 - floor)
    values, vectors = np.linalg.eigh(given + np.diag(shift - floor))
    projection = (vectors * values.clip(min=0)) @ vectors.T
    error = max(np.abs(projection - excess).max(), np.abs(np.diag(repaired) - 1).max())
    return Ruling(criterion, float(error), limit)


def judge_incomplete_normal(
    rows: Matrix, mean: Vector, covariance: Matrix, limit: float, *, mean_known: bool
) -> Ruling:
    """The score of the observed cells' likelihood, in the metric of the complete information."""
    criterion, scale = "likelihood score", np.sqrt(np.abs(np.diag(covariance)))
    sigma, centred = covariance / np.outer(scale, scale), (rows - mean) / scale
    if not np.isfinite(sigma).all() or np.linalg.eigvalsh(sigma)[0] <= 0:
        return Ruling(criterion, np.inf, limit, remark="is not positive definite")
    patterns, which = np.unique(~np.isnan(rows), axis=0, return_inverse=True)
    for_mean, for_sigma = np.zeros(len(sigma)), np.zeros_like(sigma)
    for index, seen in enumerate(patterns):
        block = np.ix_(seen, seen)
        inverse = np.linalg.inv(sigma[block])
        pulls = centred[which.ravel() == index][:, seen] @ inverse
        for_mean[seen] += pulls.sum(axis=0)
        for_sigma[block] += pulls.T @ pulls - len(pulls) * inverse
    error = np.abs(sigma @ for_sigma @ sigma).max()
    if not mean_known:
        error = np.maximum(error, np.abs(sigma @ for_mean).max())
    return Ruling(criterion, float(error) / len(rows), limit)


def judge_polychoric(rows: Matrix, ordinal: Mask, correlation: Matrix, limit: float) -> Ruling:
    """How far any entry is from the maximum of its own pair's likelihood."""
    criterion = "distance from the maximum"
    if not (np.abs(correlation) <= 1).all():
        return Ruling(criterion, np.inf, limit, remark="has entries that are not correlations")
    levels, others = rows[:, ordinal], rows[:, ~ordinal]
    indicators = [(x[:, None] == np.unique(x[~np.isnan(x)])).astype(float) for x in levels.T]
    shares = [np.cumsum(marks.sum(axis=0)) / marks.sum() for marks in indicators]
    cuts = [np.concatenate(([-_FAR], scipy.special.ndtri(share[:-1]), [_FAR])) for share in shares]
    pearson = pd.DataFrame(others).corr().to_numpy() - correlation[np.ix_(~ordinal, ~ordinal)]
    errors = [np.abs(correlation - correlation.T).max(), np.abs(np.diag(correlation) - 1).max()]
    errors.append(np.abs(pearson).max(initial=0.0))
    among, across = correlation[np.ix_(ordinal, ordinal)], correlation[np.ix_(ordinal, ~ordinal)]
    for i, j in itertools.combinations(range(len(cuts)), 2):
        table = indicators[i].T @ indicators[j]
        if table.size == 4:
            table = np.where(table == 0, _EMPTY_CELL, table)
        errors.append(_distance(partial(_of_table, table, cuts[i], cuts[j]), among[i, j]))
    for (i, j), rho in np.ndenumerate(across):
        scores = scipy.stats.zscore(others[:, j], nan_policy="omit")
        errors.append(_distance(partial(_of_scores, indicators[i], cuts[i], scores), float(rho)))
    return Ruling(criterion, float(np.max(errors)), limit)


def _of_table(table: Matrix, down: Vector, across: Vector, rho: float) -> float:
    chances = _cell_probabilities(down, across, rho)[table > 0]
    return float(table[table > 0] @ np.log(np.maximum(chances, 1e-300)) / table.sum())


def _of_scores(marks: Matrix, cuts: Vector, scores: Vector, rho: float) -> float:
    chances = _given(scores, cuts, rho)[marks > 0]
    return float(np.nanmean(np.log(np.maximum(chances, 1e-300))))


def _distance(likelihood: Callable[[float], float], rho: float, largest: float = _LARGEST) -> float:
    # Where the likelihood rises all the way to the end, it does so too flatly for a Newton step.
    if abs(rho) > 0.9:
        end = float(np.copysign(largest, rho))
        inside = np.sign(rho) * (1 - (1 - largest) * np.array([1.01, 10, 100, 1e3, 1e4]))
        at_end = likelihood(end)
        if all(at_end >= likelihood(x) - 1e-11 for x in (np.clip(rho, -largest, largest), *inside)):
            return abs(rho - end)
    if abs(rho) > largest:
        return np.inf
    step = 2e-4 * (1 - abs(rho))
    below, here, above = (likelihood(rho + shift) for shift in (-step, 0, step))
    bend = 2 * here - below - above
    return abs(above - below) * step / (2 * bend) if bend > 0 else np.inf


def _cell_probabilities(down: Vector, across: Vector, rho: float) -> Matrix:
    """Gauss-Legendre panels over one variable, of the other's conditional probabilities."""

    spread = np.sqrt(1 - rho**2)
    edges = np.union1d(down, np.arange(-_FAR, _FAR, spread))
    half = np.diff(edges)[:, None] / 2
    x = edges[:-1, None] + half * (1 + _NODES)
    weights = half * _WEIGHTS * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
    panels = (weights[..., None] * _given(x, across, rho)).sum(axis=1)
    return np.add.reduceat(panels, np.searchsorted(edges, down[:-1]))


def _given(x: Array, cuts: Vector, rho: float) -> Array:
    """The probability of each level, given the other variable's value."""
    ends = np.concatenate(([-np.inf], cuts[1:-1], [np.inf]))
    z = (ends - rho * x[..., None]) / np.sqrt(1 - rho**2)
    upper, lower = -np.diff(scipy.special.ndtr(-z)), np.diff(scipy.special.ndtr(z))
    return np.asarray(np.where(z[..., :-1] > 0, upper, lower))
