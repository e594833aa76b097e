"""What the specifications that wrap another estimator share."""

from typing import Any

import numpy as np

from workbench.arrays import Indices, Matrix, Vector
from workbench.data.base import Data
from workbench.errors import InputError, RUnavailableError, UnsupportedError
from workbench.models.base import Estimator
from workbench.results.base import NATIVE


def require_estimator(estimator: object) -> None:
    if not isinstance(estimator, Estimator):
        raise InputError(
            "estimator must be a graph estimator, such as wb.GraphicalLasso(0.1) or, on the "
            f"command line, graphical-lasso:penalty=0.1; got {estimator!r}"
        )


def fit_in_r(estimator: Estimator[Any], data: Data, seed: int) -> Any:
    """By the first R backend that can. huge comes last, because its accuracy cannot be set."""
    refusal: Exception = UnsupportedError(f"{type(estimator).__name__} has no R backend")
    for name in sorted(estimator.backends(), key=lambda name: name == "huge"):
        if name != NATIVE:
            try:
                return estimator.fit(data, backend=name, seed=seed)
            except (UnsupportedError, RUnavailableError) as error:
                refusal = refusal if isinstance(refusal, RUnavailableError) else error
    raise refusal


def symmetric(p: int, positions: Indices, values: Vector, diagonal: float = 0.0) -> Matrix:
    """The symmetric matrix with `values` at the flat `positions` above its diagonal."""
    matrix = np.zeros((p, p))
    rows, columns = np.divmod(positions, p)
    matrix[rows, columns] = matrix[columns, rows] = values
    np.fill_diagonal(matrix, diagonal)
    return matrix
