"""The measures of centrality, in qgraph's conventions."""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy

from workbench.arrays import Array, Indices, Matrix, Sparse, Vector, from_pairs
from workbench.core.graph import Graph
from workbench.errors import InputError
from workbench.methods.centrality.paths import shortest_paths
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import require_choice

MEASURES = (
    "degree", "strength", "expected_influence", "closeness", "betweenness", "bridge_strength",
    "bridge_expected_influence", "bridge_closeness", "bridge_betweenness", "predictability",
)  # fmt: skip
USUAL, BRIDGES = MEASURES[:5], MEASURES[5:9]
_EDGES_AT_ONCE = 2**20


def as_measures(name: str, measures: object) -> tuple[str, ...]:
    """One may stand alone."""
    several = isinstance(measures, Iterable) and not isinstance(measures, str)
    asked = list(measures) if several else [measures]  # type: ignore[call-overload]
    if not asked:
        raise InputError(f"{name} needs at least one measure")
    return tuple(dict.fromkeys(str(require_choice(name, each, MEASURES)) for each in asked))


def require_defined(measures: tuple[str, ...], graph: Graph, codes: Indices | None) -> None:
    if codes is None and set(measures) & set(BRIDGES):
        raise InputError(
            "bridge measures need the variables' groups: pass groups= or --node-groups"
        )
    if "predictability" in measures and not has_predictability(graph):
        raise InputError(
            "predictability needs partial correlations, and these edges hold "
            f"{graph.strength_name.replace('_', ' ')}s; refit the graph with wb.KnownGraph(fit)"
        )


def sums_of_edges(groups: object) -> tuple[str, ...]:
    """The measures that cost next to nothing at any size."""
    return USUAL[:3] + BRIDGES[:2] * (groups is not None)


def has_predictability(graph: Graph) -> bool:
    return graph.strength_name == "partial_correlation"


def measured(
    p: int, ends: Indices, strengths: Vector, measures: tuple[str, ...], codes: Indices | None
) -> Matrix:
    """A row for each node and a column for each measure. `codes` numbers the nodes' groups."""
    ends, strengths = ends[strengths != 0], strengths[strengths != 0]

    def summed(values: Array) -> Vector:
        return np.bincount(ends.ravel(), np.repeat(values, 2), p).astype(float)

    found = {
        "degree": summed(np.ones(len(ends))),
        "strength": summed(np.abs(strengths)),
        "expected_influence": summed(strengths),
    }
    if {"closeness", "betweenness"} & set(measures):
        paths = shortest_paths(p, ends, strengths)
        found["closeness"] = _closeness(paths.reached, paths.total_distance, ends)
        found["betweenness"] = paths.through
    if codes is not None:
        first, second = codes[ends.T]
        across = strengths * ((first != second) & (first >= 0) & (second >= 0))
        bridges = [summed(np.abs(across)), summed(across)]
        if set(BRIDGES[2:]) & set(measures):
            paths = shortest_paths(p, ends[strengths > 0], strengths[strengths > 0], codes)
            bridges += [paths.reached / np.maximum(paths.total_distance, 1e-300), paths.through]
        found |= dict(zip(BRIDGES, np.where(codes >= 0, bridges, np.nan), strict=False))
    if "predictability" in measures:
        found["predictability"] = _predictability(p, ends, strengths)
    return np.column_stack([found[name] for name in measures])


def measured_each(p: int, draws: Sparse, measures: tuple[str, ...], codes: Indices | None) -> Array:
    """`measured` for each row of `draws`, which holds the edge i < j at i * p + j."""
    if not set(measures) <= set(sums_of_edges(codes)) or draws.nnz > _EDGES_AT_ONCE:
        return np.array([measured(p, *edges, measures, codes) for edges in edge_lists(p, draws)])
    # Sums are the same if all the graphs stand side by side as one.
    count, edges = draws.shape[0], draws.tocoo()
    ends = np.column_stack(divmod(edges.col, p)) + p * edges.row[:, None].astype(np.int64)
    codes = None if codes is None else np.tile(codes, count)
    return measured(p * count, ends, edges.data, measures, codes).reshape(count, p, -1)


def edge_lists(p: int, draws: Sparse) -> Iterator[tuple[Indices, Vector]]:
    for first, last in zip(draws.indptr, draws.indptr[1:], strict=False):
        positions = draws.indices[first:last].astype(np.int64)
        yield np.column_stack(divmod(positions, p)), draws.data[first:last]


def _closeness(reached: Vector, total_distance: Vector, ends: Indices) -> Vector:
    """Within the largest component, or the first of several; NaN outside it."""
    if not len(ends):
        return np.zeros(len(reached))
    inside = reached == reached.max()
    if inside.sum() > reached.max() + 1:
        graph = scipy.sparse.coo_array((np.ones(len(ends)), ends.T), (len(reached),) * 2)
        component = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
        inside = component == component[inside.argmax()]
    return 1 / np.where(inside, total_distance, np.nan)


def _predictability(p: int, ends: Indices, partial_correlations: Vector) -> Vector:
    """The R squared of each variable on the rest, under the law with these partial correlations."""
    require_memory(4 * p**2, f"the predictability of {p:,} variables")
    precision = from_pairs(p, tuple(ends.T), -partial_correlations, diagonal=1)
    factor, indefinite = scipy.linalg.lapack.dpotrf(precision)
    if indefinite:
        return np.full(p, np.nan)
    return np.asarray(1 - 1 / scipy.linalg.lapack.dpotri(factor)[0].diagonal())
