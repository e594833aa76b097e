"""A graph over named variables, and what every result that has one offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Array, Indices, Mask, Sparse, Vector, from_pairs, locked
from workbench.core.result import Result
from workbench.core.summary import Summary
from workbench.errors import InputError
from workbench.runtime.memory import require_memory

Kind = Literal["conditional", "marginal"]


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Result):
    """A list of edges, strongest first, each with a signed strength.

    In a "conditional" graph, two variables without an edge are independent given all the others.
    In a "marginal" one they are uncorrelated. `ends` holds the positions i < j of each edge in
    `names`. `values` holds a column for each quantity listed with the edges, and `strength_name`
    says which of them is the strength.
    """

    names: tuple[str, ...]
    kind: Kind
    ends: Indices
    values: Mapping[str, Vector]
    strength_name: str
    # The fingerprint of the data from which a fit selected these edges, if one did.
    chosen_on: str | None = None

    @classmethod
    def of_edges(
        cls, names: tuple[str, ...], kind: Kind, ends: Indices, strength_name: str, **values: Vector
    ) -> Self:
        order = np.argsort(-np.abs(values[strength_name]), kind="stable")
        columns = {name: locked(column[order]) for name, column in values.items()}
        return cls(names, kind, ends[order].astype(np.int64), columns, strength_name)

    @classmethod
    def of_matrices(
        cls,
        names: tuple[str, ...],
        kind: Kind,
        adjacency: Array,
        strength_name: str,
        **values: Array,
    ) -> Self:
        """The edges are the nonzero entries of `adjacency`. Any matrix may be a sparse one."""
        ends = np.column_stack(adjacency.nonzero())
        first, second = (ends := ends[ends[:, 0] < ends[:, 1]]).T
        picked = {
            name: matrix[first, second] if len(ends) else np.empty(0)
            for name, matrix in values.items()
        }
        return cls.of_edges(names, kind, ends, strength_name, **picked)

    @property
    def edge_count(self) -> int:
        return len(self.ends)

    @property
    def strengths(self) -> Vector:
        return self.values[self.strength_name]

    @property
    def positions(self) -> Indices:
        """i * p + j for each edge i < j: its place in a flattened matrix."""
        return self.ends[:, 0] * len(self.names) + self.ends[:, 1]

    @cached_property
    def adjacency(self) -> Mask:
        return self.matrix(np.ones(self.edge_count, bool))

    @property
    def sparse_adjacency(self) -> Sparse:

        upper = scipy.sparse.csr_array(
            (np.ones(self.edge_count, bool), self.ends.T), (len(self.names),) * 2
        )
        return upper + upper.T

    @property
    def is_connected(self) -> bool:
        return bool(scipy.sparse.csgraph.connected_components(self.sparse_adjacency)[0] == 1)

    def matrix(self, values: Array | None = None) -> Array:
        """The symmetric matrix of one value for each edge, by default its strength, and zeros."""
        p, values = len(self.names), self.strengths if values is None else values
        advice = "use edges() or graph.sparse_adjacency"
        require_memory(p * p * values.itemsize / 8, f"a dense matrix over {p:,} variables", advice)
        return locked(from_pairs(p, tuple(self.ends.T), values))

    def edges(self) -> pd.DataFrame:
        """One row for each edge, strongest first: `source`, `target`, then the edge's values."""
        source, target = np.array(self.names, dtype=object)[self.ends.T]
        return pd.DataFrame({"source": source, "target": target, **self.values})

    def facts(self) -> dict[str, object]:
        pairs = len(self.names) * (len(self.names) - 1) // 2
        return {"edges": f"{self.edge_count:,} of {pairs:,} possible"}

    def highlights(self) -> dict[str, pd.DataFrame]:
        which = " of the marginal graph" * (self.kind == "marginal")
        return {f"Edges{which}, strongest first": self.edges()}

    def summary(self) -> Summary:
        return Summary(
            f"A {self.kind} graph on {len(self.names):,} variables", self.facts(), self.highlights()
        )


class HasGraph(ABC):
    """A fit or a true law that has a `graph`."""

    @cached_property
    def graph(self) -> Graph:
        return self._graph()

    @abstractmethod
    def _graph(self) -> Graph: ...

    @property
    def adjacency(self) -> Mask:
        return self.graph.adjacency

    @property
    def edge_count(self) -> int:
        return len(self.edge_positions)

    @property
    def edge_positions(self) -> Indices:
        """`graph.positions`, in increasing order."""
        return np.sort(self.graph.positions)

    def edges(self) -> pd.DataFrame:
        """One row for each edge, strongest first: `source`, `target`, then the edge's values."""
        return self.graph.edges()


def graph_of(source: object) -> Graph:
    if isinstance(source, HasGraph):
        return source.graph
    if not isinstance(source, Graph):
        raise InputError(f"expected a graph, or a fit that has one; got a {type(source).__name__}")
    return source
