"""Posteriors over every graph on a few variables. Bit k of a graph's code is pair k's edge."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logsumexp, softmax, xlogy

from workbench.arrays import Array, Indices, Mask, Matrix, Vector
from workbench.core.sampling.run import Run
from workbench.referee.g_wishart_integrals import (
    completed_wisharts,
    completions,
    decomposable_integrals,
    triangulated,
    weighted_draws,
)

MOST_VARIABLES = 6

# Simulated constants come in independent replicates, whose spread is the referee's own error.
_REPLICATES, _BLOCK = 16, 2
_POSTERIOR_BLOCKS, _PRIOR_DRAWS, _FEWEST_PRIOR_DRAWS = 8000, 20_000, 100
_STATIONARY_SWEEPS = 300
_DIRECT_GRAPHS, _DIRECT_DRAWS = 1000, 10


class Enumerated(NamedTuple):
    """Each graph's posterior constant, by code, for the posterior's `b` and `scale`."""

    run: Run
    log_posterior_constants: Vector
    b: float
    scale: Matrix


class _Shape(NamedTuple):
    """A graph up to relabelling. Row k of `labels` turns it into the graph with `codes[k]`."""

    graph: Mask
    filled: Mask
    labels: Indices
    codes: Indices


@functools.cache
def every_graph(p: int) -> Mask:
    rows, columns = np.triu_indices(p, 1)
    graphs = np.zeros((2 ** len(rows), p, p), bool)
    bits = np.arange(len(graphs))[:, None] >> np.arange(len(rows)) & 1
    graphs[:, rows, columns] = graphs[:, columns, rows] = bits
    return graphs


def gaussian_posterior(edge_prior: Matrix, b: float, scatter: Matrix, freedom: int) -> Enumerated:
    """Under the prior W_G(b, I): the edge probabilities, and the mean precision."""
    p, rng = len(scatter), np.random.default_rng(0)
    graphs, scale = every_graph(p), np.eye(p) + scatter
    above, below = np.empty((2, len(graphs), _REPLICATES))
    means, simulated = np.empty((len(graphs), _REPLICATES, p, p)), []

    def store(shape: _Shape, chosen: Array | slice, logs: Array, found: Array) -> None:
        back = np.argsort(shape.labels[chosen])[:, None]
        found = np.take_along_axis(found, back[..., None], axis=2)
        means[shape.codes[chosen]] = np.take_along_axis(found, back[:, :, None], axis=3)
        above[shape.codes[chosen]] = logs

    for shape in _shapes(p):
        scales = scale[shape.labels[:, :, None], shape.labels[:, None]]
        if (shape.graph == shape.filled).all():
            logs, found = decomposable_integrals(shape.graph, b + freedom, scales)
            store(shape, slice(None), logs[:, None], found[:, None])
            below[shape.codes] = decomposable_integrals(shape.graph, b, np.eye(p)[None])[0]
        else:
            simulated.append((shape, scales := completions(shape.graph, scales)))
            store(shape, slice(None), *_simulated(shape, b + freedom, scales, _BLOCK, rng))
            below[shape.codes] = _simulated(shape, b, np.eye(p)[None], _FEWEST_PRIOR_DRAWS, rng)[0]

    log_prior = _log_prior(edge_prior)[:, None]
    shares = softmax(log_prior + above - below).sum(axis=1)
    for shape, scales in simulated:
        if (draws := int(_PRIOR_DRAWS * shares[shape.codes].sum())) > _FEWEST_PRIOR_DRAWS:
            below[shape.codes] = _simulated(shape, b, np.eye(p)[None], draws, rng)[0]
        doublings = np.log2(np.maximum(_POSTERIOR_BLOCKS * shares[shape.codes], 1)).round()
        for level in np.unique(doublings[doublings > 0]):
            chosen, draws = doublings == level, _BLOCK << int(level)
            store(shape, chosen, *_simulated(shape, b + freedom, scales[chosen], draws, rng))

    weights = softmax(log_prior + above - below)
    sums = {
        "edge_probability": np.tensordot(weights.T, graphs, 1),
        "precision": np.einsum("gr,grij->rij", weights, means),
    }
    pooled = {name: values.sum(axis=0) for name, values in sums.items()}
    errors = {
        name: (values - weights.sum(axis=0)[:, None, None] * pooled[name]).std(axis=0, ddof=1)
        * math.sqrt(_REPLICATES)
        for name, values in sums.items()
    }
    run = Run(means=pooled, errors=errors, freedom=_REPLICATES - 1)
    return Enumerated(run, logsumexp(above, axis=1) - math.log(_REPLICATES), b + freedom, scale)


def pseudo_posterior(edge_prior: Matrix, scatter: Matrix, n: int) -> Run:
    """Edge probabilities under the marginal pseudo-likelihood of normal variables."""

    def score(vertex: int, near: list[int]) -> float:
        if (k := len(near)) >= n:
            return -math.inf
        family, parents = (
            np.linalg.slogdet(scatter[np.ix_(block, block)])[1] for block in ([*near, vertex], near)
        )
        by_degree = gammaln((n + k) / 2) - gammaln((k + 1) / 2) - k * math.log(n)
        return float(by_degree - (n - 1) / 2 * (family - parents))

    return scored_posterior(edge_prior, score)


def scored_posterior(edge_prior: Matrix, score: Callable[[int, list[int]], float]) -> Run:
    """Edge probabilities, if the log likelihood sums each vertex's `score` given its neighbours."""
    p = len(edge_prior)
    graphs, logs = every_graph(p), _log_prior(edge_prior)
    for vertex in range(p):
        scores = np.full(2**p, -np.inf)
        for code in range(2**p):
            if not code >> vertex & 1:
                scores[code] = score(vertex, [other for other in range(p) if code >> other & 1])
        logs = logs + scores[graphs[:, vertex] @ (1 << np.arange(p))]
    return Run(means={"edge_probability": np.tensordot(softmax(logs), graphs, 1)})


def log_evidence(scales: Array, block: Sequence[int], b: float, n: int) -> Vector:
    """Of a complete block of variables, for each of the posterior's scales."""
    complete, part = ~np.eye(len(block), dtype=bool), scales[:, block][:, :, block]
    above = decomposable_integrals(complete, b + n, part, means=False)[0]
    return above - decomposable_integrals(complete, b, np.eye(len(block))[None])[0]


def triple_log_weights(scales: Array, edge_prior: Matrix, b: float, n: int) -> Matrix:
    """As (graph, scale): the log prior of each graph on three variables, plus its log Bayes factor
    against the empty one."""
    alone = np.array([log_evidence(scales, [k], b, n) for k in range(3)])
    *joined, complete = (
        log_evidence(scales, block, b, n) - alone[list(block)].sum(axis=0)
        for block in (*itertools.combinations(range(3), 2), (0, 1, 2))
    )
    logs = every_graph(3)[:, *np.triu_indices(3, 1)] @ np.array(joined)
    logs[-1] = complete
    return np.asarray(logs + _log_prior(edge_prior)[:, None])


def law_under_ratio(
    edge_prior: Matrix, log_posterior_constants: Vector, log_ratio: Callable[[Array], Array]
) -> Vector:
    """Where a chain settles that takes `log_ratio(common neighbours)` for the prior's ratio.

    Such ratios belong to no posterior, so the chain's own law is found by iterating it.
    """
    graphs, moves = every_graph(len(edge_prior)), []
    for bit, (i, j) in enumerate(zip(*np.triu_indices(len(edge_prior), 1), strict=True)):
        without = np.flatnonzero(~graphs[:, i, j])
        gain = log_posterior_constants[without + (1 << bit)] - log_posterior_constants[without]
        gain -= log_ratio((graphs[without, i] & graphs[without, j]).sum(axis=1))
        gain += math.log(edge_prior[i, j] / (1 - edge_prior[i, j]))
        moves.append(expit(gain).reshape(-1, 1 << bit))
    law: Vector = softmax(log_posterior_constants + _log_prior(edge_prior))
    for _ in range(_STATIONARY_SWEEPS):
        for chance in moves:
            pairs = law.reshape(len(chance), 2, -1)
            both = pairs[:, 0] + pairs[:, 1]
            pairs[:, 0], pairs[:, 1] = both * (1 - chance), both * chance
    return law


def means_under_direct_sampler(law: Vector, b: float, scale: Matrix) -> Run:
    """If graphs follow `law`, and each precision comes from Lenkoski's sampler, as in BDgraph."""
    graphs, rng = every_graph(len(scale)), np.random.default_rng(0)
    drawn = rng.choice(len(law), _DIRECT_GRAPHS, p=law / law.sum())
    codes, counts = np.unique(drawn, return_counts=True)
    precisions = completed_wisharts(graphs[codes], _DIRECT_DRAWS * counts, b, scale, rng)
    by_graph = precisions.reshape(_DIRECT_GRAPHS, _DIRECT_DRAWS, *scale.shape).mean(axis=1)
    return Run(
        means={"edge_probability": np.tensordot(law, graphs, 1), "precision": by_graph.mean(0)},
        errors={"precision": by_graph.std(axis=0) / math.sqrt(_DIRECT_GRAPHS)},
    )


def _log_prior(edge_prior: Matrix) -> Vector:
    graphs = every_graph(len(edge_prior))
    logs: Vector = (xlogy(graphs, edge_prior) + xlogy(~graphs, 1 - edge_prior)).sum((1, 2)) / 2
    return logs


@functools.cache
def _shapes(p: int) -> list[_Shape]:
    graphs, shapes = every_graph(p), []
    labels = np.array(list(itertools.permutations(range(p))))
    bits = np.zeros((p, p), np.int64)
    bits[np.triu_indices(p, 1)] = 1 << np.arange(p * (p - 1) // 2)
    bits += bits.T
    unseen = np.ones(len(graphs), bool)
    while unseen.any():
        order, filled = triangulated(graph := graphs[unseen.argmax()])
        graph = graph[np.ix_(order, order)]
        rows, columns = np.nonzero(np.triu(graph))
        codes, first = np.unique(
            bits[labels[:, rows], labels[:, columns]].sum(1), return_index=True
        )
        shapes.append(_Shape(graph, filled, labels[first], codes))
        unseen[codes] = False
    return shapes


def _simulated(
    shape: _Shape, b: float, scales: Array, draws: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Log constants (scale, replicate) and means (scale, replicate, p, p)."""
    logs, matrices = weighted_draws(shape.graph, shape.filled, b, scales, _REPLICATES * draws, rng)
    logs = logs.reshape(len(scales), _REPLICATES, draws)
    matrices = matrices.reshape(*scales.shape, _REPLICATES, draws)
    means = np.einsum("sijrd,srd->srij", matrices, softmax(logs, axis=2))
    return logsumexp(logs, axis=2) - math.log(draws), means
