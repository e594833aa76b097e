"""Square matrices over the variables: covariances, penalties, graphs and prior scales."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Array, Mask, Matrix, locked, support, symmetrized
from workbench.data.tables import Table, as_table, listed, placeholder_names, positions_of
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint

# Relative to the geometric mean of the two diagonal entries.
_ROUNDING_ASYMMETRY = 1e-6
_TILE = 256
_MOST_PAIRS_SHOWN = 3

Pairs = tuple[tuple[int | str, int | str], ...]


def as_square_table(
    source: object, what: str, names: Iterable[object] | None = None, *, gaps: bool = False
) -> Table:
    """A square table, complete unless `gaps`, with labelled rows in the order of the columns."""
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
    uneven: Mask = np.abs(matrix - matrix.T) > _ROUNDING_ASYMMETRY * np.outer(scale, scale)
    return uneven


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


class MatrixSetting:
    """A symmetric matrix as an estimator's setting: immutable, hashable and aligned by label."""

    def __init__(self, source: object, what: str) -> None:
        self.what = what
        self._table: Table = (
            source._table if isinstance(source, MatrixSetting) else as_symmetric_table(source, what)
        )
        self.values: Matrix = locked(self._table.values)
        self.names = self._table.names
        self.fingerprint = fingerprint(self.values, self._table.names)

    def over(self, names: tuple[str, ...]) -> Matrix:
        return aligned(self._table, names, self.what)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MatrixSetting) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        size = len(self.values)
        return f"<{size}x{size} matrix {self.fingerprint[:12]}>"


class GraphSetting:
    """A graph as a setting: an adjacency matrix, or a list of pairs of names or positions.

    Arrays and DataFrames are adjacency matrices; any other iterable holds pairs.
    """

    def __init__(self, source: object, what: str) -> None:
        self.what = what
        # The fingerprint of the data, if the graph is that of a fit.
        self.chosen_on: str | None = source.chosen_on if isinstance(source, GraphSetting) else None
        self._graph: MatrixSetting | Pairs
        if isinstance(source, GraphSetting):
            self._graph = source._graph
        elif isinstance(source, np.ndarray | pd.DataFrame):
            self._graph = MatrixSetting(source, what)
        else:
            self._graph = _as_pairs(source, what)

    def over(self, names: tuple[str, ...]) -> Mask:
        if isinstance(self._graph, MatrixSetting):
            return support(self._graph.over(names))
        ends = positions_of([end for pair in self._graph for end in pair], names, self.what)
        graph = np.zeros((len(names), len(names)), dtype=bool)
        graph[ends[::2], ends[1::2]] = True
        if graph.diagonal().any():
            raise InputError(f"{self.what} pairs {names[graph.diagonal().argmax()]!r} with itself")
        return graph | graph.T

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GraphSetting) and self._graph == other._graph

    def __hash__(self) -> int:
        return hash(self._graph)

    def __repr__(self) -> str:
        if not isinstance(self._graph, MatrixSetting) and len(self._graph) > _MOST_PAIRS_SHOWN:
            return f"<{len(self._graph)} pairs {fingerprint(self._graph)[:12]}>"
        return repr(self._graph if isinstance(self._graph, MatrixSetting) else list(self._graph))


def _as_pairs(source: object, what: str) -> Pairs:
    problem = InputError(
        f"{what} must be an adjacency array or a list of pairs of names or indices"
    )
    if not isinstance(source, Iterable):
        raise problem
    pairs = []
    for pair in source:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise problem
        if not all(isinstance(end, str | int | np.integer) for end in pair):
            raise problem
        first, second = (str(end) if isinstance(end, str) else int(end) for end in pair)
        pairs.append((first, second))
    return tuple(pairs)
