"""Sums over vectors, for loops too short to be worth a call to BLAS."""

from workbench.arrays import Vector
from workbench.kernels.compiled import inner_kernel


@inner_kernel
def dot(first: Vector, second: Vector) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total
