"""Integrals over W_G(b, D), for one graph and a whole stack of scales at once."""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np
import scipy
from scipy.special import gammaln, logsumexp

from workbench.arrays import Array, Indices, Mask, Matrix, Vector

_MOST_SWEEPS = 300


def triangulated(graph: Mask) -> tuple[list[int], Mask]:
    """An order with little fill, and the filled graph in that order."""
    around = {vertex: set(np.flatnonzero(row).tolist()) for vertex, row in enumerate(graph)}
    filled, order = graph.copy(), []

    def gaps(vertex: int) -> list[tuple[int, int]]:
        return [(u, v) for u, v in itertools.combinations(around[vertex], 2) if not filled[u, v]]

    while around:
        order.append(vertex := min(around, key=lambda candidate: len(gaps(candidate))))
        for u, v in gaps(vertex):
            filled[u, v] = filled[v, u] = True
            around[u].add(v)
            around[v].add(u)
        for neighbour in around.pop(vertex):
            around[neighbour].remove(vertex)
    return order, filled[np.ix_(order, order)]


def decomposable_integrals(
    graph: Mask, b: float, scales: Array, *, means: bool = True
) -> tuple[Vector, Array]:
    """Log constants and, if asked, means. The vertices must be in a perfect elimination order."""
    logs, found = np.zeros(len(scales)), np.zeros(scales.shape)
    for block, sign in _signed_blocks(graph):
        size, part = len(block), scales[:, block[:, None], block]
        df = b + size - 1
        wishart = gammaln((df - np.arange(size)) / 2).sum()
        wishart += df * size / 2 * math.log(2) + size * (size - 1) / 4 * math.log(math.pi)
        logs += sign * (wishart - df / 2 * np.linalg.slogdet(part)[1])
        if means:
            found[:, block[:, None], block] += sign * df * np.linalg.inv(part)
    return logs, found


def _signed_blocks(graph: Mask) -> Iterator[tuple[Indices, int]]:
    """Each vertex with its later neighbours, which counts as 1, and those alone, as -1."""
    for vertex in range(len(graph)):
        later = vertex + np.flatnonzero(graph[vertex, vertex:])
        yield from ((np.append(vertex, later), 1), (later, -1))


def completions(graph: Mask, scales: Array, tol: float = 1e-3) -> Array:
    """Scales that state the same laws, and whose inverses nearly vanish off the graph."""
    done, moving = np.empty(scales.shape), np.arange(len(scales))
    # With the stack as the last axis, each step reads and writes whole runs of memory.
    part = scales.transpose(1, 2, 0).copy()
    units = np.sqrt(np.einsum("iis,jjs->ijs", part, part))
    for _ in range(_MOST_SWEEPS):
        change = np.zeros(len(moving))
        for vertex, row in enumerate(graph):
            near, far = np.flatnonzero(row), np.flatnonzero(~row & (np.arange(len(row)) != vertex))
            slopes = np.linalg.solve(part[near[:, None], near].T, part[near, vertex].T[..., None])
            implied = np.einsum("fns,sn->fs", part[far[:, None], near], slopes[..., 0])
            moved = np.abs(implied - part[far, vertex]) / units[far, vertex]
            change = np.maximum(change, moved.max(axis=0, initial=0.0))
            part[far, vertex] = part[vertex, far] = implied
        if not (left := change > tol).all():
            done[moving[~left]] = part.compress(~left, axis=2).T
            moving, part, units = moving[left], part.compress(left, 2), units.compress(left, 2)
        if not len(moving):
            break
    done[moving] = part.T
    return done


def completed_wisharts(
    graphs: Mask, counts: Iterable[int], b: float, scale: Matrix, rng: np.random.Generator
) -> Array:
    """Lenkoski's direct sampler, so many times for each graph: complete an inverse Wishart draw."""
    p, units = len(scale), np.outer(*[np.sqrt(scale.diagonal())] * 2)
    ends = np.cumsum([*counts])
    drawn = scipy.stats.invwishart(b + p - 1, scale / units).rvs(ends[-1], rng).reshape(-1, p, p)
    inverses = map(_completed_inverses, graphs, np.split(drawn, ends[:-1]))
    return np.asarray(np.vstack([*inverses]) / units)


def _completed_inverses(graph: Mask, scales: Array) -> Array:
    """The inverses of `completions`, which on a decomposable graph have a closed form."""
    order, filled = triangulated(graph)
    if filled.sum() > graph.sum():
        return np.linalg.inv(completions(graph, scales, 1e-5))
    inverses = np.zeros(scales.shape)
    for places, sign in _signed_blocks(filled):
        block = np.take(order, places)
        inverses[:, block[:, None], block] += sign * np.linalg.inv(scales[:, block[:, None], block])
    return inverses


def weighted_draws(
    graph: Mask, filled: Mask, b: float, scales: Array, draws: int, rng: np.random.Generator
) -> tuple[Matrix, Array]:
    """Log weights (scale, draw), whose mean is the constant, and matrices (scale, p, p, draw).

    The Cholesky rows follow the filled graph's law, conditioned to leave zeros on the fill.
    """
    count, p = len(scales), len(graph)
    logs, matrices = np.zeros((count, draws)), np.zeros((count, p, p, draws))
    for vertex in range(p):
        later = vertex + np.flatnonzero(filled[vertex, vertex:])
        fill = np.flatnonzero(~graph[vertex, later])
        spread = np.linalg.inv(scales[:, later[:, None], later])
        slopes = spread @ scales[:, later, vertex, None]
        rest = scales[:, vertex, vertex, None] - (scales[:, None, vertex, later] @ slopes)[:, 0]
        df = b + len(later) - len(fill)
        pivot = np.sqrt(rng.chisquare(df, (count, draws)) / rest)[:, None]
        noise = rng.standard_normal((count, len(later), draws))
        row = np.linalg.cholesky(spread) @ noise - slopes * pivot
        logs += gammaln(df / 2) + df / 2 * np.log(2 / rest)
        logs += np.linalg.slogdet(2 * np.pi * spread)[1][:, None] / 2
        if len(fill):
            needed = -matrices[:, vertex, later[fill]] / pivot
            form = np.linalg.inv(spread[:, fill[:, None], fill])
            surprise = needed + slopes[:, fill] * pivot
            logs += np.linalg.slogdet(form / (2 * np.pi))[1][:, None] / 2
            logs -= (surprise * (form @ surprise)).sum(axis=1) / 2
            row += spread[:, :, fill] @ form @ (needed - row[:, fill])
        whole, block = np.concatenate([pivot, row], axis=1), np.append(vertex, later)
        matrices[:, block[:, None], block] += whole[:, :, None] * whole[:, None]
    matrices[:, ~graph & ~np.eye(p, dtype=bool)] = 0.0
    return np.nan_to_num(logs, nan=-np.inf, neginf=-np.inf), matrices


def textbook_log_constants(
    graph: Mask, b: float, scale: Matrix, draws: int, repeats: int, rng: np.random.Generator
) -> tuple[Vector, float]:
    """Atay-Kayis and Massam's estimate, as published, `repeats` times; and its upper bound."""
    p, root = len(graph), np.linalg.cholesky(np.linalg.inv(scale)).T
    later = np.triu(graph).sum(axis=1)
    bound = np.sum((b + later) / 2 * math.log(2) + later / 2 * math.log(2 * math.pi))
    bound += np.sum(gammaln((b + later) / 2) + (b + graph.sum(axis=1)) * np.log(root.diagonal()))
    estimates = np.empty(repeats)
    for repeat in range(repeats):
        phi, cost = np.zeros((p, p, draws)), np.zeros(draws)
        with np.errstate(all="ignore"):
            for i in range(p):
                psi = rng.standard_normal((p, draws))
                psi[i] = np.sqrt(rng.chisquare(b + later[i], draws))
                for j in range(i, p):
                    known = root[i:j, j] @ psi[i:j]
                    if j > i and not graph[i, j]:
                        forced = -(phi[:i, i] * phi[:i, j]).sum(axis=0) / phi[i, i]
                        psi[j] = (forced - known) / root[j, j]
                        cost += psi[j] ** 2
                    phi[i, j] = known + psi[j] * root[j, j]
            estimates[repeat] = logsumexp(np.where(np.isnan(cost), -np.inf, -cost / 2))
    return bound + estimates - math.log(draws), float(bound)
