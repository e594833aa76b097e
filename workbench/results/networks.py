"""What plots and exports need of a graph: names, a table of edges, and perhaps groups."""

from collections.abc import Iterable, Mapping
from typing import Protocol

import numpy as np
import pandas as pd

from workbench.arrays import Indices, Mask, Matrix, Vector
from workbench.data.tables import listed
from workbench.errors import InputError


class Network(Protocol):
    @property
    def names(self) -> tuple[str, ...]: ...

    def edges(self) -> pd.DataFrame:
        """`source`, `target`, the signed strength, then any other values."""


def edge_table(names: tuple[str, ...], graph: Mask, values: Mapping[str, Matrix]) -> pd.DataFrame:
    """One row for each edge, by decreasing size of the first of `values`."""
    rows, columns = np.nonzero(np.triu(graph))
    picked = {name: matrix[rows, columns] for name, matrix in values.items()}
    order = np.argsort(-np.abs(next(iter(picked.values()))), kind="stable")
    labels = np.array(names, dtype=object)
    table = pd.DataFrame({"source": labels[rows], "target": labels[columns], **picked})
    return table.iloc[order].reset_index(drop=True)


def group_of_each(names: tuple[str, ...], groups: object) -> list[str | None]:
    """From a mapping or labelled Series by name, or a sequence by position; None for no group."""
    if groups is None:
        return [None] * len(names)
    if isinstance(groups, pd.Series):
        labels = set(map(str, groups.index))
        positional = pd.api.types.is_integer_dtype(groups.index) and not labels >= set(names)
        groups = groups.tolist() if positional else groups.to_dict()
    if isinstance(groups, Mapping):
        by_name = {str(name): group for name, group in groups.items()}
        if by_name.keys().isdisjoint(names):
            raise InputError(f"groups must map variables to groups, but has no {listed(names, 3)}")
        found = [by_name.get(name) for name in names]
    elif isinstance(groups, Iterable) and not isinstance(groups, str | set):
        found = list(groups)
        if len(found) != len(names):
            raise InputError(f"groups has {len(found)} entries for {len(names)} variables")
    else:
        raise InputError("groups must be a mapping, a Series or one label for each variable")
    return [None if pd.isna(group) is True else str(group) for group in found]


def edge_arrays(network: Network, names: tuple[str, ...]) -> tuple[Indices, Vector]:
    """The two ends of each edge, as positions in `names`, and its signed strength."""
    edges, index = network.edges(), pd.Index(names)
    ends = [index.get_indexer(pd.Index(edges[end])) for end in ("source", "target")]
    return np.column_stack(ends), np.nan_to_num(edges.iloc[:, 2].to_numpy(float))


def require_network(source: object) -> None:
    if not (hasattr(source, "names") and hasattr(source, "edges")):
        raise InputError(f"expected a fit with a graph, got a {type(source).__name__}")
