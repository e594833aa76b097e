"""The factor L D L' of a sparse positive definite matrix, and its inverse on the factor's pattern.

A pattern is a lower triangle by columns: column j holds the `rows` from `starts[j]` on, in order,
with its diagonal first.
"""

import math

import numpy as np

from workbench.arrays import Indices, Vector
from workbench.kernels.compiled import kernel


@kernel
def walk_factor(
    starts: Indices, earlier: Indices, places: Indices, rows: Indices, most: int
) -> int:
    """Visit the factor's entries, given the `earlier` neighbours of each variable, and count them.

    Each moves its column's entry of `places` on by one, after it is written there in `rows` unless
    that is empty. The walk ends early once it has passed `most` entries.
    """
    p, count = len(places), 0
    parents, seen = np.full(p, -1), np.full(p, -1)
    for i in range(p):
        for a in range(starts[i] - 1, starts[i + 1]):
            # Row i reaches from each neighbour up the elimination tree.
            j = i if a < starts[i] else earlier[a]
            while seen[j] != i:
                if len(rows):
                    rows[places[j]] = i
                places[j] += 1
                seen[j], count = i, count + 1
                if parents[j] < 0 and j != i:
                    parents[j] = i
                j = max(parents[j], j)
        if count > most:
            break
    return count


@kernel
def factorize(starts: Indices, rows: Indices, values: Vector) -> float:
    """In place. Returns the log determinant, or NaN unless the matrix is positive definite."""
    logarithm = 0.0
    for j in range(len(starts) - 1):
        pivot, end = values[starts[j]], starts[j + 1]
        if not pivot > 0:
            return np.nan
        logarithm += math.log(pivot)
        for a in range(starts[j] + 1, end):
            share, at = values[a] / pivot, starts[rows[a]]
            for b in range(a, end):
                while rows[at] != rows[b]:
                    at += 1
                values[at] -= share * values[b]
            values[a] = share
    return logarithm


@kernel
def selected_inverse(starts: Indices, rows: Indices, factor: Vector) -> Vector:
    """By the recurrence of Takahashi, Fagan and Chen (1973), from the last column back."""
    inverse = np.zeros(len(factor))
    for j in range(len(starts) - 2, -1, -1):
        end, variance = starts[j + 1], 1 / factor[starts[j]]
        for a in range(starts[j] + 1, end):
            at = starts[rows[a]]
            inverse[a] -= factor[a] * inverse[at]
            for b in range(a + 1, end):
                while rows[at] != rows[b]:
                    at += 1
                inverse[a] -= factor[b] * inverse[at]
                inverse[b] -= factor[a] * inverse[at]
            variance -= factor[a] * inverse[a]
        inverse[starts[j]] = variance
    return inverse
