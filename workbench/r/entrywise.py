"""This project's own R versions of thresholding, banding, tapering and penalised least squares."""

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.r.calls import RScript

_SCRIPT = RScript("backends/entrywise")


def estimate(cov: Matrix, method: dict[str, object], setting: float, floor: float | None) -> Matrix:
    return np.asarray(
        _SCRIPT.call("entrywise", s=cov, method=method, setting=float(setting), floor=floor)
    )


def mean_losses(
    rows: Matrix,
    splits: list[Indices],
    method: dict[str, object],
    candidates: Vector,
    recenter: bool,
) -> Vector:
    in_training = np.array([np.isin(np.arange(len(rows)), split) for split in splits])
    return np.asarray(
        _SCRIPT.call(
            "mean_losses",
            x=rows,
            in_training=in_training,
            method=method,
            candidates=candidates.astype(np.float64),
            recenter=recenter,
        )
    )
