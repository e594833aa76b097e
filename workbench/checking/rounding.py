"""What rounding allows a closed form whose input is badly conditioned."""

import numpy as np

from workbench.arrays import Matrix, to_correlation
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Inconclusive

# A modest multiple of the machine epsilon, for sums of many terms in two programs.
_ROUNDING = 32 * float(np.finfo(float).eps)
_WIDEST = 1e-3


def condition(covariance: Matrix) -> float:
    """The condition number on the correlation scale; huge for a singular matrix."""
    values = np.linalg.eigvalsh(to_correlation(covariance))
    return float(values[-1] / max(values[0], 1e-300))


def rounding_tolerance(amplification: float) -> float:
    """1e-10, unless the problem amplifies rounding errors beyond that."""
    return require_telling(max(CLOSED_FORM_TOLERANCE, _ROUNDING * amplification))


def require_telling(tolerance: float) -> float:
    """Return a relative tolerance if it is narrow enough for agreement to mean something."""
    if not tolerance <= _WIDEST:
        raise Inconclusive(
            "The problem is so badly conditioned that two correct answers could differ by "
            f"{tolerance:.1g} of their size."
        )
    return tolerance
