"""R's corpcor package, and this project's own R versions of the other shrinkage estimators."""

from typing import Any

from workbench.arrays import Matrix, symmetrized
from workbench.r.calls import RScript

_CORPCOR = RScript("backends/corpcor", ("corpcor",))
_LINEAR = RScript("backends/linear_shrinkage")
_EIGENVALUES = RScript("backends/eigenvalue_shrinkage")


def corpcor(rows: Matrix, shrink_variances: bool) -> tuple[Matrix, float, float]:
    return _two_weights(_CORPCOR.call("shrink", rows=rows, shrink_variances=shrink_variances))


def schafer_strimmer(
    centred: Matrix, dof: int, shrink_variances: bool
) -> tuple[Matrix, float, float]:
    return _two_weights(
        _LINEAR.call("schafer_strimmer", x=centred, dof=dof, shrink_variances=shrink_variances)
    )


def ledoit_wolf(centred: Matrix) -> tuple[Matrix, float]:
    return _one_weight(_LINEAR.call("ledoit_wolf", x=centred))


def oas(cov: Matrix, n: int, large_p: bool) -> tuple[Matrix, float]:
    return _one_weight(_LINEAR.call("oas", s=cov, n=n, large_p=large_p))


def stein(unbiased: Matrix, dof: int) -> Matrix:
    return symmetrized(_EIGENVALUES.call("stein", s=unbiased, dof=dof))


def nonlinear(unbiased: Matrix, dof: int) -> Matrix:
    return symmetrized(_EIGENVALUES.call("nonlinear", s=unbiased, dof=dof))


def _one_weight(answer: dict[str, Any]) -> tuple[Matrix, float]:
    return symmetrized(answer["covariance"]), float(answer["shrinkage"].item())


def _two_weights(answer: dict[str, Any]) -> tuple[Matrix, float, float]:
    return *_one_weight(answer), float(answer["variance_shrinkage"].item())
