"""The shrinkage estimator of R's corpcor package."""

from typing import Any

from workbench.arrays import Matrix, symmetrized
from workbench.r.calls import RScript

_CORPCOR = RScript("backends/corpcor", ("corpcor",))


def corpcor(rows: Matrix, shrink_variances: bool) -> tuple[Matrix, float, float]:
    return two_weights(_CORPCOR.call("shrink", rows=rows, shrink_variances=shrink_variances))


def one_weight(answer: dict[str, Any]) -> tuple[Matrix, float]:
    return symmetrized(answer["covariance"]), float(answer["shrinkage"].item())


def two_weights(answer: dict[str, Any]) -> tuple[Matrix, float, float]:
    return *one_weight(answer), float(answer["variance_shrinkage"].item())
