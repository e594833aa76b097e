"""Finding the pairs that can be edges, among too many variables for a correlation matrix.

`columns` holds a row of unit length for each variable, so a product of two is their correlation.
"""

import math

import numpy as np

from workbench.arrays import Array, Indices, Matrix, Vector
from workbench.kernels.compiled import kernel
from workbench.runtime.progress import track
from workbench.runtime.replicates import one_blas_thread
from workbench.runtime.threads import checkpoint, thread_count, thread_map

_STRIP, _TILE = 1024, 2048
_MOST_PUSHES = 100_000


def strong_pairs(columns: Matrix, least: float, most: int) -> Indices | None:
    """Each i < j whose correlation may exceed `least` in size, as i p + j. None if over `most`."""
    p, n = columns.shape
    # Single precision halves the time, and this is the most that it can be off by.
    single, cut = columns.astype(np.float32), np.float32(least - (n + 4) * 2.0**-23)
    counts: list[int] = []

    def strip(top: int) -> Indices:
        found = [np.empty(0, np.int64)]
        for left in range(top, p, _TILE):
            checkpoint()
            if sum(counts) <= most:
                tile = single[top : top + _STRIP] @ single[left : left + _TILE].T
                found.append(_above(tile, cut, top, left, p))
                counts.append(len(found[-1]))
        return np.concatenate(found)

    step = 4 * _STRIP * thread_count()
    stages = track(starts := range(0, p, step), "correlations", len(starts))
    with one_blas_thread():
        parts = [thread_map(strip, range(at, min(at + step, p), _STRIP)) for at in stages]
    return None if sum(counts) > most else np.concatenate([np.concatenate(x) for x in parts])


@kernel
def _above(tile: Array, cut: np.float32, top: int, left: int, p: int) -> Indices:
    found = []
    for a in range(len(tile)):
        count = 0
        for b in range(tile.shape[1]):
            count += abs(tile[a, b]) > cut
        for b in range(max(top + a + 1 - left, 0), tile.shape[1] if count else 0):
            if abs(tile[a, b]) > cut:
                found.append((top + a) * p + left + b)
    return np.array(found, np.int64)


@kernel
def correlations_of(columns: Matrix, first: Indices, second: Indices) -> Vector:
    found = np.empty(len(first))
    for pair in range(len(first)):
        found[pair] = np.dot(columns[first[pair]], columns[second[pair]])
    return found


@kernel
def doubtful_pairs(
    columns: Matrix,
    precision: tuple[Indices, Indices, Vector],
    strong: tuple[Indices, Indices],
    variances: Vector,
    penalty: float,
    slack: float,
    first: int,
    last: int,
) -> Indices:
    """For j from `first` to `last`, each i < j for which |inv(K) - S| <= penalty is not proved.

    Outside the `strong` pairs, |S| <= penalty - slack. A column x of inv(K) is built up one
    coordinate at a time. The square of its error in K's norm is known exactly from the diagonal,
    `variances`, and bounds the error of every entry. The list ends in -1 if that stays too large.
    """
    (starts, members, values), p, found = precision, len(columns), []
    x, left, visited, touched = np.zeros(p), np.zeros(p), np.full(p, -1), np.empty(p, np.int64)
    widest, wanted = variances.max(), min(1e-3, slack / 4) ** 2
    for j in range(first, last):
        left[j], visited[j], touched[0], count = 1.0, j, j, 1
        energy, pushes, least = variances[j], 0, 0.1
        while energy > wanted and pushes < _MOST_PUSHES and least > 1e-12:
            for i in touched[:count]:
                if abs(left[i]) > least:
                    row = members[starts[i] : starts[i + 1]]
                    step = left[i] / values[starts[i] + np.searchsorted(row, i)]
                    x[i], energy, pushes = x[i] + step, energy - step * left[i], pushes + 1
                    for a in range(starts[i], starts[i + 1]):
                        left[members[a]] -= step * values[a]
                        if visited[members[a]] != j:
                            visited[members[a]], touched[count], count = j, members[a], count + 1
            least = 0.2 * np.abs(left[touched[:count]]).max()
        error = math.sqrt(widest * (max(energy, 0.0) + 1e-12))
        if error > slack:
            return np.array([-1])
        near = touched[:count][np.abs(x[touched[:count]]) + error > slack]
        for i in np.concatenate((near, strong[1][strong[0][j] : strong[0][j + 1]])):
            if i < j and abs(np.dot(columns[i], columns[j]) - x[i]) + error > penalty:
                found.append(i * p + j)
        x[touched[:count]], left[touched[:count]] = 0.0, 0.0
    return np.array(found, np.int64)
