"""The forms in which a user may give a graph."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Mask, support
from workbench.core.graph import Graph, HasGraph, Kind, graph_of
from workbench.data.base import Data
from workbench.data.identifiers import is_edge_list
from workbench.data.square import MatrixSetting, as_square_table
from workbench.data.tables import placeholder_names, positions_of
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint
from workbench.runtime.public import Public

Pairs = tuple[tuple[int | str, int | str], ...]
_MOST_PAIRS_SHOWN = 3
_MISSING_EDGES = {"conditional": "independent given the rest", "marginal": "uncorrelated"}


@dataclass(frozen=True, repr=False)
class GraphSetting(Public):
    """A graph as an estimator's setting, which is matched to the data's variables by name.

    It is made from a `Graph` or a fit that has one; an adjacency matrix, dense or sparse, symmetric
    or triangular; a list or table of pairs of names or positions; or a networkx graph.
    """

    given: MatrixSetting | Pairs
    what: str = field(compare=False)
    # The fingerprint of the data from which a fit selected this graph.
    chosen_on: str | None = field(default=None, compare=False)

    @classmethod
    def of(cls, source: object, what: str, kind: Kind | None = None) -> "GraphSetting":
        """`kind` is what the edges must mean, for a source that knows what its edges mean."""
        if isinstance(source, GraphSetting):
            return source
        if not isinstance(source, Graph | HasGraph):
            return cls(_as_given(source, what), what)
        graph = graph_of(source)
        if kind not in (None, graph.kind):
            raise InputError(
                f"{what} must be a {kind} graph, in which variables without an edge are "
                f"{_MISSING_EDGES[str(kind)]}, but in this one they are "
                f"{_MISSING_EDGES[graph.kind]}; pass its adjacency to use its edges all the same"
            )
        matrix = MatrixSetting(pd.DataFrame(graph.adjacency, columns=list(graph.names)), what)
        return cls(matrix, what, graph.chosen_on)

    def over(self, names: tuple[str, ...]) -> Mask:
        if isinstance(self.given, MatrixSetting):
            return support(self.given.over(names))
        ends = positions_of([end for pair in self.given for end in pair], names, self.what)
        graph = np.zeros((len(names), len(names)), dtype=bool)
        graph[ends[::2], ends[1::2]] = True
        if graph.diagonal().any():
            raise InputError(f"{self.what} pairs {names[graph.diagonal().argmax()]!r} with itself")
        return graph | graph.T

    def own_names(self) -> tuple[str, ...]:
        """The variables, where no data name them: of a list of pairs, those that it mentions."""
        if isinstance(self.given, MatrixSetting):
            return self.given.names
        ends = [end for pair in self.given for end in pair]
        if not ends:
            raise InputError(f"{self.what} has no edges, so give it as a matrix of zeros")
        if numbers := [end for end in ends if isinstance(end, int)]:
            return placeholder_names(max(numbers) + 1)
        return tuple(dict.fromkeys(map(str, ends)))

    def __repr__(self) -> str:
        if isinstance(self.given, MatrixSetting):
            return repr(self.given)
        if len(self.given) > _MOST_PAIRS_SHOWN:
            return f"<{len(self.given)} pairs {fingerprint(self.given)[:12]}>"
        return repr(list(self.given))


def _graph(name: str, source: object, kind: Kind | None = None) -> GraphSetting:
    return GraphSetting.of(source, "the graph" if name == "graph" else name, kind)


GraphLike = GraphSetting | Graph | HasGraph | ArrayLike
AnyGraph = Annotated[GraphLike, _graph]
ConditionalGraph = Annotated[GraphLike, functools.partial(_graph, kind="conditional")]
MarginalGraph = Annotated[GraphLike, functools.partial(_graph, kind="marginal")]


def edges_over(setting: GraphLike | None, names: tuple[str, ...]) -> Mask:
    """The adjacency matrix of a graph setting; None has no edges."""
    return GraphSetting.of([] if setting is None else setting, "the graph").over(names)


def was_chosen_on(setting: GraphLike, data: Data) -> bool:
    return isinstance(setting, GraphSetting) and setting.chosen_on == data.fingerprint


def _as_given(source: Any, what: str) -> MatrixSetting | Pairs:
    if hasattr(source, "toarray"):
        source = source.toarray()
    elif hasattr(source, "adj") and hasattr(source, "nodes"):
        # Its nodes are names or positions, as in a list of pairs, which cannot hold a lone node.
        nodes = list(source.nodes)
        pairs = _as_pairs([(a, b) for a, b in source.edges() if a != b], what)
        if not all(map(source.degree, nodes)) or not pairs:
            order = sorted(nodes) if all(isinstance(node, int) for node in nodes) else nodes
            joined = np.array([[source.has_edge(a, b) for b in order] for a in order])
            counted = order == list(range(len(order)))
            return _as_given(joined if counted else pd.DataFrame(joined, columns=order), what)
        return pairs
    if isinstance(source, pd.DataFrame) and is_edge_list(list(source.columns)):
        source = list(zip(source["source"], source["target"], strict=True))
    if isinstance(source, pd.DataFrame) or is_square(source):
        table = as_square_table(source, what)
        graph = support(table.values)
        if not (np.triu(graph).any() and np.tril(graph).any()):
            graph = graph | graph.T
        labelled = pd.DataFrame(graph, columns=list(table.names)) if table.labelled else graph
        return MatrixSetting(labelled, what)
    return _as_pairs(source, what)


def is_square(source: object) -> bool:
    """Two rows of two are two edges, unless they are an array or join a variable to itself."""
    array = np.asarray(source, dtype=object)
    if array.ndim != 2 or array.shape[0] != array.shape[1]:
        return False
    binary = len(array) == 2 and set(array.ravel()) <= {0, 1}
    return len(array) != 2 or (
        binary and (isinstance(source, np.ndarray) or (array[:, 0] == array[:, 1]).any())
    )


def _as_pairs(source: object, what: str) -> Pairs:
    pairs: list[Any] = list(source) if isinstance(source, Iterable) else [None]
    for pair in pairs:
        two = isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2
        if not (two and all(isinstance(end, str | int | np.integer) for end in pair)):
            raise InputError(
                f"{what} must be a graph: a fit's, a square adjacency matrix, or a list of pairs "
                "of names or positions"
            )
    return tuple((_end(first), _end(second)) for first, second in pairs)


def _end(end: str | int) -> str | int:
    return str(end) if isinstance(end, str) else int(end)
