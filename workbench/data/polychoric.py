"""Two-step polychoric correlations (Olsson 1979).

Each variable is a standard normal one, cut at thresholds that reproduce its own margin. Each pair's
correlation then maximises the likelihood of its contingency table.
"""

import functools
import itertools

import numpy as np
import scipy

from workbench.arrays import Indices, Matrix, Vector
from workbench.data.pairwise import pairwise_correlation
from workbench.errors import InputError
from workbench.runtime.progress import track
from workbench.runtime.threads import checkpoint

MOST_LEVELS = 20
LARGEST = 0.9999
# An empty cell alone would put the correlation of a 2 by 2 table at 1 or -1.
EMPTY_CELL = 0.5

_STEP = 1 / 20
_GRID = np.arange(-62, 63) * _STEP
# The tanh-sinh rule on (0, 1), which copes with the integrand's steep ends.
_NODES = 1 / (1 + np.exp(-np.pi * np.sinh(_GRID)))
_WEIGHTS = _STEP * np.pi * np.cosh(_GRID) * _NODES * (1 - _NODES)


def level_codes(values: Matrix, names: tuple[str, ...]) -> Indices:
    """Each column's levels as 0, 1, 2 and so on; -1 for a gap."""
    codes = np.full(values.shape, -1)
    for column, name in enumerate(names):
        seen = ~np.isnan(values[:, column])
        levels, codes[seen, column] = np.unique(values[seen, column], return_inverse=True)
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"column {name!r} has {len(levels):,} distinct values, and polychoric correlations "
                f'take at most {MOST_LEVELS}; choose correlation="kendall" or "spearman"'
            )
    return codes


def polychoric_correlation(values: Matrix, names: tuple[str, ...]) -> Matrix:
    """The result may be indefinite."""

    codes = level_codes(values, names)
    # Refuses a pair that does not vary over its shared rows.
    pairwise_correlation(np.where(codes < 0, np.nan, codes), names, recentre=True)
    columns, p = np.ascontiguousarray(codes.T), len(names)
    margins = [np.bincount(column[column >= 0]) for column in columns]
    cuts = [scipy.special.ndtri(np.cumsum(margin)[:-1] / margin.sum()) for margin in margins]
    correlation = np.eye(p)
    for i, j in track(itertools.combinations(range(p), 2), "polychoric", p * (p - 1) // 2):
        checkpoint()
        shape = len(margins[i]), len(margins[j])
        cells = (columns[i] * shape[1] + columns[j])[(columns[i] >= 0) & (columns[j] >= 0)]
        table = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)
        if shape == (2, 2):
            table[table == 0] = EMPTY_CELL
        correlation[i, j] = correlation[j, i] = _most_likely(table, cuts[i], cuts[j])
    return correlation


def _most_likely(table: Matrix, down: Vector, across: Vector) -> float:

    sign, likelihood = 1.0, _Likelihood(table, down, across)
    if likelihood.slope(0.0) < 0:
        sign, likelihood = -1.0, _Likelihood(table[:, ::-1], down, -across[::-1])
    slope = functools.cache(likelihood.slope)
    for low, high in itertools.pairwise((0.0, 0.3, 0.6, 0.8, 0.9, 0.97, 0.99, 0.999, LARGEST)):
        if slope(high) < 0:
            best = (
                float(scipy.optimize.brentq(slope, low, high, xtol=1e-10))
                if slope(low) > 0
                else low
            )
            # A table that a correlation of 1 reproduces has a plateau, where the slope is noise.
            if not likelihood.value(LARGEST) >= likelihood.value(best) - 1e-12:
                return sign * best
            break
    return sign * LARGEST


class _Likelihood:
    """One table's mean log likelihood, for correlations from 0 up.

    Cell probabilities are those at correlation 1, less Plackett's integral from there. Unlike
    differences of the distribution function, that keeps the digits of a very unlikely cell.
    """

    def __init__(self, table: Matrix, down: Vector, across: Vector) -> None:

        self._occupied = table > 0
        self._shares = table[self._occupied] / table.sum()
        self._half_gaps = np.subtract.outer(down, across)[..., None] ** 2 / 2
        self._products = np.multiply.outer(down, across)[..., None]
        rows, columns = (
            np.concatenate(([0.0], scipy.special.ndtr(cuts), [1.0])) for cuts in (down, across)
        )
        ends = np.minimum.outer(rows[1:], columns[1:])
        starts = np.maximum.outer(rows[:-1], columns[:-1])
        self._at_one = np.maximum(ends - starts, 0.0)[self._occupied]

    def value(self, rho: float) -> float:
        return float(self._shares @ np.log(self._cells(rho)[0]))

    def slope(self, rho: float) -> float:
        """The derivative, times a positive factor."""
        probability, derivative = self._cells(rho)
        if (probability <= np.finfo(float).tiny).any():
            return -1.0
        return float(self._shares @ (derivative / probability))

    def _cells(self, rho: float) -> tuple[Vector, Vector]:
        top = np.arccos(rho)
        angles = top * np.append(_NODES, 1.0)
        exponent = self._half_gaps / np.sin(angles) ** 2 + self._products / (1 + np.cos(angles))
        density = np.exp(-exponent) / (2 * np.pi)
        probability = self._at_one - self._around_cells(density[..., :-1] @ (top * _WEIGHTS))
        return np.maximum(probability, np.finfo(float).tiny), self._around_cells(density[..., -1])

    def _around_cells(self, corners: Matrix) -> Vector:
        padded = np.zeros((corners.shape[0] + 2, corners.shape[1] + 2))
        padded[1:-1, 1:-1] = corners
        rows = padded[1:] - padded[:-1]
        cells: Vector = (rows[:, 1:] - rows[:, :-1])[self._occupied]
        return cells
