"""The scale of a Wishart-like prior: a matrix, or a number that multiplies the identity."""

import functools
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Matrix, outer
from workbench.data.definite import is_semidefinite
from workbench.data.factors import cholesky_root
from workbench.data.square import MatrixSetting, is_matrix
from workbench.errors import InputError
from workbench.runtime.settings import require_number


def checked_scale(name: str, scale: object, *, singular: bool = False) -> float | MatrixSetting:
    """It must be positive definite, unless it may be `singular`."""
    if not is_matrix(scale):
        return require_number(name, scale, at_least=0 if singular else 1e-200)
    setting = MatrixSetting(scale, name)
    if singular:
        unit = np.sqrt(np.abs(np.diag(setting.values)))
        unit[unit == 0] = 1.0
        if not is_semidefinite(setting.values / outer(unit)):
            raise InputError(f"{name} must be positive semidefinite")
    else:
        cholesky_root(setting.values, name)
    return setting


ScaleLike = float | MatrixSetting | ArrayLike
Scale = Annotated[ScaleLike, checked_scale]
SingularScale = Annotated[ScaleLike, functools.partial(checked_scale, singular=True)]


def scale_over(scale: ScaleLike | None, names: tuple[str, ...]) -> Matrix:
    """A checked scale as a matrix. None stands for the identity."""
    if isinstance(scale, MatrixSetting):
        return scale.over(names)
    return np.eye(len(names)) * (scale if isinstance(scale, float) else 1.0)
