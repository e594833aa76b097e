"""Correlations, normal scores, EM and the repair, as R computes them."""

import itertools

import numpy as np

from workbench.arrays import Matrix, Vector, symmetrized
from workbench.data.definite import is_semidefinite
from workbench.data.observations import Observations
from workbench.data.polychoric import EMPTY_CELL, LARGEST, level_codes
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript

_STATS = RScript("backends/correlations", ("stats",))
_PSYCH = RScript("backends/correlations", ("psych",))
_MATRIX = RScript("backends/correlations", ("Matrix",))
_HUGE = RScript("backends/huge_npn", ("huge",))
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


def huge_npn(rows: Matrix, kind: str) -> Matrix:
    return np.asarray(_HUGE.call("transformed", rows=rows, kind=kind))


def own_normal_scores(rows: Matrix, kind: str) -> Matrix:
    return np.asarray(_OWN.call("normal_scores", rows=rows, kind=kind))


def em(rows: Matrix, mean: Vector | None) -> tuple[Vector, Matrix]:
    answer = _OWN.call("gaussian_em", rows=rows, mean=mean)
    return np.atleast_1d(answer["mean"]), symmetrized(answer["covariance"])


def psych_polychoric(data: Observations) -> Matrix:
    levels = _levels(data)
    counts = np.nanmax(levels, axis=0)
    if data.p < 2 or counts.min() < counts.max():
        raise UnsupportedError(
            "psych shares thresholds between pairs only among two or more columns with equally "
            "many levels; backend 'script' always does"
        )
    sides = [(levels == level).astype(float) for level in (1, 2)]
    tables = (
        first.T @ second + np.eye(data.p) for first, second in itertools.product(sides, sides)
    )
    if counts[0] == 2 and not all(table.all() for table in tables):
        raise UnsupportedError(
            "psych does not fill the empty cell of a 2 by 2 table; backend 'script' does"
        )
    return symmetrized(_PSYCH.call("polychoric", levels=levels))


def own_polychoric(data: Observations) -> Matrix:
    answer = _OWN.call("polychoric", levels=_levels(data), largest=LARGEST, empty_cell=EMPTY_CELL)
    return np.asarray(answer)


def valid(correlation: Matrix, floor: float) -> Matrix:
    """The nearest matrix with no eigenvalue below `floor`, by `Matrix::nearPD`."""
    shifted = correlation - floor * np.eye(len(correlation))
    if not np.isfinite(correlation).all() or is_semidefinite(shifted):
        return correlation
    return symmetrized(_MATRIX.call("nearest", correlation=correlation, floor=floor))


def _levels(data: Observations) -> Matrix:
    codes = level_codes(data.raw, data.names)
    return np.where(codes < 0, np.nan, codes + 1.0)
