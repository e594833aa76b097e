"""Extra sweeps within small clusters of variables that are nearly copies of each other.

Edges move slowly there. Given the precision outside a cluster, the cluster's block is A + C, where
C is fixed and A is the inverse of the cluster's covariance. A has the same density as the whole
matrix, with its entries off the graph held at -C. So a sweep of A costs nothing that grows with p.
"""

import math

import numpy as np

from workbench.arrays import Array, Indices, Mask, Matrix, to_correlation
from workbench.kernels.columns import attach, invert
from workbench.kernels.compiled import kernel
from workbench.methods.graph_posterior.edges import (
    Prior,
    Workspace,
    draw_edges,
    draw_entries,
    open_column,
)
from workbench.methods.graph_posterior.tableau import Tableau

_TIGHT, _SIZE = 0.7, 6
# Each sweep of the graph takes one cluster for every few, and sweeps it once for every few columns.
_CLUSTERS_PER_VISIT, _COLUMNS_PER_SWEEP, _MOST_SWEEPS, _MOST_VISITS = 4, 8, 12, 5


def tight_clusters(scale: Matrix) -> Indices:
    """A row for each variable that is close to two others, which holds it and its closest."""
    closeness = np.abs(to_correlation(scale))
    tight = closeness[(closeness > _TIGHT).sum(axis=1) > 2]
    return np.ascontiguousarray(np.argsort(-tight, axis=1)[:, :_SIZE])


@kernel
def redraw_clusters(
    rng: np.random.Generator,
    graph: Mask,
    prior: Prior,
    tableau: Tableau,
    work: Workspace,
    precision: Matrix,
    covariance: Matrix,
    b: float,
    scale: Matrix,
    clusters: Indices,
) -> None:
    """The choice of clusters depends on neither the graph nor the matrix."""
    p, size = len(graph), clusters.shape[1]
    for _ in range(min(math.ceil(len(clusters) / _CLUSTERS_PER_VISIT), _MOST_VISITS)):
        nodes = clusters[int(rng.random() * len(clusters))]
        edges, own_scale, before = (
            _block(graph, nodes),
            _block(scale, nodes),
            _block(covariance, nodes),
        )
        own_prior = Prior(
            prior.b, _block(prior.odds, nodes), prior.ratios, _block(prior.factors, nodes)
        )
        after, old_inverse = before.copy(), np.empty((size, size))
        invert(before, old_inverse, work.square)
        block, offset = old_inverse.copy(), _block(precision, nodes)
        outside = np.zeros((size, size), np.int64)
        for s in range(size):
            for t in range(size):
                offset[s, t] -= block[s, t]
                for m in range(p):
                    outside[s, t] += graph[nodes[s], m] and graph[nodes[t], m]
                for m in range(size):
                    outside[s, t] -= edges[s, m] and edges[t, m]
        own = edges, own_prior, tableau, work, block, after, offset, outside
        _sweep_block(rng, *own, b, own_scale, min(math.ceil(p / _COLUMNS_PER_SWEEP), _MOST_SWEEPS))
        invert(block, after, work.square)
        for s in range(size):
            for t in range(size):
                graph[nodes[s], nodes[t]] = edges[s, t]
                entry = block[s, t] + offset[s, t] if s == t or edges[s, t] else 0.0
                precision[nodes[s], nodes[t]] = precision[nodes[t], nodes[s]] = entry
        _follow_block(covariance, nodes, old_inverse, before, after)


@kernel
def _block(matrix: Array, nodes: Indices) -> Array:
    block = np.empty((len(nodes), len(nodes)), matrix.dtype)
    for s in range(len(nodes)):
        for t in range(len(nodes)):
            block[s, t] = matrix[nodes[s], nodes[t]]
    return block


@kernel
def _sweep_block(
    rng: np.random.Generator,
    graph: Mask,
    prior: Prior,
    tableau: Tableau,
    work: Workspace,
    block: Matrix,
    covariance: Matrix,
    offset: Matrix,
    outside: Indices,
    b: float,
    scale: Matrix,
    sweeps: int,
) -> None:
    """`outside` counts each pair's common neighbours that are not in the block."""
    size = len(graph)
    shifted, unused, entries = scale.copy(), np.zeros((size, size)), np.empty(size)
    others = np.empty(size, np.int64)
    for step in range(sweeps * size):
        j = step % size
        # The fixed part of the column shifts the linear term of its free part.
        for s in range(size):
            total = 0.0
            for t in range(size):
                partial = covariance[s, t] - covariance[s, j] * covariance[j, t] / covariance[j, j]
                total += partial * offset[j, t] if j not in (s, t) else 0.0
            shifted[j, s] = scale[j, s] - scale[j, j] * total
        count = open_column(graph, tableau, work, covariance, shifted, j)
        for s in range(size):
            work.common[s] += outside[j, s]
        count = draw_edges(
            rng, graph, prior, tableau, work, covariance, scale[j, j], j, count, False, unused
        )
        gap = draw_entries(rng, tableau, work, covariance, b, shifted, j, count)
        for s in range(size - 1):
            others[s] = s + (s >= j)
            entries[s] = -offset[j, others[s]]
        for k in range(count):
            entries[tableau.members[k] - (tableau.members[k] > j)] += work.values[k]
        attach(block, covariance, j, others, entries, size - 1, gap, work.column)


@kernel
def _follow_block(
    covariance: Matrix, nodes: Indices, old_inverse: Matrix, before: Matrix, after: Matrix
) -> None:
    """The other variables keep their regressions on the cluster."""
    p, size = len(covariance), len(nodes)
    slopes = np.zeros((size, p))
    for s in range(size):
        for t in range(size):
            for m in range(p):
                slopes[s, m] += old_inverse[s, t] * covariance[nodes[t], m]
    for k in range(p):
        for s in range(size):
            weight = 0.0
            for t in range(size):
                weight += (after[s, t] - before[s, t]) * slopes[t, k]
            for m in range(p):
                covariance[k, m] += weight * slopes[s, m]
