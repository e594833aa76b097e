"""The correlation of two latent normal variables that makes a table of their levels most likely.

A cell's probability is Plackett's integral of the density at its corners, taken from a correlation
of 0 or of 1. The first is quick. The second keeps the digits of a very unlikely cell.
"""

import math

import numpy as np

from workbench.arrays import Array, Indices, Matrix, Vector
from workbench.kernels.compiled import kernel

LARGEST = 0.9999
# An empty cell alone would put the correlation of a 2 by 2 table at 1 or -1.
EMPTY_CELL = 0.5

_GAUSS = (np.array(np.polynomial.legendre.leggauss(12)) + np.array([[1], [0]])) / 2
_STEP = 1 / 20
_GRID = np.arange(-62, 63) * _STEP
_NODES = 1 / (1 + np.exp(-np.pi * np.sinh(_GRID)))
# The tanh-sinh rule on (0, 1), which copes with the integrand's steep end at 1.
_TANH_SINH = np.array([_NODES, _STEP * np.pi * np.cosh(_GRID) * _NODES * (1 - _NODES)])
_QUICK_UP_TO, _QUICK_LEAST_CELL = 0.75, 1e-5
_TINY = np.finfo(np.float64).tiny


@kernel
def polychoric_row(codes: Array, cuts: Matrix, levels: Indices, i: int) -> Vector:
    """Variable i's correlations with those before it. Each has a row of `codes` and of `cuts`."""
    found = np.empty(i)
    for j in range(i):
        # The gaps, which are coded -1, are counted in a first row and column.
        counts = np.zeros((levels[i] + 1, levels[j] + 1))
        for row in range(codes.shape[1]):
            counts[codes[i, row] + 1, codes[j, row] + 1] += 1
        table = counts[1:, 1:].copy()
        if table.size == 4:
            table = np.maximum(table, EMPTY_CELL)
        table /= table.sum()
        down, across = cuts[i, : levels[i] - 1], cuts[j, : levels[j] - 1]
        if _likelihood(table, down, across, 0.0)[1] < 0:
            found[j] = -_most_likely(table[:, ::-1].copy(), down, -across[::-1])
        else:
            found[j] = _most_likely(table, down, across)
    return found


@kernel
def _most_likely(shares: Matrix, down: Vector, across: Vector) -> float:
    """Newton's method from 0 upwards, held within a bracket that it halves if it must."""
    low, high, rho, value = 0.0, LARGEST, 0.0, 0.0
    for _ in range(200):
        value, slope, bend = _likelihood(shares, down, across, rho)
        low, high = (rho, high) if slope >= 0 else (low, rho)
        step = -slope / bend
        if bend < 0 and abs(step) < 1e-7 * (1 - rho):
            rho = min(max(rho + step, low), high)
            break
        rho = rho + step if bend < 0 and low < rho + step < high else (low + high) / 2
        if high - low < 1e-11:
            break
    # A table that a correlation of 1 reproduces has a plateau, where the slope is noise.
    if rho > 0.5 and _likelihood(shares, down, across, LARGEST)[0] >= value - 1e-12:
        return LARGEST
    return rho


@kernel
def _likelihood(
    shares: Matrix, down: Vector, across: Vector, rho: float
) -> tuple[float, float, float]:
    """The mean log likelihood, and its first two derivatives."""
    chances = np.zeros(shares.shape)
    quick = rho <= _QUICK_UP_TO
    if quick:
        _fill_chances(chances, down, across, rho, False)
        for a, b in _cells(shares):
            if rho and shares[a, b] and chances[a, b] < _QUICK_LEAST_CELL:
                quick = False
    if not quick:
        _fill_chances(chances, down, across, rho, True)
    first, second, rest = np.zeros(shares.shape), np.zeros(shares.shape), 1 - rho * rho
    for a, x in enumerate(down):
        for b, y in enumerate(across):
            squares = x * x + y * y
            density = math.exp((rho * x * y - squares / 2) / rest) / (math.tau * math.sqrt(rest))
            growth = rho / rest + (x * y * (1 + rho * rho) - rho * squares) / rest**2
            _add_at_corner(first, a, b, density)
            _add_at_corner(second, a, b, density * growth)
    value = slope = bend = 0.0
    for a, b in _cells(shares):
        if shares[a, b] > 0:
            if not chances[a, b] > _TINY:
                return -np.inf, -1.0, 0.0
            score = first[a, b] / chances[a, b]
            value += shares[a, b] * math.log(chances[a, b])
            slope += shares[a, b] * score
            bend += shares[a, b] * (second[a, b] / chances[a, b] - score * score)
    return value, slope, bend


@kernel
def _fill_chances(out: Matrix, down: Vector, across: Vector, rho: float, from_one: bool) -> None:
    rows, columns = _cumulative(down), _cumulative(across)
    for a, b in _cells(out):
        if from_one:
            out[a, b] = max(min(rows[a + 1], columns[b + 1]) - max(rows[a], columns[b]), 0.0)
        else:
            out[a, b] = (rows[a + 1] - rows[a]) * (columns[b + 1] - columns[b])
    # The integral is over the angle whose cosine is the correlation.
    start = 0.0 if from_one else math.pi / 2
    span, rule = math.acos(rho) - start, _TANH_SINH if from_one else _GAUSS
    integrals = np.zeros((len(down), len(across)))
    for node in range(rule.shape[1] if span else 0):
        angle = start + span * rule[0, node]
        apart, together = 0.5 / math.sin(angle) ** 2, 1 / (1 + math.cos(angle))
        for a, x in enumerate(down):
            for b, y in enumerate(across):
                height = math.exp(-apart * (x - y) ** 2 - together * x * y)
                integrals[a, b] += rule[1, node] * height
    for a, b in _cells(integrals):
        _add_at_corner(out, a, b, -span * integrals[a, b] / math.tau)


@kernel
def _cumulative(cuts: Vector) -> Vector:
    shares = np.zeros(len(cuts) + 2)
    for level, cut in enumerate(cuts):
        shares[level + 1] = math.erfc(-cut / math.sqrt(2)) / 2
    shares[-1] = 1.0
    return shares


@kernel
def _add_at_corner(cells: Matrix, a: int, b: int, amount: float) -> None:
    cells[a, b] += amount
    cells[a + 1, b + 1] += amount
    cells[a + 1, b] -= amount
    cells[a, b + 1] -= amount


@kernel
def _cells(table: Matrix) -> list[tuple[int, int]]:
    return [(a, b) for a in range(len(table)) for b in range(table.shape[1])]
