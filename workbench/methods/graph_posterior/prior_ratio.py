"""The ratio of prior constants I(G + e) / I(G) under W_G(b, I), which moves between graphs need.

For e = ij it is the mean over K ~ W_G(b, I) of sqrt(2 pi s), where 1/s is the variance of i given j
and j's other neighbours. If the d common neighbours separate i from j, s is chi-squared with b + d
degrees of freedom. That gives the closed form of Mohammadi, Massam and Letac, which on other graphs
is too small.
"""

import math

import numpy as np

from workbench.arrays import Indices, Mask, Matrix, Vector
from workbench.kernels.columns import cholesky
from workbench.kernels.compiled import inner_kernel

_MOST_ATTEMPTS = 200_000


def closed_form_ratios(b: float, p: int) -> Vector:
    """By the number of common neighbours."""
    logs = [math.lgamma((b + d + 1) / 2) - math.lgamma((b + d) / 2) for d in range(p)]
    ratios: Vector = 2 * math.sqrt(math.pi) * np.exp(logs)
    return ratios


@inner_kernel
def closed_form_holds(graph: Mask, i: int, j: int, marks: Indices, queue: Indices) -> bool:
    """Whether every path from i to j, other than the edge, passes a common neighbour."""
    for m in range(len(graph)):
        marks[m] = m in (i, j) or (graph[i, m] and graph[j, m])
    queue[0], waiting = i, 1
    while waiting:
        waiting -= 1
        vertex = queue[waiting]
        for m in range(len(graph)):
            if graph[vertex, m] and not marks[m]:
                if graph[j, m]:
                    return False
                marks[m], queue[waiting] = 1, m
                waiting += 1
    return True


@inner_kernel
def drawn_ratio(
    rng: np.random.Generator,
    graph: Mask,
    b: float,
    i: int,
    j: int,
    order: Indices,
    work: Matrix,
    draw: Matrix,
) -> float:
    """sqrt(2 pi s) at one exact draw from W_G(b, I); NaN if rejection finds none."""
    p = len(graph)
    _order_by_degree(graph, order, work)
    if not _exact_draw(rng, graph, b, order, draw, work[0]):
        return math.nan
    size = 0
    for m in range(p):
        if m != i and m != j and not graph[j, m]:
            order[size] = m
            size += 1
    order[size] = i
    for k in range(size + 1):
        for m in range(k + 1):
            work[k, m] = draw[order[k], order[m]]
    cholesky(work, size + 1)
    return math.sqrt(2 * math.pi) * float(work[size, size])


@inner_kernel
def _order_by_degree(graph: Mask, order: Indices, filled: Matrix) -> None:
    """Eliminate the vertex of least degree first: less fill means fewer rejections."""
    p = len(graph)
    for k in range(p):
        order[k] = k
        for m in range(p):
            filled[k, m] = graph[k, m]
    for step in range(p):
        best, least = step, math.inf
        for k in range(step, p):
            degree = 0.0
            for m in range(p):
                degree += filled[order[k], m]
            if degree < least:
                best, least = k, degree
        vertex = order[best]
        order[best], order[step] = order[step], vertex
        for k in range(p):
            if filled[vertex, k]:
                for m in range(p):
                    filled[k, m] = max(filled[k, m], filled[vertex, m])
                filled[k, k] = filled[k, vertex] = 0.0


@inner_kernel
def _exact_draw(
    rng: np.random.Generator, graph: Mask, b: float, order: Indices, draw: Matrix, row: Vector
) -> bool:
    p = len(graph)
    for _ in range(_MOST_ATTEMPTS):
        allowance = -2 * math.log(1 - rng.random())
        for k in range(p):
            for m in range(p):
                draw[k, m] = 0.0
        for step in range(p):
            vertex, free = order[step], 0
            for k in range(step + 1, p):
                free += graph[vertex, order[k]]
            for k in range(step):
                row[order[k]] = 0.0
            row[vertex] = math.sqrt(2 * rng.standard_gamma((b + free) / 2))
            for k in range(step + 1, p):
                other = order[k]
                if graph[vertex, other]:
                    row[other] = rng.standard_normal()
                else:
                    row[other] = -draw[vertex, other] / row[vertex]
                    allowance -= row[other] ** 2
            if not allowance >= 0:
                break
            for k in range(p):
                factor = row[k]
                if factor != 0:
                    for m in range(p):
                        draw[k, m] += factor * row[m]
        if allowance >= 0:
            return True
    return False
