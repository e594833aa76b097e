"""Whether a matrix is a valid covariance, and the nearest one that is."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Matrix, symmetrized, to_correlation
from workbench.errors import ConvergenceError

# On the correlation scale, a negative eigenvalue this small is rounding.
ROUNDING = 1e-8
_REPAIRED_FLOOR = 1e-6
_MOST_PROJECTIONS = 10_000


@dataclass(frozen=True, slots=True)
class Repair:
    """How far an indefinite correlation matrix had to move."""

    smallest_eigenvalue: float
    largest_change: float
    frobenius_change: float

    def __str__(self) -> str:
        return (
            f"The correlation matrix had an eigenvalue of {self.smallest_eigenvalue:.3g} and was "
            f"repaired to the nearest valid one: largest change {self.largest_change:.3g}, "
            f"Frobenius distance {self.frobenius_change:.3g}."
        )


def is_semidefinite(correlation: Matrix) -> bool:
    from scipy.linalg.lapack import dpotrf

    shifted = correlation.copy()
    shifted.flat[:: len(shifted) + 1] += ROUNDING
    return bool(dpotrf(shifted.T, lower=True, overwrite_a=True, clean=False)[1] == 0)


def repaired(correlation: Matrix) -> tuple[Matrix, Repair | None]:
    """`correlation` if it is valid; otherwise the nearest valid matrix, and what that took."""
    if is_semidefinite(correlation):
        return correlation, None
    nearest = nearest_correlation(correlation)
    change = nearest - correlation
    smallest = float(np.linalg.eigvalsh(correlation)[0])
    return nearest, Repair(smallest, float(np.abs(change).max()), float(np.linalg.norm(change)))


def nearest_correlation(matrix: Matrix) -> Matrix:
    """The Frobenius-nearest correlation matrix with eigenvalues of at least 1e-6.

    Alternating projections with Dykstra's correction (Higham 2002). The floor keeps the result
    invertible.
    """
    shifted = matrix.copy()
    for _ in range(_MOST_PROJECTIONS):
        values, vectors = np.linalg.eigh(shifted)
        definite = (vectors * np.maximum(values, _REPAIRED_FLOOR)) @ vectors.T
        excess = np.diag(definite) - 1
        if np.abs(excess).max() < 1e-10:
            return to_correlation(symmetrized(definite))
        shifted -= np.diag(excess)
    raise ConvergenceError("the search for the nearest correlation matrix did not converge")
