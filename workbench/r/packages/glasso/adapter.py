"""R's glasso package."""

from typing import Any

import numpy as np

from workbench.arrays import Array, Matrix, symmetrized
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript

_SCRIPT = RScript("backends/glasso", ("glasso",))

# glasso stops on the change in a column, which left residuals of up to 60 times `thr` in trials.
_THRESHOLD_PER_TOL = 0.01
# Below this, rounding can keep its inner loop from ever stopping.
_SMALLEST_THRESHOLD = 1e-13
# Correlations nearer to 1 keep that loop, which has no limit, going for minutes.
NEAREST_FOR_REGRESSIONS, NEAREST_FOR_PRECISION = 1e-6, 1e-7
# Exact copies do it no harm.
_COPY = 1e-12


def threshold_for(tol: float) -> float:
    return max(tol * _THRESHOLD_PER_TOL, _SMALLEST_THRESHOLD)


def require_no_near_copies(correlation: Matrix, nearest: float) -> None:
    gaps = 1 - np.abs(correlation)
    if ((gaps > _COPY) & (gaps < nearest)).any():
        raise UnsupportedError(
            "glasso's coordinate descent does not finish on columns whose correlation is within "
            f"{nearest:g} of 1; drop one of them"
        )


def fit_precision(cov: Matrix, weights: Matrix, tol: float, max_iter: int) -> tuple[Matrix, int]:
    """`weights` covers every entry, the diagonal too; infinite ones become `zero=`."""
    answer = _fitted(cov, weights, tol, max_iter)
    return symmetrized(answer["precision"].reshape(cov.shape)), answer["iterations"].item()


def fit_precisions(
    covs: Array, weights: Matrix, multiples: list[float], tol: float, max_iter: int
) -> Array:
    """A fit at each multiple of the weights. `covs` has its matrices along its last axis."""
    answer = _fitted(covs, weights, tol, max_iter, multiples=multiples)
    stack = answer["precision"].reshape(*weights.shape, -1).T
    return np.asarray((stack + stack.mT) / 2)


def _fitted(cov: Array, weights: Matrix, tol: float, max_iter: int, **more: object) -> Any:
    forced = np.isinf(weights)
    return _SCRIPT.call(
        "fit_precision",
        cov=cov,
        weights=np.where(forced, 0.0, weights),
        zeros=np.argwhere(np.triu(forced)) + 1 if forced.any() else None,
        penalize_diagonal=bool(np.diag(weights).any()),
        threshold=threshold_for(tol),
        max_iter=max_iter,
        **more,
    )


_GLASSO = RScript("backends/graph_estimators", ("glasso",))


def glasso_neighborhoods(correlation: Matrix, weights: Matrix, tol: float) -> Matrix:
    require_no_near_copies(correlation, NEAREST_FOR_REGRESSIONS)
    # The threshold is relative to the mean absolute row sum, which grows with p.
    threshold = threshold_for(tol / max(1.0, np.abs(correlation).sum(axis=1).mean()))
    answer = _GLASSO.call(
        "glasso_neighborhoods", correlation=correlation, weights=weights, threshold=threshold
    )
    coefficients: Matrix = answer * (1 - np.eye(len(correlation)))
    return coefficients
