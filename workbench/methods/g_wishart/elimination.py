"""Elimination orders, decomposability and cliques."""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Mask


class Elimination(NamedTuple):
    """`filled` is the decomposable graph, in the original order, for which `order` is perfect."""

    order: Indices
    filled: Mask
    fill_count: int


def eliminate(graph: Mask) -> Elimination:
    """Always remove the vertex that needs the fewest new edges: none if `graph` is decomposable."""
    filled, remaining = graph.copy(), graph.copy()
    order = np.empty(len(graph), np.int64)
    missing = np.array([_missing_edges(remaining, vertex) for vertex in range(len(graph))], float)
    for step in range(len(graph)):
        order[step] = vertex = int(missing.argmin())
        around = np.flatnonzero(remaining[vertex])
        remaining[vertex] = remaining[:, vertex] = False
        # Each neighbour loses the gaps between this vertex and its own other neighbours.
        outside = remaining[around]
        outside[:, around] = False
        missing[around] -= outside.sum(axis=1)
        if missing[vertex]:
            block = np.ix_(around, around)
            remaining[block] = filled[block] = ~np.eye(len(around), dtype=bool)
            touched = remaining[around].sum(axis=0) > 1
            touched[around] = True
            missing[touched] = [_missing_edges(remaining, near) for near in np.flatnonzero(touched)]
        missing[vertex] = np.inf
    return Elimination(order, filled, int(filled.sum() - graph.sum()) // 2)


def _missing_edges(graph: Mask, vertex: int | np.integer) -> int:
    around = graph[vertex]
    degree = int(np.count_nonzero(around))
    return (degree * (degree - 1) - int(np.count_nonzero(graph[around] & around))) // 2


def perfect_sequence(elimination: Elimination) -> list[tuple[list[int], list[int]]]:
    """The filled graph's cliques, each with its separator from those before it."""
    graph = elimination.filled
    visited, weight = np.zeros(len(graph), bool), np.zeros(len(graph))
    sequence: list[tuple[list[int], list[int]]] = []
    for _ in range(len(graph)):
        # Maximum cardinality search: a clique ends when the count stops growing.
        vertex = int(np.where(visited, -1, weight).argmax())
        earlier = np.flatnonzero(graph[vertex] & visited).tolist()
        if sequence and earlier == sequence[-1][0]:
            sequence[-1] = (sorted([*earlier, vertex]), sequence[-1][1])
        else:
            sequence.append((sorted([*earlier, vertex]), earlier))
        visited[vertex] = True
        weight += graph[vertex]
    return sequence
