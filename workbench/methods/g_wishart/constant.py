"""The G-Wishart normalising constant."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Mask, Matrix, Vector
from workbench.methods.g_wishart.elimination import Elimination
from workbench.methods.g_wishart.rows import RowSampler


class Weights(NamedTuple):
    log_mean: float
    relative_error: float
    effective_draws: float


def summarize(log_weights: Vector) -> Weights:
    top = log_weights.max()
    if top == -np.inf:
        return Weights(-np.inf, np.inf, 0.0)
    weights = np.exp(log_weights - top)
    mean = weights.mean()
    return Weights(
        float(top + np.log(mean)),
        float(weights.std() / mean / math.sqrt(len(weights) - 1)),
        float(weights.sum() ** 2 / (weights**2).sum()),
    )


def one_chord_log_constant(graph: Mask, elimination: Elimination, b: float, scale: Matrix) -> float:
    """For a graph one edge short of decomposable (Wong, Moffa and Kuipers).

    The constant is the filled graph's, times the density at zero of the chord's entry, which is
    the integral of its characteristic function.
    """

    chord = np.argwhere(elimination.filled & ~graph)[0]
    centred = RowSampler(graph, elimination, b, scale).scale
    filled = RowSampler(elimination.filled, elimination._replace(fill_count=0), b, centred)
    terms = []
    for columns, free, _ in filled.rows:
        for block, power in ((columns, -(b + free) / 2), (columns[:-1], (b + free - 1) / 2)):
            if len(ends := np.flatnonzero(np.isin(block, chord))) == 2:
                root = np.linalg.inv(np.linalg.cholesky(centred[block[:, None], block]))[:, ends]
                (first, cross), (_, second) = root.T @ root
                terms.append((power, 2 * cross, first * second - cross**2))
    powers, linear, quadratic = np.array(terms).T
    width = 1 / math.sqrt(-powers @ (2 * quadratic + linear**2))

    def characteristic(step: float) -> float:
        t = step * width
        return float(np.exp(powers @ np.log(1 + 1j * t * linear + t * t * quadratic)).real)

    integral = scipy.integrate.quad(characteristic, 0, np.inf, epsabs=0, epsrel=1e-11, limit=200)[0]
    return filled.log_bound() + math.log(integral * width / math.pi)
