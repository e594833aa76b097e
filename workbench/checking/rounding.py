"""What a badly conditioned input adds to a tolerance, and the most that it may add."""

import math

import numpy as np

from workbench.arrays import Matrix, diagonal_units, to_correlation
from workbench.checking.check import CLOSED_FORM_TOLERANCE

# A modest multiple of the machine epsilon, for sums of many terms in two programs.
_ROUNDING = 32 * float(np.finfo(float).eps)
_WIDEST = 1e-3


def condition(covariance: Matrix) -> float:
    """The condition number on the correlation scale; huge for a singular matrix."""
    values = np.linalg.eigvalsh(to_correlation(covariance))
    return float(values[-1] / max(values[0], 1e-300))


def rounding_tolerance(amplification: float) -> float:
    """1e-10, unless the problem amplifies rounding errors beyond that."""
    return min(max(CLOSED_FORM_TOLERANCE, _ROUNDING * amplification), widest_tolerance())


def widest_tolerance(tol: float = 0.0) -> float:
    """Two answers that differ by more than this share of their size never agree.

    Bounds from a problem's conditioning are of first order, and grow without limit.
    """
    return max(_WIDEST, math.sqrt(2 * tol))


def entry_tolerances(matrix: Matrix, sensitivity: Matrix | float, tol: float) -> Matrix:
    """How far two answers, each with a residual of `tol`, may differ in each entry of `matrix`."""
    widest = widest_tolerance(tol) * diagonal_units(matrix)
    return np.asarray(np.minimum(2 * tol * sensitivity, widest))
