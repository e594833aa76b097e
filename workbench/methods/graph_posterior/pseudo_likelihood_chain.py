"""The posterior over graphs under the marginal pseudo-likelihood (Leppä-aho and others 2017).

A variable with k neighbours and residual sum of squares R scores
log Γ((n + k)/2) - log Γ((k + 1)/2) - k log n - (n - 1)/2 log R, and a graph the sum of those.
"""

import math
from collections.abc import Mapping

import numpy as np

from workbench.arrays import Array, Indices, Mask, Matrix, Vector
from workbench.errors import InputError
from workbench.kernels.compiled import kernel
from workbench.methods.graph_posterior.tableau import Tableau, new_tableau, regress

# A share of variance this small is rounding: the score is unbounded there.
SMALLEST_RESIDUAL = 1e-10


class PseudoLikelihoodChain:
    """Gibbs updates of every edge, and swaps of one of a variable's neighbours for another.

    `gains[j, i]` is the change in j's score if edge ij is toggled, so a pair that stays as it is
    costs O(1).
    """

    TRACES = ("edges", "log_score")

    def __init__(
        self, edge_prior: Matrix, correlation: Matrix, n: int, rng: np.random.Generator
    ) -> None:
        p = len(correlation)
        by_degree = np.array(
            [
                math.lgamma((n + k) / 2) - math.lgamma((k + 1) / 2) - k * math.log(n)
                for k in range(p + 1)
            ]
        )
        # With n neighbours a variable is fitted exactly.
        by_degree[n:] = -np.inf
        with np.errstate(divide="ignore"):
            self._log_odds = np.log(edge_prior / (1 - edge_prior))
        self._rng, self._graph, self._scores = rng, edge_prior == 1, np.zeros(p)
        self._problem = (new_tableau(p), np.array(correlation), by_degree, (n - 1) / 2)
        self._gains = np.zeros((p, p))
        # Among n or more others, a search finds neighbours that fit any variable all but exactly.
        self._most_edges = p * n / 4 + self._graph.sum() / 2 if n < p else math.inf
        # Chains start apart, from random matchings, which no data fit exactly.
        for i, j in rng.permutation(p)[: p - p % 2].reshape(-1, 2):
            self._graph[i, j] = self._graph[j, i] = edge_prior[i, j] > 0
        for j in range(p):
            self._scores[j] = _rescore(*self._problem, self._graph, self._gains, j)
        if not np.isfinite(self._scores).all():
            raise InputError("the edges that edge_prior makes certain fit a variable exactly")

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        state = (self._graph, self._gains, self._scores)
        _sweeps(self._rng, *self._problem, self._log_odds, *state, sums["edge_probability"], trace)
        if trace[:, 0].max() > self._most_edges:
            raise InputError(
                "too few rows for the pseudo-likelihood: it ran away to dense graphs that fit the "
                "noise; use GraphPosterior, or a smaller edge_prior"
            )

    def current(self) -> Mapping[str, Array]:
        return {"adjacency": self._graph}


@kernel
def _rescore(
    tableau: Tableau,
    correlation: Matrix,
    by_degree: Vector,
    power: float,
    graph: Mask,
    gains: Matrix,
    j: int,
) -> float:
    """Return j's score, and fill its row of gains."""
    count = regress(tableau, correlation, correlation, graph, j)
    diagonal, response = tableau.diagonal, tableau.response
    residual = diagonal[j]
    more = by_degree[count + 1] - by_degree[count]
    fewer = by_degree[max(count - 1, 0)] - by_degree[count]
    for i in range(len(graph)):
        after = residual - response[i] ** 2 / diagonal[i]
        if graph[j, i] or (diagonal[i] > SMALLEST_RESIDUAL and after > SMALLEST_RESIDUAL):
            gains[j, i] = (fewer if graph[j, i] else more) - power * math.log(after / residual)
        else:
            gains[j, i] = -math.inf
    return float(by_degree[count]) - power * math.log(residual)


@kernel
def _sweeps(
    rng: np.random.Generator,
    tableau: Tableau,
    correlation: Matrix,
    by_degree: Vector,
    power: float,
    log_odds: Matrix,
    graph: Mask,
    gains: Matrix,
    scores: Vector,
    probability_sum: Matrix,
    trace: Matrix,
) -> None:
    p = len(graph)
    weights, ends = np.empty(p), np.empty(p, np.int64)
    for sweep in range(len(trace)):
        edges = 0
        for j in range(p):
            _swap(
                rng,
                tableau,
                correlation,
                by_degree,
                power,
                log_odds,
                graph,
                gains,
                scores,
                j,
                weights,
                ends,
            )
        for j in range(p):
            for i in range(j):
                present = graph[j, i]
                change = gains[j, i] + gains[i, j] + (-1 if present else 1) * log_odds[j, i]
                stays = 1 / (1 + math.exp(change))
                probability_sum[j, i] += stays if present else 1 - stays
                probability_sum[i, j] = probability_sum[j, i]
                if rng.random() >= stays:
                    graph[j, i] = graph[i, j] = not present
                    for end in (i, j):
                        scores[end] = _rescore(
                            tableau, correlation, by_degree, power, graph, gains, end
                        )
                edges += graph[j, i]
        trace[sweep, 0], trace[sweep, 1] = edges, 0.0
        for j in range(p):
            trace[sweep, 1] += scores[j]


@kernel
def _swap(
    rng: np.random.Generator,
    tableau: Tableau,
    correlation: Matrix,
    by_degree: Vector,
    power: float,
    log_odds: Matrix,
    graph: Mask,
    gains: Matrix,
    scores: Vector,
    j: int,
    weights: Vector,
    ends: Indices,
) -> None:
    """Take a random edge from j, and draw its other end afresh.

    Correlated variables stand in for each other, and single toggles pass between them rarely.
    """
    p, degree = len(graph), 0
    for i in range(p):
        if graph[j, i]:
            ends[degree] = i
            degree += 1
    if not degree:
        return
    old = ends[int(rng.random() * degree)]
    if log_odds[j, old] == math.inf:
        return
    graph[j, old] = graph[old, j] = False
    for end in (old, j):
        scores[end] = _rescore(tableau, correlation, by_degree, power, graph, gains, end)
    total, top = 0.0, -math.inf
    for i in range(p):
        weights[i] = -math.inf if graph[j, i] else gains[j, i] + gains[i, j] + log_odds[j, i]
        top = max(top, weights[i])
    for i in range(p):
        total += math.exp(weights[i] - top)
        weights[i] = total
    mark, new = rng.random() * total, old
    for i in range(p - 1, -1, -1):
        if weights[i] > mark:
            new = i
    graph[j, new] = graph[new, j] = True
    for end in (new, j):
        scores[end] = _rescore(tableau, correlation, by_degree, power, graph, gains, end)
