"""Where the nodes of a very large network go: a disc for each module, with its hubs innermost."""

import functools
from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Indices, Matrix, Vector
from workbench.core.graph import Graph
from workbench.core.modules import modules
from workbench.core.plot.network_layout import network_layout, separated

MOST_WITHOUT_MODULES = 1000
# The width and height, in points, of the words under a disc.
CAPTION = 108.0, 42.0

_MOST_DISCS = 30
_SIDE, _FILLED = 620.0, 0.2
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class ModuleLayout(NamedTuple):
    """The largest modules have a disc, whose `members` run from the strongest node down.

    `between` is the graph of the discs, with the summed sizes of the edges that join each two.
    Nodes of no disc are in rows underneath.
    """

    numbers: Indices
    members: list[Indices]
    centres: Matrix
    radii: Vector
    between: Graph
    points: Matrix


@functools.lru_cache(maxsize=1)
def module_layout(graph: Graph) -> ModuleLayout:
    p, sizes = len(graph.names), np.abs(graph.strengths)
    numbers = np.array(modules(graph), np.int64)
    strength = np.bincount(graph.ends.ravel(), np.repeat(sizes, 2), p)
    order, count = np.argsort(-strength, kind="stable"), min(numbers.max(), _MOST_DISCS)
    members = [order[numbers[order] == number] for number in range(1, count + 1)]
    summed = scipy.sparse.coo_array((sizes, numbers[graph.ends.T]), (numbers.max() + 1,) * 2)
    summed = (summed + summed.T).tocsr()[1 : count + 1, 1 : count + 1].toarray()
    names = tuple(map(str, range(1, count + 1)))
    between = Graph.of_matrices(names, graph.kind, summed, "strength", strength=summed)

    counts = np.array([len(each) for each in members])
    radii = np.minimum(_SIDE * np.sqrt(_FILLED / np.pi * counts / counts.sum()), 9 * counts**0.5)
    boxes = np.column_stack([np.maximum(2 * radii, CAPTION[0]), 2 * radii + CAPTION[1]])
    centres = _centres(between, boxes) + np.array([0, CAPTION[1] / 2])
    points = np.zeros((p, 2))
    for nodes, centre, radius in zip(members, centres, radii, strict=True):
        turn = np.arange(len(nodes))
        spiral = np.sqrt((turn + 0.5) / len(nodes)) * np.exp(1j * _GOLDEN_ANGLE * turn)
        points[nodes] = centre + 0.92 * radius * np.column_stack([spiral.real, spiral.imag])
    rest = np.argsort(-numbers, kind="stable")
    rest = rest[(numbers[rest] > count) | (numbers[rest] == 0)]
    row, column = np.divmod(np.arange(len(rest)), 150)
    corner = points.min(axis=0) - (0, 2 * CAPTION[1])
    points[rest] = corner + 4 * np.column_stack([column, -row])
    return ModuleLayout(numbers, members, centres, radii, between, points)


def _centres(between: Graph, boxes: Matrix) -> Matrix:
    """Edges place the discs that have any. The others fill rows underneath, as wide as the rest."""
    centres, joined = np.zeros_like(boxes), np.unique(between.ends)
    width, left, top = 1.2 * np.sqrt(boxes.prod(axis=1).sum()), 0.0, 0.0
    if len(joined):
        points, own = network_layout(between).to_numpy()[joined], boxes[joined]
        spans = np.ptp(points, axis=0)
        points = points / np.maximum(spans, spans.max() / 2) * np.sqrt(own.prod(axis=1).sum() / 0.6)
        centres[joined] = points = separated(points, own)
        (left, top), right = (points - own / 2).min(axis=0), (points + own / 2)[:, 0].max()
        width = max(width, right - left)
        left = (left + right - width) / 2
    used = height = 0.0
    for disc in np.setdiff1d(np.arange(len(boxes)), joined):
        if used and used + boxes[disc, 0] > width:
            used, top, height = 0.0, top - height, 0.0
        # Discs come largest first, so the first of a row sets its height.
        height = height or boxes[disc, 1] + 10
        centres[disc] = left + used + boxes[disc, 0] / 2, top - height / 2
        used += boxes[disc, 0] + 6
    return centres
