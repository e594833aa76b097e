"""Whether a matrix is a valid covariance, and the nearest one that is."""

from dataclasses import dataclass, field

import numpy as np
import scipy

from workbench.arrays import Matrix, Vector, symmetrized, to_correlation
from workbench.errors import ConvergenceError
from workbench.runtime.public import Public
from workbench.runtime.settings import require_number
from workbench.runtime.threads import checkpoint

# On the correlation scale, a negative eigenvalue this small is rounding.
ROUNDING = 1e-8
_LOWEST_FLOOR = 1e-6
# The sample size that is assumed for a floor when none was given.
_USUAL_N = 400
_MOST_STEPS = 200
_SPARE, _PROBES = 16, 12


@dataclass(frozen=True, slots=True)
class Repair(Public):
    """How far a correlation matrix had to move to have no eigenvalue below `floor`."""

    smallest_eigenvalue: float
    largest_change: float
    frobenius_change: float
    original: Matrix = field(repr=False, compare=False)
    floor: float

    def __str__(self) -> str:
        return (
            f"The correlation matrix had an eigenvalue of {self.smallest_eigenvalue:.3g} and was "
            f"repaired to the nearest one with none below {self.floor:.2g}: largest change "
            f"{self.largest_change:.3g}, "
            f"Frobenius distance {self.frobenius_change:.3g}."
        )


def is_semidefinite(correlation: Matrix, likely_rank: int | None = None) -> bool:
    """`likely_rank` only makes the answer quicker."""

    rank = likely_rank or len(correlation)
    if 3 * (rank + _SPARE) < 2 * len(correlation) and _is_gram(correlation, rank):
        return True
    shifted = correlation.copy()
    shifted.flat[:: len(shifted) + 1] += ROUNDING
    return bool(
        scipy.linalg.lapack.dpotrf(shifted.T, lower=True, overwrite_a=True, clean=False)[1] == 0
    )


def _is_gram(correlation: Matrix, rank: int) -> bool:
    """Whether some of the first variables explain all the others, but for rounding.

    What they leave is measured along random directions, in O(p^2). The chance that a remainder
    above `ROUNDING` passes is below 1e-16.
    """

    # Spare candidates let the pivoting avoid a nearly singular choice.
    first = rank + _SPARE
    factor, pivots, found, _ = scipy.linalg.lapack.dpstrf(
        correlation[:first, :first].T, tol=ROUNDING, lower=True
    )
    chosen = pivots[:found] - 1
    probes = np.random.default_rng(0).normal(size=(_PROBES, len(correlation)))
    products = probes @ correlation
    fitted = np.zeros((_PROBES, first))
    triangle = factor[:found, :found], True
    fitted[:, chosen] = scipy.linalg.cho_solve(
        triangle, products[:, chosen].T, check_finite=False
    ).T
    left = products - fitted @ correlation[:first]
    return bool(np.linalg.norm(left) <= ROUNDING / 10)


def repaired(
    correlation: Matrix, n: int | None, floor: float | None = None
) -> tuple[Matrix, Repair | None]:
    """A matrix that was estimated entry by entry, made safe to invert, and what that took.

    With a `floor`, only an indefinite matrix is changed. By default an eigenvalue also has to
    exceed the standard error of the strongest correlation: a smaller one cannot be told from zero,
    yet a likelihood would reward a complete graph for fitting it.
    """
    p, error = len(correlation), (n or _USUAL_N) ** -0.5
    noise = 0.0
    if floor is None and p > 1:
        noise = error * max(0.0, 1 - np.abs(np.triu(correlation, 1)).max() ** 2)
    if is_semidefinite(correlation - noise * np.eye(p)):
        return correlation, None
    smallest = float(np.linalg.eigvalsh(correlation)[0])
    # A negative eigenvalue is itself a measure of the noise in the others.
    floor = floor or max(noise, min(-smallest, error), _LOWEST_FLOOR)
    nearest = nearest_correlation(correlation, floor)
    change = nearest - correlation
    sizes = float(np.abs(change).max()), float(np.linalg.norm(change))
    return nearest, Repair(smallest, *sizes, correlation, float(floor))


def checked_floor(floor: float | None) -> float | None:
    if floor is None:
        return None
    return require_number("eigenvalue_floor", floor, at_least=_LOWEST_FLOOR, below=1)


def nearest_correlation(matrix: Matrix, floor: float) -> Matrix:
    """The Frobenius-nearest correlation matrix with eigenvalues of at least `floor`.

    Newton's method on the dual, whose variables shift the diagonal (Qi and Sun 2006).
    """
    point = _Projection(matrix, floor, np.zeros(len(matrix)))
    for _ in range(_MOST_STEPS):
        if np.abs(point.excess).max() < 1e-11:
            definite = (point.vectors * (point.kept + floor)) @ point.vectors.T
            return to_correlation(symmetrized(definite))
        direction = point.newton_direction()
        for length in 0.5 ** np.arange(30):
            checkpoint()
            trial = _Projection(matrix, floor, point.shift + length * direction)
            # Near the optimum the fall in the objective is lost in rounding.
            closer = np.linalg.norm(trial.excess) < np.linalg.norm(point.excess) / 2
            if closer or trial.dual <= point.dual + 1e-4 * length * (point.excess @ direction):
                break
        point = trial
    raise ConvergenceError("the search for the nearest correlation matrix did not converge")


class _Projection:
    """`matrix` with its diagonal shifted, then its eigenvalues raised to the floor."""

    def __init__(self, matrix: Matrix, floor: float, shift: Vector) -> None:
        self.shift = shift
        self.values, self.vectors = np.linalg.eigh(matrix + np.diag(shift - floor))
        self.kept = np.maximum(self.values, 0.0)
        self.excess = self.vectors**2 @ self.kept - (1 - floor)
        self.dual = self.kept @ self.kept / 2 - (1 - floor) * shift.sum()

    def newton_direction(self) -> Vector:

        positive = self.values > 0
        above, below = self.vectors[:, positive], self.vectors[:, ~positive]
        high, low = self.values[positive, None], self.values[~positive]
        within, between = (above @ above.T) ** 2, 2 * high / (high - low)
        size = float(np.linalg.norm(self.excess))

        def curvature(change: Vector) -> Vector:
            mixed = above @ (between * ((above.T * change) @ below))
            product: Vector = within @ change + (mixed * below).sum(axis=1) + 1e-10 * change
            return product

        operator = scipy.sparse.linalg.LinearOperator(within.shape, curvature, dtype=float)
        direction: Vector = scipy.sparse.linalg.cg(
            operator, -self.excess, rtol=np.clip(size, 1e-6, 0.01), maxiter=200
        )[0]
        return direction
