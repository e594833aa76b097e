"""Optimality conditions for the repair, for EM and for polychoric correlations."""

import itertools

import numpy as np
import scipy

from workbench.arrays import Matrix, Vector
from workbench.referee.ruling import Ruling

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_FAR = 9.0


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


def judge_polychoric(
    rows: Matrix, correlation: Matrix, limit: float, *, largest: float, empty_cell: float
) -> Ruling:
    """How far any entry is from the maximum of its own table's likelihood."""

    criterion = "distance from the maximum"
    if not (np.abs(correlation) <= 1).all():
        return Ruling(criterion, np.inf, limit, remark="has entries that are not correlations")
    indicators = [(x[:, None] == np.unique(x[~np.isnan(x)])).astype(float) for x in rows.T]
    shares = [np.cumsum(marks.sum(axis=0)) / marks.sum() for marks in indicators]
    cuts = [np.concatenate(([-_FAR], scipy.special.ndtri(share[:-1]), [_FAR])) for share in shares]
    errors = [np.abs(correlation - correlation.T).max(), np.abs(np.diag(correlation) - 1).max()]
    for i, j in itertools.combinations(range(len(cuts)), 2):
        table = indicators[i].T @ indicators[j]
        if table.size == 4:
            table = np.where(table == 0, empty_cell, table)
        errors.append(_distance(table / table.sum(), cuts[i], cuts[j], correlation[i, j], largest))
    return Ruling(criterion, float(np.max(errors)), limit)


def _distance(shares: Matrix, down: Vector, across: Vector, rho: float, largest: float) -> float:
    def likelihood(value: float) -> float:
        chances = _cell_probabilities(down, across, value)[shares > 0]
        return float(shares[shares > 0] @ np.log(np.maximum(chances, 1e-300)))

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
    z = (np.concatenate(([-np.inf], across[1:-1], [np.inf])) - rho * x[..., None]) / spread
    conditional = np.where(
        z[..., :-1] > 0, -np.diff(scipy.special.ndtr(-z)), np.diff(scipy.special.ndtr(z))
    )
    weights = half * _WEIGHTS * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
    panels = (weights[..., None] * conditional).sum(axis=1)
    return np.add.reduceat(panels, np.searchsorted(edges, down[:-1]))
