"""The graphical lasso's dual, max log det W subject to |W - R| <= w, by a barrier method.

It shares no step with the coordinate descent, which makes it a second opinion.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from workbench.arrays import Indices, Matrix, Vector, symmetrized
from workbench.errors import ConvergenceError
from workbench.runtime.threads import checkpoint

# A Newton step solves for all p (p - 1) / 2 pairs at once, at a cost that grows as p^6.
MOST_VARIABLES = 60

_COLD_BARRIER, _WARM_BARRIER, _LEAST_BARRIER = 1e-1, 1e-3, 1e-17
_INSIDE = 0.9
_MOST_CENTRING_STEPS = 50


class Optimum(NamedTuple):
    precision: Matrix
    dual: Matrix
    steps: int
    residual: float


def max_det(
    correlation: Matrix, weights: Matrix, tol: float, max_iter: int, start: Matrix | None = None
) -> Optimum:
    """`weights` are positive off the diagonal; `start` is the dual of a nearby problem."""
    rows, columns = np.triu_indices(len(correlation), 1)
    box = _Box(correlation, rows, columns, weights[rows, columns])
    # Both ends of this segment are positive semidefinite, and the far one is definite.
    far = np.eye(len(correlation)) if start is None else start
    shift: Vector = (far - correlation)[rows, columns]
    shift *= min(1.0, _INSIDE / np.max(np.abs(shift) / box.widths, initial=1e-300))
    barrier, steps, residual = _COLD_BARRIER if start is None else _WARM_BARRIER, 0, np.inf
    while barrier >= _LEAST_BARRIER and steps < max_iter:
        shift, taken = box.centre(shift, barrier, min(_MOST_CENTRING_STEPS, max_iter - steps))
        steps += taken
        precision, residual = box.rounded(shift)
        if residual <= 0.9 * tol:
            return Optimum(precision, box.dual(shift), steps, residual)
        barrier /= 10
    raise ConvergenceError(
        f"the interior-point solver stopped at a residual of {residual:.1e} after {steps:,} Newton "
        f"steps, short of tol={tol:g}; raise the penalty, tol or max_iter"
    )


class _Box(NamedTuple):
    """The unknowns are the shifts W - R above the diagonal."""

    correlation: Matrix
    rows: Indices
    columns: Indices
    widths: Vector

    def dual(self, shift: Vector) -> Matrix:
        dual = self.correlation.copy()
        dual[self.rows, self.columns] += shift
        dual[self.columns, self.rows] += shift
        return dual

    def centre(self, shift: Vector, barrier: float, most: int) -> tuple[Vector, int]:
        """Newton's method on -log det W - barrier * sum log(w^2 - shift^2)."""
        rows, columns = self.rows, self.columns
        for taken in range(most if len(shift) else 0):
            checkpoint()
            precision = np.linalg.inv(self.dual(shift))
            above, below = 1 / (self.widths - shift), 1 / (self.widths + shift)
            descent = 2 * precision[rows, columns] - barrier * (above - below)
            hessian = pair_products(precision, rows, columns)
            hessian[np.diag_indices_from(hessian)] += barrier * (above**2 + below**2)
            _, step, failed = lapack.dposv(hessian.T, descent, overwrite_a=True)
            if failed or (decrement := float(step @ descent)) <= 1e-3 * barrier:
                return shift, taken + 1
            length = min(1.0, _INSIDE / np.maximum(step * above, -step * below).max())
            before = self._objective(shift, barrier)
            # The slack is the objective's rounding, below which a step cannot be judged.
            slack = 1e-13 * np.abs(precision).sum()
            while self._objective(shift + length * step, barrier) > (
                before - 0.1 * length * decrement + slack
            ):
                length /= 2
            shift = shift + length * step
        return shift, most if len(shift) else 0

    def rounded(self, shift: Vector) -> tuple[Matrix, float]:
        """The inverse of W with zeros where the constraint is slack, and its residual."""
        precision = symmetrized(np.linalg.inv(self.dual(shift)))
        entries = precision[self.rows, self.columns]
        entries[np.abs(entries) < self.widths - np.abs(shift)] = 0.0
        precision[self.rows, self.columns] = precision[self.columns, self.rows] = entries
        if lapack.dpotrf(precision)[1]:
            return precision, np.inf
        gap = np.linalg.inv(precision) - self.correlation
        pairs = gap[self.rows, self.columns]
        violation = np.where(
            entries != 0, np.abs(pairs - np.copysign(self.widths, entries)),
            np.abs(pairs) - self.widths,
        )  # fmt: skip
        return precision, float(max(violation.max(initial=0.0), np.abs(np.diag(gap)).max()))

    def _objective(self, shift: Vector, barrier: float) -> float:
        factor, failed = lapack.dpotrf(self.dual(shift))
        room = (self.widths - shift) * (self.widths + shift)
        if failed or (room <= 0).any():
            return np.inf
        return float(-2 * np.log(np.diag(factor)).sum() - barrier * np.log(room).sum())


def pair_products(inverse: Matrix, rows: Indices, columns: Indices) -> Matrix:
    """The Hessian of -log det M in shifts that are added at (i, j) and at (j, i)."""
    first, second = inverse[rows], inverse[columns]
    hessian: Matrix = first[:, rows] * second[:, columns]
    hessian += first[:, columns] * second[:, rows]
    hessian *= 2
    return hessian
