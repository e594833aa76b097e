"""Shortest paths, on which an edge is as long as one over the size of its strength."""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.kernels.compiled import inner_kernel, kernel
from workbench.runtime.threads import checkpoint

# Paths whose lengths differ by less than this share are tied, as in igraph.
_TIED = 1e-10
# After about this many distances, Ctrl-C can act.
_DISTANCES_AT_ONCE = 2**20


class Paths(NamedTuple):
    """For each node, about the nodes that count as its targets and that it can reach."""

    reached: Vector
    total_distance: Vector
    # Over unordered pairs of a node and a target, the shortest paths that pass through.
    through: Vector


def shortest_paths(p: int, ends: Indices, strengths: Vector, codes: Indices | None = None) -> Paths:
    """All nodes are targets, and tied paths share one count.

    With `codes`, the targets are the nodes of other groups, and each tied path counts in full.
    A negative code is no group.
    """
    tails = ends.ravel()
    order = tails.argsort(kind="stable")
    starts = tails[order].searchsorted(np.arange(p + 1))
    edges = starts, tails[order ^ 1].astype(np.int64), 1 / np.abs(strengths[order // 2])
    own = np.arange(p) if codes is None else np.array(codes)
    found, step = np.zeros((3, p)), _DISTANCES_AT_ONCE // p + 1
    for first in range(0, p, step):
        checkpoint()
        _count(*edges, own, first, min(first + step, p), codes is None, found)
    return Paths(*found)


@kernel
def _count(
    starts: Indices,
    heads: Indices,
    lengths: Vector,
    own: Indices,
    first: int,
    end: int,
    shared: bool,
    found: Matrix,
) -> None:
    """Paths are counted outwards from each source, and credited on the way back (Brandes 2001).

    The sources run from `first` to `end`, and the rows of `found` are the parts of `Paths`.
    """
    p = len(own)
    distance, ways, onward = np.empty(p), np.empty(p), np.empty(p)
    order, heap, places = np.empty(p, np.int64), np.empty(p, np.int64), np.empty(p, np.int64)
    for source in range(first, end):
        if starts[source] == starts[source + 1] or own[source] < 0:
            continue
        for node in range(p):
            distance[node], ways[node], onward[node] = np.inf, 0.0, 0.0
        ways[source] = 1.0
        reached = _by_distance(starts, heads, lengths, source, distance, order, heap, places)
        for place in range(reached):
            node = order[place]
            if own[node] != own[source] and own[node] >= 0:
                found[0, source] += 1
                found[1, source] += distance[node]
            for edge in range(starts[node], starts[node + 1]):
                if _leads_on(distance[node], lengths[edge], distance[heads[edge]]):
                    ways[heads[edge]] += ways[node]
        for place in range(reached - 1, 0, -1):
            node = order[place]
            for edge in range(starts[node], starts[node + 1]):
                head = heads[edge]
                if _leads_on(distance[node], lengths[edge], distance[head]):
                    is_target = own[head] != own[source] and own[head] >= 0
                    onward[node] += onward[head] + is_target * (1 / ways[head] if shared else 1.0)
            found[2, node] += ways[node] * onward[node] / 2


@inner_kernel
def _by_distance(
    starts: Indices,
    heads: Indices,
    lengths: Vector,
    source: int,
    distance: Vector,
    order: Indices,
    heap: Indices,
    places: Indices,
) -> int:
    """Lower the infinite `distance`s by Dijkstra's method. Returns the length of `order`."""
    distance[source], heap[0], waiting, reached = 0.0, source, 1, 0
    while waiting:
        node = order[reached] = heap[0]
        reached, waiting = reached + 1, waiting - 1
        _sink(heap, places, distance, heap[waiting], waiting)
        for edge in range(starts[node], starts[node + 1]):
            head, nearer = heads[edge], distance[node] + lengths[edge]
            if nearer < distance[head]:
                if distance[head] == np.inf:
                    places[head], waiting = waiting, waiting + 1
                distance[head] = nearer
                _rise(heap, places, distance, head)
    return reached


@inner_kernel
def _sink(heap: Indices, places: Indices, keys: Vector, node: int, size: int) -> None:
    """Put `node` at the top of a binary heap, and move it down to where it belongs."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and keys[heap[child + 1]] < keys[heap[child]]:
            child += 1
        if keys[node] <= keys[heap[child]]:
            break
        heap[at] = heap[child]
        places[heap[at]], at = at, child
    heap[at], places[node] = node, at


@inner_kernel
def _rise(heap: Indices, places: Indices, keys: Vector, node: int) -> None:
    """Move `node` up the heap, after its key has fallen."""
    at = places[node]
    while at and keys[node] < keys[heap[(at - 1) // 2]]:
        heap[at] = heap[(at - 1) // 2]
        places[heap[at]], at = at, (at - 1) // 2
    heap[at], places[node] = node, at


@kernel
def _leads_on(here: float, length: float, there: float) -> bool:
    return here < there and here + length <= there * (1 + _TIED)
