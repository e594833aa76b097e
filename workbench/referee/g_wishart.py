"""Exact laws that draws from W_G(b, D) must follow, and the law's constant and mean."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, chdtrc, logsumexp, ndtr, ndtri

from workbench.arrays import Array, Mask, Matrix, Vector
from workbench.referee.g_wishart_integrals import (
    completed_wisharts,
    completions,
    decomposable_integrals,
    triangulated,
    weighted_draws,
)

# Iterative samplers leave entries this large, on the correlation scale, where zeros belong.
_ROUNDING = 1e-5
_BATCHES, _ENTRIES_PER_BATCH, _MOST_PER_BATCH = 32, 2**20, 4000
_FEWEST_EFFECTIVE = 200


class Fitness(NamedTuple):
    """The worst departure from a family of exact laws, as a share of what chance allows."""

    used: float
    worst: str


class Integrals(NamedTuple):
    log_constant: float
    log_constant_error: float
    mean: Matrix
    mean_error: Matrix
    freedom: float


def traces(scale: Matrix, draws: Array) -> Vector:
    values: Vector = np.einsum("ij,dij->d", scale, draws)
    return values


def trace_freedom(graph: Mask, b: float) -> float:
    """tr(D K) is chi-squared with p b + 2 edges degrees of freedom, on every graph."""
    return len(graph) * b + float(graph.sum())


def completed_wishart_traces(graph: Mask, b: float, scale: Matrix, draws: int) -> Vector:
    """tr(D K) under Lenkoski's direct sampler, which completes an inverse Wishart draw."""
    rng = np.random.default_rng(0)
    return traces(scale, completed_wisharts(graph[None], [draws], b, scale, rng))


def in_support(graph: Mask, draws: Array) -> bool:
    diagonals = np.einsum("dii->di", draws)
    if not (np.isfinite(draws).all() and (diagonals > 0).all()):
        return False
    scaled = draws / np.sqrt(diagonals[:, :, None] * diagonals[:, None])
    stray = np.abs(scaled[:, ~graph & ~np.eye(len(graph), dtype=bool)]).max(initial=0.0)
    return bool(stray <= _ROUNDING and np.linalg.eigvalsh(scaled).min() > 0)


def judge_draws(
    graph: Mask, b: float, scale: Matrix, draws: Array, false_alarm_rate: float
) -> tuple[Fitness, Fitness]:
    """Test independent draws against the laws of the margins, and against the joint laws.

    The margins, the covariance of each vertex and edge, fix b and every entry of D that matters.
    The joint laws are that of the trace, and that of each column given the rest.
    """
    if not in_support(graph, draws):
        return (Fitness(math.inf, "support"),) * 2
    units = np.outer(*[np.sqrt(scale.diagonal())] * 2)
    scale, draws = scale / units, draws * units
    covariances = np.linalg.inv(draws)
    return (
        _fitness(_margins(graph, b, scale, covariances), false_alarm_rate / 2),
        _fitness(_joint(graph, b, scale, draws, covariances), false_alarm_rate / 2),
    )


def integrals(graph: Mask, b: float, scale: Matrix) -> Integrals | None:
    """Exact on a decomposable graph, simulated on others, and None if the weights collapse."""
    order, filled = triangulated(graph)
    forth, back = np.ix_(order, order), np.ix_(np.argsort(order), np.argsort(order))
    graph, scales = graph[forth], scale[forth][None]
    if (filled == graph).all():
        logs, means = decomposable_integrals(graph, b, scales)
        return Integrals(logs[0], 0.0, means[0][back], np.zeros(scale.shape), math.inf)
    scales, rng = completions(graph, scales), np.random.default_rng(0)
    draws = min(_MOST_PER_BATCH, _ENTRIES_PER_BATCH // scale.size + 1)
    totals, squares, means = (
        np.empty(_BATCHES),
        np.empty(_BATCHES),
        np.empty((_BATCHES, *scale.shape)),
    )
    with np.errstate(all="ignore"):
        for batch in range(_BATCHES):
            logs, matrices = weighted_draws(graph, filled, b, scales, draws, rng)
            totals[batch], squares[batch] = logsumexp(logs), logsumexp(2 * logs)
            means[batch] = np.nan_to_num(matrices[0]) @ np.exp(logs[0] - totals[batch])
        total = logsumexp(totals)
        if not np.exp(2 * total - logsumexp(squares)) >= _FEWEST_EFFECTIVE:
            return None
    shares = np.exp(totals - total)
    mean = np.tensordot(shares, means, 1)
    mean_error = np.sqrt(np.tensordot(shares**2, (means - mean) ** 2, 1))
    error = float(shares.std(ddof=1)) * math.sqrt(_BATCHES)
    value = total - math.log(_BATCHES * draws)
    return Integrals(value, error, mean[back], mean_error[back], _BATCHES - 1)


Statistics = Iterator[tuple[str, Vector, float]]


def _margins(graph: Mask, b: float, scale: Matrix, covariances: Array) -> Statistics:
    for i in range(len(graph)):
        yield "law of a variance", 1 / covariances[:, i, i], b
    for i, j in np.argwhere(np.triu(graph)):
        first, second, cross = covariances[:, i, i], covariances[:, j, j], covariances[:, i, j]
        residual, slope = second - cross**2 / first, cross / first - scale[i, j]
        yield "law of an edge", (1 - scale[i, j] ** 2 + slope**2) / residual, b + 2


def _joint(graph: Mask, b: float, scale: Matrix, draws: Array, covariances: Array) -> Statistics:
    yield "trace law", traces(scale, draws), trace_freedom(graph, b)
    for j, row in enumerate(graph):
        if len(near := np.flatnonzero(row)):
            link = covariances[:, near, j, None]
            form = (
                covariances[:, near[:, None], near]
                - link * link.mT / covariances[:, j, j, None, None]
            )
            score = form @ draws[:, near, j, None] + scale[near, j, None]
            yield "law of a column", (score.mT @ np.linalg.solve(form, score)).ravel(), len(near)


def _fitness(statistics: Statistics, false_alarm_rate: float) -> Fitness:
    """Each chi-squared statistic becomes a normal score, whose mean and variance are tested."""
    found = []
    for name, values, freedom in statistics:
        scores = normal_scores(values, freedom)
        spread = normal_scores(np.sum(scores**2, keepdims=True), len(scores))[0]
        found += [(abs(scores.sum()) / math.sqrt(len(scores)), name), (abs(spread), name)]
    departure, name = max(found, key=lambda test: np.nan_to_num(test[0], nan=np.inf))
    return Fitness(float(departure / -ndtri(false_alarm_rate / (2 * len(found)))), name)


def normal_scores(values: Vector, freedom: float) -> Vector:
    smallest = ndtr(-37.0)
    below, above = (np.maximum(tail(freedom, values), smallest) for tail in (chdtr, chdtrc))
    scores: Vector = np.where(below < above, ndtri(below), -ndtri(above))
    return scores
