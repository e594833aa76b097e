"""Whether a matrix is a valid covariance, and the nearest one that is."""

from dataclasses import dataclass, field

import numpy as np

from workbench.arrays import Matrix, Vector, symmetrized, to_correlation
from workbench.errors import ConvergenceError
from workbench.runtime.threads import checkpoint

# On the correlation scale, a negative eigenvalue this small is rounding.
ROUNDING = 1e-8
REPAIRED_FLOOR = 1e-6
_MOST_STEPS = 200
_SPARE, _PROBES = 16, 12


@dataclass(frozen=True, slots=True)
class Repair:
    """How far an indefinite correlation matrix had to move."""

    smallest_eigenvalue: float
    largest_change: float
    frobenius_change: float
    original: Matrix = field(repr=False, compare=False)

    def __str__(self) -> str:
        return (
            f"The correlation matrix had an eigenvalue of {self.smallest_eigenvalue:.3g} and was "
            f"repaired to the nearest valid one: largest change {self.largest_change:.3g}, "
            f"Frobenius distance {self.frobenius_change:.3g}."
        )


def is_semidefinite(correlation: Matrix, likely_rank: int | None = None) -> bool:
    """`likely_rank` only makes the answer quicker."""
    from scipy.linalg.lapack import dpotrf

    rank = likely_rank or len(correlation)
    if 3 * (rank + _SPARE) < 2 * len(correlation) and _is_gram(correlation, rank):
        return True
    shifted = correlation.copy()
    shifted.flat[:: len(shifted) + 1] += ROUNDING
    return bool(dpotrf(shifted.T, lower=True, overwrite_a=True, clean=False)[1] == 0)


def _is_gram(correlation: Matrix, rank: int) -> bool:
    """Whether some of the first variables explain all the others, but for rounding.

    What they leave is measured along random directions, in O(p^2). The chance that a remainder
    above `ROUNDING` passes is below 1e-16.
    """
    from scipy.linalg import cho_solve
    from scipy.linalg.lapack import dpstrf

    # Spare candidates let the pivoting avoid a nearly singular choice.
    first = rank + _SPARE
    factor, pivots, found, _ = dpstrf(correlation[:first, :first].T, tol=ROUNDING, lower=True)
    chosen = pivots[:found] - 1
    probes = np.random.default_rng(0).normal(size=(_PROBES, len(correlation)))
    products = probes @ correlation
    fitted = np.zeros((_PROBES, first))
    triangle = factor[:found, :found], True
    fitted[:, chosen] = cho_solve(triangle, products[:, chosen].T, check_finite=False).T
    left = products - fitted @ correlation[:first]
    return bool(np.linalg.norm(left) <= ROUNDING / 10)


def repaired(correlation: Matrix) -> tuple[Matrix, Repair | None]:
    """`correlation` if it is valid; otherwise the nearest valid matrix, and what that took."""
    if is_semidefinite(correlation):
        return correlation, None
    nearest = nearest_correlation(correlation)
    change = nearest - correlation
    smallest = float(np.linalg.eigvalsh(correlation)[0])
    sizes = float(np.abs(change).max()), float(np.linalg.norm(change))
    return nearest, Repair(smallest, *sizes, correlation)


def nearest_correlation(matrix: Matrix) -> Matrix:
    """The Frobenius-nearest correlation matrix with eigenvalues of at least 1e-6.

    Newton's method on the dual, whose variables shift the diagonal (Qi and Sun 2006). The floor
    keeps the result invertible.
    """
    point = _Projection(matrix, np.zeros(len(matrix)))
    for _ in range(_MOST_STEPS):
        if np.abs(point.excess).max() < 1e-11:
            definite = (point.vectors * (point.kept + REPAIRED_FLOOR)) @ point.vectors.T
            return to_correlation(symmetrized(definite))
        direction = point.newton_direction()
        for length in 0.5 ** np.arange(30):
            checkpoint()
            trial = _Projection(matrix, point.shift + length * direction)
            # Near the optimum the fall in the objective is lost in rounding.
            closer = np.linalg.norm(trial.excess) < np.linalg.norm(point.excess) / 2
            if closer or trial.dual <= point.dual + 1e-4 * length * (point.excess @ direction):
                break
        point = trial
    raise ConvergenceError("the search for the nearest correlation matrix did not converge")


class _Projection:
    """`matrix` with its diagonal shifted, then its eigenvalues raised to the floor."""

    def __init__(self, matrix: Matrix, shift: Vector) -> None:
        self.shift = shift
        self.values, self.vectors = np.linalg.eigh(matrix + np.diag(shift - REPAIRED_FLOOR))
        self.kept = np.maximum(self.values, 0.0)
        self.excess = self.vectors**2 @ self.kept - (1 - REPAIRED_FLOOR)
        self.dual = self.kept @ self.kept / 2 - (1 - REPAIRED_FLOOR) * shift.sum()

    def newton_direction(self) -> Vector:
        from scipy.sparse.linalg import LinearOperator, cg

        positive = self.values > 0
        above, below = self.vectors[:, positive], self.vectors[:, ~positive]
        high, low = self.values[positive, None], self.values[~positive]
        within, between = (above @ above.T) ** 2, 2 * high / (high - low)
        size = float(np.linalg.norm(self.excess))

        def curvature(change: Vector) -> Vector:
            mixed = above @ (between * ((above.T * change) @ below))
            product: Vector = within @ change + (mixed * below).sum(axis=1) + 1e-10 * change
            return product

        operator = LinearOperator(within.shape, curvature, dtype=float)
        direction: Vector = cg(operator, -self.excess, rtol=np.clip(size, 1e-6, 0.01), maxiter=200)[
            0
        ]
        return direction
