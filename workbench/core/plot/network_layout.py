"""Where the nodes of a network go. Coordinates are points on the page."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Indices, Matrix, Vector
from workbench.core.graph import Graph, HasGraph, graph_of
from workbench.core.node_groups import group_of_each
from workbench.core.plot.node_labels import MOST_LABELLED, node_sizes
from workbench.data.tables import listed
from workbench.errors import InputError

_STEPS = 300
_STARTS = 6
_PIVOTS = 30
# A spring does not pull until it is this long, which keeps short edges visible.
_SLACK = 0.8
# Beyond this many nodes, a fresh sample of them does the repelling at each step.
_MOST_REPELLING = 600
_MOST_ON_A_CIRCLE = 30
_MOST_ROUTED = 60
_BENDS = np.array([0, 0.06, -0.06, 0.12, -0.12, 0.2, -0.2])


def network_layout(*networks: Graph | HasGraph, groups: object = None) -> pd.DataFrame:
    """Columns `x` and `y` by name, for `plot(layout=...)`; several fits share one layout.

    Edges alone place the connected nodes, so clusters of one colour are a finding. Nodes without
    edges go in rows underneath, ordered by `groups`.
    """
    if not networks:
        raise InputError("a layout needs at least one fit")
    graphs = [graph_of(network) for network in networks]
    names = tuple(dict.fromkeys(name for graph in graphs for name in graph.names))
    place = pd.Index(names).get_indexer
    ends = np.concatenate([place(pd.Index(graph.names))[graph.ends] for graph in graphs])
    strengths = [np.abs(graph.strengths) for graph in graphs]
    weights = np.concatenate([each / each.max(initial=1e-300) for each in strengths])
    sizes, order = node_sizes(names), _by_group(names, groups)
    if not len(ends) and len(names) <= _MOST_ON_A_CIRCLE:
        return _frame(names, _spaced(_circle(order), sizes))
    joined, local = np.unique(ends, return_inverse=True)
    points, side = np.zeros((len(names), 2)), _side(sizes)
    if len(joined):
        drawn = _least_tangled(len(joined), local.reshape(-1, 2), weights)
        points[joined] = _spaced(drawn, sizes[joined], exact=len(names) <= MOST_LABELLED)
    if len(alone := order[~np.isin(order, joined)]):
        cell = sizes[alone].max(axis=0) + 0.6 * sizes[:, 1].min()
        across = min(len(alone), max(1, int(side / cell[0])))
        row, column = np.divmod(np.arange(len(alone)), across)
        top = points[:, 1].min() - sizes[:, 1].max() - cell[1]
        points[alone, 0] = (column - (across - 1) / 2) * cell[0]
        points[alone, 1] = top - row * cell[1]
    return _frame(names, points)


def positions(network: Graph, layout: object, groups: object, sizes: Matrix) -> Matrix:
    """The points for any `layout=`. They depend on the edges only if it is None."""
    names = network.names
    if layout is None:
        found = network_layout(network, groups=groups)
        # Labels can need other room than the names do.
        if np.array_equal(sizes, node_sizes(names)):
            return found.to_numpy()
        layout = found
    if isinstance(layout, str) and layout == "circle":
        circle = _circle(_by_group(names, groups))
        return _spaced(circle, sizes, side=len(names) * (np.hypot(*sizes.T).max() + 2) / np.pi)
    if isinstance(layout, pd.DataFrame):
        layout = dict(zip(layout.index, layout.to_numpy(), strict=True))
    if not isinstance(layout, Mapping):
        raise InputError('layout must be "circle", from wb.network_layout, or map names to (x, y)')
    given = {str(name): point for name, point in layout.items()}
    if absent := [name for name in names if name not in given]:
        raise InputError(f"the layout has no position for {listed(absent)}")
    problem = InputError("each position of a layout must be two finite numbers")
    try:
        points = np.array([given[name] for name in names], dtype=float)
    except (TypeError, ValueError):
        raise problem from None
    if points.shape != (len(names), 2) or not np.isfinite(points).all():
        raise problem
    extent = float(np.ptp(points, axis=0).max())
    return _spaced(points, sizes, side=min(extent, 2 * _side(sizes)))


def separated(points: Matrix, sizes: Matrix) -> Matrix:
    """Nudge boxes apart until none overlap. Slow growth of the whole makes sure of an end."""

    points, rng = points.copy(), np.random.default_rng(0)
    padded = sizes + 0.45 * sizes[:, 1].min()
    step = 0
    while True:
        near = scipy.spatial.KDTree(points / padded.max(axis=0)).query_pairs(
            1.0, p=np.inf, output_type="ndarray"
        )
        first, second = near.T
        apart = points[first] - points[second]
        depth = (padded[first] + padded[second]) / 2 - np.abs(apart)
        if not (clash := (depth > 0).all(axis=1)).any():
            return points
        depth, apart = depth[clash], apart[clash] + 1e-3 * rng.normal(size=(clash.sum(), 2))
        push = np.sign(apart) * (depth / 2 + 0.2) * (depth == depth.min(axis=1, keepdims=True))
        np.add.at(points, first[clash], push)
        np.add.at(points, second[clash], -push)
        step += 1
        points *= 1.005 if step > 150 else 1.0


def edge_paths(points: Matrix, sizes: Matrix, ends: Indices) -> Matrix:
    """Straight lines; but in a small network, one that would pass under a node bends round it."""
    if len(points) > _MOST_ROUTED or not len(ends):
        return points[ends]
    along = np.linspace(0, 1, 41)[:, None]
    paths = []
    for pair in ends:
        start, span = points[pair[0]], points[pair[1]] - points[pair[0]]
        bow = 4 * along * (1 - along) * np.array([-span[1], span[0]])
        options = start + along * span + _BENDS[:, None, None] * bow
        others, movement = np.delete(points, pair, axis=0), np.delete(sizes, pair, axis=0) / 2 + 1
        under = (np.abs(options[:, :, None] - others) < movement).all(axis=3)
        paths.append(options[under.any(axis=1).sum(axis=1).argmin()])
    return np.array(paths)


def _frame(names: tuple[str, ...], points: Matrix) -> pd.DataFrame:
    return pd.DataFrame(points, index=list(names), columns=["x", "y"])


def _by_group(names: tuple[str, ...], groups: object) -> Indices:
    return np.argsort([group or "" for group in group_of_each(names, groups)], kind="stable")


def _circle(order: Indices) -> Matrix:
    angles = 2 * np.pi * np.argsort(order) / len(order)
    return np.column_stack([np.sin(angles), np.cos(angles)])


def _side(sizes: Matrix) -> float:
    """The width of a picture that leaves room for edges between these nodes."""
    filled = np.interp(len(sizes), [10, 100, 450], [0.075, 0.1, 0.16])
    return float(np.sqrt(sizes.prod(axis=1).sum() / filled))


def _spaced(points: Matrix, sizes: Matrix, *, side: float = 0.0, exact: bool = True) -> Matrix:
    centred = points - (points.max(axis=0) + points.min(axis=0)) / 2
    scaled: Matrix = centred / (np.ptp(points, axis=0).max() or 1.0) * max(side, _side(sizes))
    return separated(scaled, sizes) if exact and len(points) <= MOST_LABELLED else scaled


def _least_tangled(count: int, ends: Indices, weights: Vector) -> Matrix:
    """A small network can afford several starts. The one with the shortest strong edges wins."""

    def strain(points: Matrix) -> float:
        return float(weights**1.5 @ np.square(points[ends[:, 0]] - points[ends[:, 1]]).sum(axis=1))

    starts = range(_STARTS if 4 < count <= _MOST_ROUTED else 1)
    return min((_force_directed(count, ends, weights, start) for start in starts), key=strain)


def _force_directed(count: int, ends: Indices, weights: Vector, start: int) -> Matrix:
    """Weighted springs, repulsion, and a pull to the centre (Fruchterman and Reingold 1991)."""

    rng = np.random.default_rng(start + 1)
    first, second = ends.T
    points = _by_graph_distance(
        scipy.sparse.coo_array((np.ones(len(ends)), (first, second)), (count, count))
    )
    points = points * np.sqrt(count) / 2 + (0.3 + start) * rng.normal(size=points.shape)
    stiffness = weights**1.5 + 0.003
    load = np.bincount(ends.ravel(), np.repeat(stiffness, 2), count)
    # Without this, dense parts of the graph collapse and hide their edges.
    stiffness *= 3 / np.sqrt(load[first] * load[second])
    for step, heat in enumerate(np.geomspace(0.2 * np.sqrt(count), 0.005, _STEPS)):
        # Clusters form first, and are then loosened and rounded.
        late = np.interp(step / _STEPS, [0.25, 0.45], [0, 1])
        others = points[rng.permutation(count)[:_MOST_REPELLING]]
        squared = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
        nearness = 1 / (squared + 0.01)
        force = (points * nearness.sum(axis=1)[:, None] - nearness @ others) * count / len(others)
        # The pull grows towards the rim, so that a few loose nodes do not squeeze the rest.
        force -= points * (0.9 + 3 * late * ((points**2).sum(axis=1, keepdims=True) / count) ** 2)
        span = points[second] - points[first]
        span *= (stiffness * np.maximum(np.hypot(*span.T) - late * _SLACK, 0.0))[:, None]
        for axis, pull in enumerate(span.T):
            force[:, axis] += np.bincount(first, pull, count) - np.bincount(second, pull, count)
        points += force * heat / np.maximum(np.hypot(*force.T), 8 * heat)[:, None]
    points -= points.mean(axis=0)
    widest_first: Matrix = points @ np.linalg.svd(points, full_matrices=False)[2].T
    return widest_first


def _by_graph_distance(graph: object) -> Matrix:
    """A start without tangles: principal components of the distances to a few far-apart nodes."""

    rows = [scipy.sparse.csgraph.dijkstra(graph, directed=False, indices=0, unweighted=True)]
    for _ in range(_PIVOTS):
        farthest = int(np.min(rows, axis=0).argmax())
        rows.append(
            scipy.sparse.csgraph.dijkstra(graph, directed=False, indices=farthest, unweighted=True)
        )
    distances = np.array(rows).T
    distances = np.minimum(distances, distances[np.isfinite(distances)].max() + 1)
    axes = np.linalg.svd(distances - distances.mean(axis=0), full_matrices=False)[0]
    start: Matrix = axes[:, :2] * np.sqrt(len(axes))
    return start
