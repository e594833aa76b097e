"""Square matrices over the variables: covariances, penalties, graphs and prior scales."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Array, Mask, Matrix, locked, outer, symmetrized
from workbench.data.tables import Table, as_table, listed, placeholder_names
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint
from workbench.runtime.public import Public

# Relative to the geometric mean of the two diagonal entries.
_ROUNDING_ASYMMETRY = 1e-6
_TILE = 256


def as_square_table(
    source: object, what: str, names: Iterable[object] | None = None, *, gaps: bool = False
) -> Table:
    """A square table, complete unless `gaps`, with labelled rows in the order of the columns."""
    if isinstance(source, list | tuple) and all(map(np.isscalar, source)):
        raise InputError(f"{what} must be square, with a row and a column for each variable")
    table = as_table(source, names)
    rows, columns = table.values.shape
    if rows != columns:
        raise InputError(f"{what} must be square, got {rows} rows and {columns} columns")
    if not gaps and (missing := np.isnan(table.values)).any():
        raise InputError(f"{what} has no value in {table.cell(missing)}")
    if not isinstance(table.index, pd.RangeIndex) and names is None:
        position = {str(label): row for row, label in enumerate(table.index)}
        if position.keys() == set(table.names) and tuple(position) != table.names:
            order = [position[name] for name in table.names]
            return replace(table, values=table.values[order], index=pd.Index(table.names))
    return table


def as_symmetric_table(source: object, what: str, names: Iterable[object] | None = None) -> Table:
    table = as_square_table(source, what, names)
    if _exactly_symmetric(table.values):
        return table
    if (uneven := asymmetric_cells(table.values)).any():
        row, column = np.argwhere(uneven)[0]
        raise InputError(
            f"{what} is not symmetric: {table.cell(uneven)} holds "
            f"{table.values[row, column]:.9g} but its mirror holds {table.values[column, row]:.9g}"
        )
    return replace(table, values=symmetrized(table.values))


def asymmetric_cells(matrix: Matrix) -> Mask:
    scale = np.sqrt(np.abs(np.diag(matrix)))
    return np.abs(matrix - matrix.T) > _ROUNDING_ASYMMETRY * outer(scale)


def symmetric_points(matrix: ArrayLike, p: int) -> Array:
    """One symmetric p by p matrix, or a stack of them, in floats."""
    points = np.asarray(matrix)
    if points.dtype.kind in "iuf" and points.shape[-2:] == (p, p) and points.ndim <= 3:
        uneven = points[(points != points.mT).any(axis=(-2, -1))]
        if np.isfinite(points).all() and not any(asymmetric_cells(m).any() for m in uneven):
            return points.astype(np.float64, copy=False)
    raise InputError(f"expected a finite symmetric {p} by {p} matrix, or a stack of them")


def _exactly_symmetric(matrix: Matrix) -> bool:
    # Tiles keep the transposed reads in cache.
    tiles = [slice(start, start + _TILE) for start in range(0, len(matrix), _TILE)]
    return all(
        np.array_equal(matrix[rows, columns], matrix[columns, rows].T)
        for index, rows in enumerate(tiles)
        for columns in tiles[: index + 1]
    )


def aligned(table: Table, names: tuple[str, ...], what: str) -> Matrix:
    """A square table in the order of `names`: by label if it has labels, else by position."""
    if len(table.names) != len(names):
        size = len(table.names)
        raise InputError(f"{what} is {size} by {size}, but the data have {len(names)} variables")
    if not table.labelled or table.names == names:
        return table.values
    position = {name: index for index, name in enumerate(table.names)}
    if position.keys() == set(names):
        order = [position[name] for name in names]
        return table.values[np.ix_(order, order)]
    if any(labels == placeholder_names(len(labels)) for labels in (names, table.names)):
        return table.values
    raise InputError(f"{what} has no column {listed(n for n in names if n not in position)}")


def matrix_over(source: object, names: tuple[str, ...], what: str) -> Matrix:
    """A square matrix from elsewhere, in the order of `names`. It may have gaps, to be judged."""
    return aligned(as_square_table(source, what, gaps=True), names, what)


class MatrixSetting(Public):
    """A symmetric matrix as an estimator's setting: immutable, hashable and aligned by label."""

    def __init__(self, source: object, what: str) -> None:
        self.what = what
        table = (
            source.table if isinstance(source, MatrixSetting) else as_symmetric_table(source, what)
        )
        self.values: Matrix = locked(table.values)
        self.names: tuple[str, ...] = table.names
        self.labelled: bool = table.labelled
        self.fingerprint = fingerprint(self.values, self.names)

    @property
    def table(self) -> Table:
        return Table(self.values, self.names, pd.Index(self.names), self.labelled)

    def over(self, names: tuple[str, ...]) -> Matrix:
        return aligned(self.table, names, self.what)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MatrixSetting) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        size = len(self.values)
        return f"<{size}x{size} matrix {self.fingerprint[:12]}>"


def is_matrix(setting: object) -> bool:
    """For a setting that may also be a single number."""
    return isinstance(setting, MatrixSetting) or np.ndim(np.asarray(setting, dtype=object)) > 0
