"""Likelihood fits of a sparse covariance in R: this project's own script, and ggm."""

import numpy as np

from workbench.arrays import Mask, Matrix, symmetrized
from workbench.r.calls import RScript

_SCRIPT = RScript("backends/penalized_covariance")
_GGM = RScript("backends/covariance_graph", ("ggm",))

# ggm stops on the change between sweeps, which understates the distance that is left.
_CHANGE_PER_TOL, _SMALLEST_CHANGE = 1e-5, 1e-12


def fit(cov: Matrix, penalty: dict[str, object], tol: float, max_iter: int) -> Matrix:
    return symmetrized(_SCRIPT.call("fit", s=cov, penalty=penalty, tol=tol, max_iter=max_iter))


def fit_graph(cov: Matrix, zeros: Mask, tol: float) -> Matrix:
    graph = (~zeros & ~np.eye(len(cov), dtype=bool)).astype(np.float64)
    change = max(tol * _CHANGE_PER_TOL, _SMALLEST_CHANGE)
    return symmetrized(_GGM.call("fit_graph", s=cov, graph=graph, tol=change))
