"""Neighbourhood selection, TIGER, thresholding and the known-graph fit in huge, glasso and ggm."""

from collections.abc import Sequence

import numpy as np

from workbench.arrays import Mask, Matrix, Vector, symmetrized
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.r.calls import RScript
from workbench.r.glasso import NEAREST_FOR_REGRESSIONS, require_no_near_copies, threshold_for

_HUGE, _GLASSO, _GGM = (
    RScript("backends/graph_estimators", (package,)) for package in ("huge", "glasso", "ggm")
)


def standardized_rows(data: Data) -> Matrix:
    """Centred rows whose mean products are the correlations: the observations, if those will do."""
    if isinstance(data, Observations) and data.has_plain_rows and not data.mean_known:
        rows = data.standardized()
        if np.allclose(rows.T @ rows / data.n, data.correlation, rtol=0, atol=1e-12):
            return rows
    values, vectors = np.linalg.eigh(data.correlation)
    root = (vectors * np.sqrt(data.p * np.maximum(values, 0))).T
    return np.vstack([root, -root])


def huge_neighborhoods(correlation: Matrix, penalties: Sequence[float]) -> Matrix:
    """The coefficients at the last of `penalties`, a row for each node."""
    answer: Matrix = _HUGE.call(
        "huge_neighborhoods", correlation=correlation, penalties=np.array(penalties)
    )
    return answer


def huge_correlation(rows: Matrix) -> Matrix:
    """The matrix that huge makes of these rows, to the last bit."""
    answer: Matrix = _HUGE.call("huge_correlation", rows=rows)
    return answer


def huge_tiger(rows: Matrix, penalties: Sequence[float]) -> tuple[Matrix, Vector]:
    """The coefficients and the residual variances at the last of `penalties`."""
    # huge 1.3.5 has room for n coefficients a node, and aborts past that; copies make n > p.
    rows = np.tile(rows, (rows.shape[1] // len(rows) + 1, 1))
    # It standardises with divisor n - 1, but its loss divides by n.
    shrinkage = (len(rows) - 1) / len(rows)
    answer = _HUGE.call("huge_tiger", rows=rows, penalties=np.array(penalties) * shrinkage**0.5)
    return answer["coefficients"], 1 / (shrinkage * answer["diagonal"])


def huge_threshold(correlation: Matrix, penalty: float) -> Mask:
    return np.asarray(_HUGE.call("huge_threshold", correlation=correlation, penalty=penalty), bool)


def glasso_neighborhoods(correlation: Matrix, weights: Matrix, tol: float) -> Matrix:
    require_no_near_copies(correlation, NEAREST_FOR_REGRESSIONS)
    # The threshold is relative to the mean absolute row sum, which grows with p.
    threshold = threshold_for(tol / max(1.0, np.abs(correlation).sum(axis=1).mean()))
    answer = _GLASSO.call(
        "glasso_neighborhoods", correlation=correlation, weights=weights, threshold=threshold
    )
    coefficients: Matrix = answer * (1 - np.eye(len(correlation)))
    return coefficients


def ggm_known_graph(correlation: Matrix, graph: Mask, tol: float) -> tuple[Matrix, int]:
    """ggm returns the covariance, whose inverse is only nearly zero off the graph."""
    # It has no limit on its iterations, and stops on a sum over all entries.
    reachable = max(tol * 1e-4, 1e-15 * graph.size)
    answer = _GGM.call(
        "ggm_known_graph", correlation=correlation, graph=graph.astype(float), tol=reachable
    )
    free = graph | np.eye(len(graph), dtype=bool)
    return symmetrized(answer["precision"]) * free, int(answer["iterations"].item())
