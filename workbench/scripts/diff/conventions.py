"""The signs and the order of eigenvectors, which no program fixes."""

import numpy as np

from workbench.arrays import Array
from workbench.checking.causes import Cause
from workbench.scripts.diff.tolerance import Accuracy

SIGNS = Cause(
    "the signs and the order of eigenvectors are conventions",
    "with R's signs and order, every entry matches.",
    ("eigenvector-signs",),
)
ORDER = Cause(
    "the order of eigenvalues is a convention",
    "in the reverse order, every entry matches.",
    ("eigenvalue-order",),
)
# The parts of a decomposition that have a sign of their own, and those that have none.
VECTORS = ("vectors", "rotation", "loadings", "scores", "scaling", "points", "u", "v", "x")
VALUES = ("values", "d", "sdev")


def as_python_has_them(
    ours: Array, theirs: Array, accuracy: Accuracy, spectrum: Array | None = None
) -> tuple[Array, Array] | None:
    """R's vectors with Python's order and signs, and with that order alone, if they then match.

    Where `spectrum` repeats an eigenvalue, any basis of its space will do.
    """
    if ours.shape != theirs.shape or ours.ndim > 2 or not np.isfinite([ours, theirs]).all():
        return None
    own, others = (side.reshape(len(side) if side.ndim else 1, -1) for side in (ours, theirs))
    for first, second, rows in ((own, others, False), (own.T, others.T, True)):
        if rows and (len(first) == 1 or np.array_equal(np.abs(second), np.abs(second).round())):
            break
        inner = second.T @ first
        gaps = (second**2).sum(0)[:, None] + (first**2).sum(0) - 2 * np.abs(inner)
        order = gaps.argmin(0)
        if len(set(order)) == len(order):
            ordered = second[:, order]
            signed = ordered * np.where(inner[order, np.arange(len(order))] < 0, -1, 1)
            if accuracy.holds(first, signed):
                both = (
                    (side.T if rows else side).reshape(ours.shape) for side in (signed, ordered)
                )
                return next(both), next(both)
    if spectrum is not None and spectrum.size == own.shape[1] > 1:
        turn, values = others.T @ own, spectrum.ravel()
        leading = values[np.abs(turn).argmax(0)]
        turn *= np.abs(values[:, None] - leading) <= 1e-9 * np.abs(values).max()
        orthogonal = np.allclose(turn.T @ turn, np.eye(len(turn)), rtol=0, atol=1e-8)
        if orthogonal and accuracy.holds(own, others @ turn):
            return others @ turn, ours
    return None
