"""The joint posterior of a graph and its precision matrix, under a W_G(b, I) prior.

A sweep visits each column of the precision matrix. With that column integrated out, it draws each
of the column's edges in turn, in O(1) unless the edge changes, and then draws the column. Edge
probabilities are averaged conditional probabilities, not counts. Unless the constants are exact, it
also redraws the far ends of a few edges, and sweeps again within `clusters` of near copies.

The prior's ratio of constants starts from its closed form (see `prior_ratio`), and is then either
made exact by an exchange step, or calibrated by a second chain that follows the graph under the
prior, or left as it is.
"""

import math
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from workbench.arrays import Array, Indices, Mask, Matrix
from workbench.errors import InputError
from workbench.kernels.columns import attach, invert
from workbench.kernels.compiled import inner_kernel, kernel
from workbench.kernels.vectors import dot
from workbench.methods.g_wishart.gibbs import diagonal_start, redraw_strong_edges
from workbench.methods.graph_posterior.clusters import redraw_clusters, tight_clusters
from workbench.methods.graph_posterior.edges import (
    Prior,
    Workspace,
    draw_edges,
    draw_entries,
    open_column,
    swap_neighbour,
)
from workbench.methods.graph_posterior.prior_ratio import closed_form_ratios
from workbench.methods.graph_posterior.tableau import Tableau, new_tableau

Constants = Literal["exact", "calibrated", "closed-form"]

# A calibration factor is a moving average of about 1 / rate measurements.
_CALIBRATION_RATE = 0.05
_SWEEPS_PER_CALIBRATION = 3
_MOST_SWAPS = 2
# Exact prior draws can make a sweep far slower than its cost says, and Ctrl-C waits for the call.
_SWEEPS_PER_CALL = 32


class State(NamedTuple):
    """What a sweep works on. With `exchange`, an exchange step makes the constants exact."""

    graph: Mask
    prior: Prior
    tableau: Tableau
    work: Workspace
    precision: Matrix
    covariance: Matrix
    b: float
    scale: Matrix
    clusters: Indices
    exchange: bool


class StructureChain:
    """`b` and `scale` are the posterior's; the scale may be changed in place between sweeps."""

    TRACES = ("edges", "log_determinant")

    def __init__(
        self,
        edge_prior: Matrix,
        prior_b: float,
        b: float,
        scale: Matrix,
        constants: Constants,
        rng: np.random.Generator,
    ) -> None:
        p = len(scale)
        with np.errstate(divide="ignore"):
            odds = edge_prior / (1 - edge_prior)
        prior = Prior(float(prior_b), odds, closed_form_ratios(prior_b, p), np.ones((p, p)))
        graph = starting_graph(edge_prior, rng)
        precision, covariance = diagonal_start(b, scale, rng)
        common, marks, order = np.zeros((3, p), np.int64)
        work = Workspace(common, marks, order, *np.zeros((2, p)), *np.zeros((2, p, p)))
        exchange, scale = constants == "exact", np.array(scale)
        # The exchange step needs the whole graph.
        clusters = tight_clusters(scale)[: 0 if exchange else None]
        posterior = precision, covariance, float(b), scale, clusters, exchange
        self.state = State(graph, prior, new_tableau(p), work, *posterior)
        self._rng, self._constants, self._sweeps = rng, constants, 0
        self._shadow = *diagonal_start(prior_b, np.eye(p), rng), np.eye(p)

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        self.run(sweeps, trace, sums["edge_probability"], sums["precision"])

    def run(self, sweeper: Callable[..., bool], trace: Matrix, *own: object) -> None:
        """Fill `trace` by a kernel that is called as `sweeps` is, with `own` after the trace.

        On a few variables a call costs more than a sweep, so each call makes several.
        """
        while count := min(len(trace), _SWEEPS_PER_CALL):
            if self._constants == "calibrated":
                if not (since := self._sweeps % _SWEEPS_PER_CALIBRATION):
                    _calibrate(self._rng, *self.state[:4], *self._shadow)
                count = min(count, _SWEEPS_PER_CALIBRATION - since)
            if not sweeper(self._rng, self.state, trace[:count], *own):
                raise InputError(
                    "the chain met a graph too large and dense for exact prior draws; use "
                    'constants="calibrated", or a smaller edge_prior'
                )
            self._sweeps, trace = self._sweeps + count, trace[count:]

    def current(self) -> Mapping[str, Array]:
        return {"precision": self.state.precision, "adjacency": self.state.graph}


def starting_graph(edge_prior: Matrix, rng: np.random.Generator) -> Mask:
    """Sparse, different in each chain, and with every edge that the prior makes certain."""
    chance = np.minimum(edge_prior, 4 * rng.random() / len(edge_prior))
    upper = np.triu((rng.random(edge_prior.shape) < chance) | (edge_prior == 1), 1)
    graph: Mask = upper | upper.T
    return graph


@inner_kernel
def fill_scale(scale: Matrix, columns: Matrix) -> None:
    """The posterior's scale for centred data, which are given as (variable, row)."""
    for j in range(len(scale)):
        for i in range(j + 1):
            scale[i, j] = scale[j, i] = (i == j) + dot(columns[i], columns[j])


@kernel
def sweeps(
    rng: np.random.Generator,
    state: State,
    trace: Matrix,
    probability_sum: Matrix,
    precision_sum: Matrix,
) -> bool:
    """Make a sweep for each row of `trace`. False if the exchange step found no draw.

    A `precision_sum` without rows is left out.
    """
    graph, prior, tableau, work, precision, covariance, b, scale, clusters, exchange = state
    p = len(graph)
    for row in range(len(trace)):
        redraw_clusters(rng, graph, prior, tableau, work, precision, covariance, b, scale, clusters)
        redraw_strong_edges(rng, precision, covariance, graph, b, scale)
        for j in range(p):
            count, rate = open_column(graph, tableau, work, covariance, scale, j), scale[j, j]
            # A swap has no exchange step.
            for _ in range(0 if exchange else min(count, _MOST_SWAPS)):
                swap_neighbour(rng, graph, prior, tableau, work, covariance, rate, j, count)
            count = draw_edges(
                rng, graph, prior, tableau, work, covariance, rate, j, count, exchange,
                probability_sum,
            )  # fmt: skip
            if count < 0:
                return False
            _close_column(rng, tableau, work, precision, covariance, b, scale, j, count)
        ends = 0
        for j in range(p):
            for i in range(p):
                ends += graph[j, i]
            for i in range(len(precision_sum)):
                precision_sum[j, i] += precision[j, i]
        trace[row, 0], trace[row, 1] = ends // 2, invert(precision, covariance, work.square)
    return True


@kernel
def _calibrate(
    rng: np.random.Generator,
    graph: Mask,
    prior: Prior,
    tableau: Tableau,
    work: Workspace,
    precision: Matrix,
    covariance: Matrix,
    identity: Matrix,
) -> None:
    """Two sweeps under the prior: one to catch up with the graph, and one to measure ratios.

    The mean of sqrt(2 pi s) is the ratio without the edge, and its harmonic mean is with it.
    """
    diagonal, common, ratios, factors = tableau.diagonal, work.common, prior.ratios, prior.factors
    for measuring in range(2):
        for j in range(len(graph)):
            count = open_column(graph, tableau, work, covariance, identity, j)
            for i in range(len(graph) * measuring):
                if i == j:
                    continue
                factor = factors[j, i]
                if graph[j, i]:
                    seen = math.sqrt(-2 * math.pi * diagonal[i]) / ratios[common[i]]
                    factor /= 1 + _CALIBRATION_RATE * (factor / seen - 1)
                else:
                    seen = math.sqrt(2 * math.pi / diagonal[i]) / ratios[common[i]]
                    factor += _CALIBRATION_RATE * (seen - factor)
                factors[j, i] = factors[i, j] = factor
            _close_column(rng, tableau, work, precision, covariance, prior.b, identity, j, count)
    invert(precision, covariance, work.square)


@kernel
def _close_column(
    rng: np.random.Generator,
    tableau: Tableau,
    work: Workspace,
    precision: Matrix,
    covariance: Matrix,
    b: float,
    scale: Matrix,
    j: int,
    count: int,
) -> None:
    gap = draw_entries(rng, tableau, work, covariance, b, scale, j, count)
    attach(precision, covariance, j, tableau.members, work.values, count, gap, work.column)
