"""The edges of one column of the precision matrix, drawn with that column integrated out."""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Mask, Matrix, Vector
from workbench.kernels.columns import detach, draw_normal
from workbench.kernels.compiled import inner_kernel
from workbench.methods.graph_posterior.prior_ratio import closed_form_holds, drawn_ratio
from workbench.methods.graph_posterior.tableau import Tableau, regress, toggle

_LARGEST_EXPONENT = 200.0


class Prior(NamedTuple):
    b: float
    odds: Matrix
    ratios: Vector  # the closed form, by the number of common neighbours
    factors: Matrix  # what calibration multiplies it by


class Workspace(NamedTuple):
    common: Indices
    marks: Indices
    order: Indices
    values: Vector
    column: Vector
    square: Matrix
    draw: Matrix


@inner_kernel
def open_column(
    graph: Mask, tableau: Tableau, work: Workspace, covariance: Matrix, scale: Matrix, j: int
) -> int:
    detach(covariance, j, work.column)
    count, common = regress(tableau, covariance, scale, graph, j), work.common
    for m in range(len(graph)):
        common[m] = 0
    for k in range(count):
        member = tableau.members[k]
        for m in range(len(graph)):
            common[m] += graph[member, m]
    return count


@inner_kernel
def draw_entries(
    rng: np.random.Generator,
    tableau: Tableau,
    work: Workspace,
    covariance: Matrix,
    b: float,
    scale: Matrix,
    j: int,
    count: int,
) -> float:
    """Put the members' entries in `work.values`, and return the column's g."""
    members, values, form = tableau.members, work.values, work.square
    for k in range(count):
        values[k] = -scale[j, members[k]]
        for m in range(k + 1):
            form[k, m] = scale[j, j] * covariance[members[k], members[m]]
    draw_normal(rng, form, values, count)
    return 2 * rng.standard_gamma(b / 2) / float(scale[j, j])


@inner_kernel
def draw_edges(
    rng: np.random.Generator,
    graph: Mask,
    prior: Prior,
    tableau: Tableau,
    work: Workspace,
    covariance: Matrix,
    rate: float,
    j: int,
    count: int,
    exchange: bool,
    probability_sum: Matrix,
) -> int:
    """Returns the open column's new count of edges, or -1 if the exchange step found no draw."""
    p, diagonal, response, common = len(graph), tableau.diagonal, tableau.response, work.common
    prior_odds, ratios, factors = prior.odds, prior.ratios, prior.factors
    for i in range(p):
        if i == j:
            continue
        present = graph[j, i]
        spread = 1 / (abs(diagonal[i]) * rate)
        exponent = min(response[i] ** 2 * spread / 2, _LARGEST_EXPONENT)
        width = -diagonal[i] / rate if present else spread
        ratio = ratios[common[i]] * factors[j, i]
        odds = prior_odds[j, i] * math.sqrt(2 * math.pi * width) * math.exp(exponent) / ratio
        chance = 1 - 1 / (1 + odds)
        if (rng.random() < chance) != present:
            graph[j, i] = graph[i, j] = not present
            refused = False
            if exchange and not closed_form_holds(graph, i, j, work.marks, work.order):
                drawn = drawn_ratio(rng, graph, prior.b, i, j, work.order, work.square, work.draw)
                if math.isnan(drawn):
                    return -1
                refused = rng.random() > (drawn / ratio if present else ratio / drawn)
            if refused:
                graph[j, i] = graph[i, j] = present
                # Taking the refused move back out keeps the average unbiased.
                chance += 1 if present else -1
            else:
                count = _follow_edge(graph, tableau, common, covariance, j, i, count)
        probability_sum[j, i] += chance / 2
        probability_sum[i, j] += chance / 2
    return count


@inner_kernel
def _follow_edge(
    graph: Mask, tableau: Tableau, common: Indices, covariance: Matrix, j: int, i: int, count: int
) -> int:
    """Bring the open column j in step with a change of the edge ij; returns the new count."""
    change = 1 if graph[j, i] else -1
    for m in range(len(graph)):
        common[m] += change * graph[i, m]
    return toggle(tableau, covariance, count, i)


@inner_kernel
def swap_neighbour(
    rng: np.random.Generator,
    graph: Mask,
    prior: Prior,
    tableau: Tableau,
    work: Workspace,
    covariance: Matrix,
    rate: float,
    j: int,
    count: int,
) -> None:
    """Take one of j's edges at random, and redraw its other end.

    Between two variables that stand in for each other, single changes must pass through a graph
    with both edges or neither, and either is rare.
    """
    p, old = len(graph), tableau.members[int(rng.random() * count)]
    if prior.odds[j, old] == math.inf:
        return
    graph[j, old] = graph[old, j] = False
    _follow_edge(graph, tableau, work.common, covariance, j, old, count)
    diagonal, response, weights, top = tableau.diagonal, tableau.response, work.values, -math.inf
    for i in range(p):
        allowed = i != j and not graph[j, i] and prior.odds[j, i] > 0 and diagonal[i] > 0
        weights[i] = response[i] ** 2 / (2 * rate * diagonal[i]) if allowed else -math.inf
        top = max(top, weights[i])
    total = 0.0
    for i in range(p):
        if weights[i] > top - _LARGEST_EXPONENT:
            ratio = prior.ratios[work.common[i]] * prior.factors[j, i]
            total += (
                prior.odds[j, i] * math.exp(weights[i] - top) / (ratio * math.sqrt(diagonal[i]))
            )
        weights[i] = total
    new, mark = old, total * rng.random()
    for i in range(p):
        if weights[i] > mark:
            new = i
            break
    graph[j, new] = graph[new, j] = True
    _follow_edge(graph, tableau, work.common, covariance, j, new, count - 1)
