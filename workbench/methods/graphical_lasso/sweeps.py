"""Compiled steps of the graphical lasso: a sweep over the columns, and its certificate.

`weights` is either a full matrix or a single row that every column shares. Each column's lasso
coefficients are kept in compressed rows: `starts`, `members`, `values`.
"""

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.kernels.compiled import inner_kernel, kernel
from workbench.kernels.gram_lasso import (
    MOST_ROUNDS,
    Workspace,
    admit_violators,
    combine_rows,
    descend,
    drop_zeros,
)

# Columns whose strided writes are made together.
_BLOCK = 16

Rows = tuple[Indices, Indices, Vector]


@kernel
def component_labels(cov: Matrix, weights: Matrix) -> Indices:
    """Label the connected components of the graph |s_ij| > w_ij."""
    p = len(cov)
    labels = np.empty(p, np.int64)
    queue = np.empty(p, np.int64)
    for i in range(p):
        labels[i] = -1
    queued = 0
    for root in range(p):
        if labels[root] >= 0:
            continue
        labels[root] = root
        visited = queued
        queue[queued] = root
        queued += 1
        while visited < queued < p:
            row = cov[queue[visited]]
            limits = weights[min(queue[visited], len(weights) - 1)]
            visited += 1
            found = 0
            for i in range(p):
                found += (abs(row[i]) > limits[i]) & (labels[i] < 0)
            if found:
                for i in range(p):
                    if abs(row[i]) > limits[i] and labels[i] < 0:
                        labels[i] = root
                        queue[queued] = i
                        queued += 1
    return labels


@kernel
def soft_threshold(
    cov: Matrix, weights: Matrix, out: Matrix
) -> tuple[Indices, Indices, Vector, float]:
    """Write the off-diagonal part of S, shrunk by the weights, to `out`.

    Returns its compressed rows and a bound on its spectral radius, infinite unless it is sparse.
    """
    p = len(cov)
    starts, members, values = np.empty(p + 1, np.int64), np.empty(9 * p, np.int64), np.empty(9 * p)
    starts[0] = used = 0
    for j in range(p):
        limits = weights[min(j, len(weights) - 1)]
        for i in range(p):
            out[j, i] = cov[j, i] - min(max(cov[j, i], -limits[i]), limits[i])
        out[j, j] = 0.0
        for first in range(0, p, 32):
            part = out[j, first : first + 32]
            found = 0
            for i in range(len(part)):
                found += part[i] != 0.0
            for i in range(len(part) if found else 0):
                if part[i] != 0.0:
                    members[used], values[used] = first + i, part[i]
                    used += 1
        starts[j + 1] = used
        if used > 8 * p:
            return starts, members, values, np.inf
    return starts, members, values, radius_bound(starts, members, values)


@kernel
def radius_bound(starts: Indices, members: Indices, values: Vector) -> float:
    """A bound on the spectral radius of a matrix A in compressed rows."""
    p = len(starts) - 1
    # For any positive x the largest (|A| x)_j / x_j is a bound; power steps tighten it.
    x, radius = np.empty(p), np.inf
    for j in range(p):
        x[j] = 1.0
    for _ in range(6):
        radius = 0.0
        for update in (True, False):
            for j in range(p):
                total = 0.0
                for a in range(starts[j], starts[j + 1]):
                    total += abs(values[a]) * x[members[a]]
                if update:
                    x[j] = 1.0 + total
                else:
                    radius = max(radius, total / x[j])
    return radius


@kernel
def sweep(
    cov: Matrix,
    weights: Matrix,
    dual: Matrix,
    starts: Indices,
    members: Indices,
    values: Vector,
    schur: Vector,
    tol: float,
    relaxation: float,
    work: Workspace,
) -> tuple[Indices, Indices, Vector, float]:
    """Move every column of `dual` `relaxation` times the way to its optimum.

    Returns the new coefficients and the root mean square change of the column that moved most,
    which is NaN if `dual` could not be kept positive definite.
    """
    p = len(cov)
    new_starts = np.empty(p + 1, np.int64)
    new_members = np.empty(starts[p] + 32 * p, np.int64)
    new_values = np.empty(len(new_members))
    new_starts[0] = 0
    largest = 0.0
    for pending in range(0, p, _BLOCK):
        used = new_starts[pending]
        if used + _BLOCK * p > len(new_members):
            wider_members = np.empty(2 * used + _BLOCK * p, np.int64)
            wider_values = np.empty(len(wider_members))
            for a in range(used):
                wider_members[a], wider_values[a] = new_members[a], new_values[a]
            new_members, new_values = wider_members, wider_values
        old, new = (starts, members, values), (new_starts, new_members, new_values)
        moved = _move_columns(cov, weights, dual, old, new, schur, tol, relaxation, pending, work)
        if np.isnan(moved):
            return starts, members, values, np.nan
        largest = max(largest, moved)
    return new_starts, new_members, new_values, np.sqrt(largest)


@inner_kernel
def _move_columns(
    cov: Matrix,
    weights: Matrix,
    dual: Matrix,
    old: Rows,
    new: Rows,
    schur: Vector,
    tol: float,
    relaxation: float,
    pending: int,
    work: Workspace,
) -> float:
    """One block of a sweep, from column `pending`; returns the largest squared move."""
    (starts, members, values), (new_starts, new_members, new_values) = old, new
    p, fitted, largest = len(cov), work.fitted, 0.0
    end = min(pending + _BLOCK, p)
    for j in range(pending, end):
        size = starts[j + 1] - starts[j]
        for a in range(size):
            work.members[a] = members[starts[j] + a]
            work.coefficients[a] = values[starts[j] + a]

        accuracy = tol
        limits = weights[min(j, len(weights) - 1)]
        while True:
            size = _solve_column(dual, cov[j], limits, pending, j, size, accuracy, work)
            explained, length = 0.0, 0.0
            for a in range(size):
                explained += fitted[work.members[a]] * work.coefficients[a]
                length += abs(work.coefficients[a])
            schur[j] = dual[j, j] - explained
            # A loose solve must not use up the margin that keeps `dual` positive definite.
            if schur[j] > 4 * accuracy * length:
                break
            if not accuracy > 1e-15:
                return np.nan
            accuracy /= 100

        fitted[j] = dual[j, j]
        moved = 0.0
        for i in range(p):
            step = fitted[i] - dual[j, i]
            moved += step * step
            dual[j, i] += relaxation * step
        largest = max(largest, moved)
        # The entries on the support sit on the box's boundary, and must not be carried past it.
        for a in range(size):
            dual[j, work.members[a]] = fitted[work.members[a]]
        for i in range(pending, end):
            dual[i, j] = dual[j, i]

        used = new_starts[j]
        for a in range(size):
            new_members[used + a], new_values[used + a] = work.members[a], work.coefficients[a]
        new_starts[j + 1] = used + size
    _mirror_block(dual, pending, end)
    return largest


@inner_kernel
def _mirror_block(dual: Matrix, first: int, end: int) -> None:
    """Copy rows `first` to `end` into their columns, in 4 by 4 tiles that the compiler unrolls."""
    p = len(dual)
    tiled = p - p % 4 if end - first == _BLOCK else 0
    for row in range(0, tiled, 4):
        for column in range(first, end, 4):
            for a in range(4):
                for b in range(4):
                    i, j = np.uint64(row + a), np.uint64(column + b)
                    dual[i, j] = dual[j, i]
    for row in range(tiled, p):
        _mirror(dual, row, first, end)


@inner_kernel
def _mirror(dual: Matrix, row: int, first: int, end: int) -> None:
    for column in range(np.uint64(first), np.uint64(end)):
        dual[np.uint64(row), column] = dual[column, np.uint64(row)]


@inner_kernel
def _solve_column(
    dual: Matrix,
    target: Vector,
    limits: Vector,
    pending: int,
    j: int,
    size: int,
    tol: float,
    work: Workspace,
) -> int:
    """`solve_lasso`, where the columns from `pending` to `j` are so far written only as rows."""
    for _ in range(MOST_ROUNDS):
        if size:
            for a in range(size):
                _mirror(dual, work.members[a], pending, j)
            descend(dual, target, limits, size, tol, work)
            size = drop_zeros(size, work)
        combine_rows(dual, work.members, work.coefficients, size, work.fitted)
        grown = admit_violators(target, limits, j, size, tol, work)
        if grown == size:
            return size
        size = grown
    return drop_zeros(size, work)


@kernel
def precision_entries(starts: Indices, members: Indices, values: Vector, schur: Vector) -> Vector:
    """Off-diagonal precision entries: the mean of the two columns' views, or 0 if either has 0."""
    p = len(schur)
    entries = np.zeros(starts[p])
    # Each row's members are in order, so the place of its next mirror entry only moves on.
    places = starts[:p].copy()
    for j in range(p):
        for a in range(starts[j], starts[j + 1]):
            i = members[a]
            if i > j:
                while places[i] < starts[i + 1] and members[places[i]] < j:
                    places[i] += 1
                b = places[i]
                if b < starts[i + 1] and members[b] == j:
                    entries[a] = -(values[a] / schur[j] + values[b] / schur[i]) / 2
                    entries[b] = entries[a]
    return entries


@inner_kernel
def residual_bound(
    cov: Matrix,
    weights: Matrix,
    dual: Matrix,
    starts: Indices,
    members: Indices,
    entries: Vector,
    schur: Vector,
    work: Workspace,
) -> float:
    """Bound the optimality residual of the sparse precision K without inverting it.

    With E = K W - I and W = `dual`, inv(K) - W = -inv(K) E. By Cauchy-Schwarz each entry of that
    is at most (longest row of W) (longest column of E) / (1 - |E|_F). And |E|_F < 1 makes K
    positive definite if W is.
    """
    p = len(cov)
    product, column_squares = work.fitted, work.gradient
    for i in range(p):
        column_squares[i] = 0.0
    violation, longest_row = 0.0, 0.0
    for j in range(p):
        first, size = starts[j], starts[j + 1] - starts[j]
        limits = weights[min(j, len(weights) - 1)]
        combine_rows(dual, members[first:], entries[first:], size, product)
        product[j] -= 1.0
        diagonal = 1.0 / schur[j]
        squares, outside = 0.0, 0
        for i in range(p):
            column_squares[i] += (product[i] + diagonal * dual[j, i]) ** 2
            squares += dual[j, i] ** 2
            outside += (abs(dual[j, i] - cov[j, i]) - limits[i] > violation) & (i != j)
        longest_row = max(longest_row, squares)
        if outside:
            for i in range(p):
                if i != j:
                    violation = max(violation, abs(dual[j, i] - cov[j, i]) - limits[i])
        for a in range(first, first + size):
            if entries[a] != 0.0:
                i = members[a]
                wanted = limits[i] if entries[a] > 0 else -limits[i]
                violation = max(violation, abs(dual[j, i] - cov[j, i] - wanted))
    total, longest_column = 0.0, 0.0
    for i in range(p):
        total += column_squares[i]
        longest_column = max(longest_column, column_squares[i])
    if not total < 0.25:
        return np.inf
    return float(violation + np.sqrt(longest_row * longest_column) / (1 - np.sqrt(total)))
