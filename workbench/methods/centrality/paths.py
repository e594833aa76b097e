"""Shortest paths, on which an edge is as long as one over the size of its strength."""

from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Indices, Matrix, Vector
from workbench.kernels.compiled import kernel
from workbench.runtime.threads import checkpoint

# Paths whose lengths differ by less than this share are tied, as in igraph.
_TIED = 1e-10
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
    tails, heads = np.concatenate([ends, ends[:, ::-1]]).T
    order = np.argsort(tails, kind="stable")
    starts = np.searchsorted(tails[order], np.arange(p + 1))
    heads, lengths = heads[order], np.tile(1 / np.abs(strengths), 2)[order]
    graph = scipy.sparse.csr_array(
        (lengths, heads.astype(np.int32), starts.astype(np.int32)), (p, p)
    )
    own = np.arange(p) if codes is None else np.array(codes)
    found, step = Paths(*np.zeros((3, p))), _DISTANCES_AT_ONCE // p + 1
    sources = np.flatnonzero((np.diff(starts) > 0) & (own >= 0))
    for first in range(0, len(sources), step):
        checkpoint()
        block = sources[first : first + step]
        distances = scipy.sparse.csgraph.dijkstra(graph, indices=block)
        targets = np.isfinite(distances) & (own != own[block, None]) & (own >= 0)
        found.reached[block] = targets.sum(axis=1)
        found.total_distance[block] = np.where(targets, distances, 0).sum(axis=1)
        nearest = np.argsort(distances, axis=1)
        _count(starts, heads, lengths, distances, nearest, targets, codes is None, found.through)
    return found


@kernel
def _count(
    starts: Indices,
    heads: Indices,
    lengths: Vector,
    distances: Matrix,
    nearest: Indices,
    targets: Matrix,
    shared: bool,
    through: Vector,
) -> None:
    """Paths are counted outwards from each source, and credited on the way back (Brandes 2001)."""
    for row in range(len(distances)):
        distance, order = distances[row], nearest[row]
        ways, onward = np.zeros(len(through)), np.zeros(len(through))
        ways[order[0]], reached = 1.0, 0
        while reached < len(order) and distance[order[reached]] < np.inf:
            node = order[reached]
            reached += 1
            for edge in range(starts[node], starts[node + 1]):
                if _leads_on(distance[node], lengths[edge], distance[heads[edge]]):
                    ways[heads[edge]] += ways[node]
        for place in range(reached - 1, 0, -1):
            node = order[place]
            for edge in range(starts[node], starts[node + 1]):
                head = heads[edge]
                if _leads_on(distance[node], lengths[edge], distance[head]):
                    worth = 1 / ways[head] if shared else 1.0
                    onward[node] += onward[head] + targets[row, head] * worth
            through[node] += ways[node] * onward[node] / 2


@kernel
def _leads_on(here: float, length: float, there: float) -> bool:
    return here < there and here + length <= there * (1 + _TIED)
