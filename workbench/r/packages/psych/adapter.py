"""The polychoric correlations of R's psych package."""

import itertools

import numpy as np

from workbench.arrays import Matrix, symmetrized
from workbench.data.observations import Observations
from workbench.data.polychoric import level_codes
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript

_PSYCH = RScript("backends/correlations", ("psych",))


def psych_polychoric(data: Observations) -> Matrix:
    levels = r_levels(data)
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


def r_levels(data: Observations) -> Matrix:
    codes = level_codes(data.raw, data.names)
    return np.where(codes < 0, np.nan, codes + 1.0)
