"""Correlations, normal scores, EM and the repair, as R computes them."""

import numpy as np

from workbench.arrays import Matrix, Vector, symmetrized
from workbench.data.definite import is_semidefinite
from workbench.data.observations import Observations
from workbench.errors import UnsupportedError
from workbench.kernels.contingency import EMPTY_CELL, LARGEST
from workbench.r.calls import RScript
from workbench.r.packages.psych.adapter import r_levels

_STATS = RScript("backends/correlations", ("stats",))
_MATRIX = RScript("backends/correlations", ("Matrix",))
_OWN = RScript("backends/incomplete")

# R's Kendall visits every pair of rows for every pair of columns; this is some minutes of that.
_MOST_KENDALL_VISITS = 4e10


def cor(rows: Matrix, method: str, *, latent: bool) -> Matrix:
    if method == "kendall" and float(rows.size) ** 2 / 2 > _MOST_KENDALL_VISITS:
        raise UnsupportedError(
            "R's Kendall correlation would take too long on this table; check fewer columns"
        )
    function = "latent_correlation" if latent else "plain_correlation"
    return symmetrized(_STATS.call(function, rows=rows, method=method))


def cosines(rows: Matrix, mean: Vector) -> Matrix:
    return symmetrized(_OWN.call("cosines", rows=rows, mean=mean))


def own_normal_scores(rows: Matrix, kind: str) -> Matrix:
    return np.asarray(_OWN.call("normal_scores", rows=rows, kind=kind))


def em(rows: Matrix, mean: Vector | None) -> tuple[Vector, Matrix]:
    answer = _OWN.call("gaussian_em", rows=rows, mean=mean)
    return np.atleast_1d(answer["mean"]), symmetrized(answer["covariance"])


def own_polychoric(data: Observations) -> Matrix:
    limits = {"largest": LARGEST, "empty_cell": EMPTY_CELL}
    if data.ordinal.all():
        return np.asarray(_OWN.call("polychoric", levels=r_levels(data), **limits))
    return np.asarray(_OWN.call("mixed", rows=data.raw, ordinal=data.ordinal, **limits))


def valid(correlation: Matrix, floor: float) -> Matrix:
    """The nearest matrix with no eigenvalue below `floor`, by `Matrix::nearPD`."""
    shifted = correlation - floor * np.eye(len(correlation))
    if not np.isfinite(correlation).all() or is_semidefinite(shifted):
        return correlation
    return symmetrized(_MATRIX.call("nearest", correlation=correlation, floor=floor))
