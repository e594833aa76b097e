"""R's ggm package, which fits a given conditional or marginal graph."""

from typing import Any

import numpy as np

from workbench.arrays import Mask, Matrix, symmetrized
from workbench.r.calls import RScript
from workbench.r.classical import ask

_GGM = RScript("backends/graph_estimators", ("ggm",))


def ggm_known_graph(correlation: Matrix, graph: Mask, tol: float) -> tuple[Matrix, int]:
    """ggm returns the covariance, whose inverse is only nearly zero off the graph."""
    # It has no limit on its iterations, and stops on a sum over all entries.
    reachable = max(tol * 1e-4, 1e-15 * graph.size)
    answer = _GGM.call(
        "ggm_known_graph", correlation=correlation, graph=graph.astype(float), tol=reachable
    )
    free = graph | np.eye(len(graph), dtype=bool)
    return symmetrized(answer["precision"]) * free, int(answer["iterations"].item())


def concentration_graph(correlation: Matrix, graph: Mask, n: int, tol: float) -> Any:
    """ggm's fit: its `covariance`, `deviance` and `df`."""
    # ggm sums the changes of all entries and has no iteration limit, so stay above rounding.
    threshold = max(tol * 1e-3, 1e-14 * correlation.size)
    return ask(
        "independence", "concentration_graph", "ggm",
        correlation=correlation, graph=graph, n=n, threshold=threshold,
    )  # fmt: skip


_COVARIANCE_GRAPH = RScript("backends/covariance_graph", ("ggm",))

# ggm stops on the change between sweeps, which understates the distance that is left.
_CHANGE_PER_TOL, _SMALLEST_CHANGE = 1e-5, 1e-12


def fit_graph(cov: Matrix, zeros: Mask, tol: float) -> Matrix:
    graph = (~zeros & ~np.eye(len(cov), dtype=bool)).astype(np.float64)
    change = max(tol * _CHANGE_PER_TOL, _SMALLEST_CHANGE)
    return symmetrized(_COVARIANCE_GRAPH.call("fit_graph", s=cov, graph=graph, tol=change))
