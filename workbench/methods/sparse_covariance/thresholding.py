"""Thresholding, and penalised least squares, which generalises it."""

import math
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.core.tuning.grid import Grid
from workbench.core.tuning.held_out import RandomSplits
from workbench.core.tuning.tunable import Penalty
from workbench.data.base import Data
from workbench.kernels.entrywise import thresholded
from workbench.kernels.penalties import Profile, profile
from workbench.methods.penalized.shaped import checked_concavity, concavity_in_use
from workbench.methods.sparse_covariance import least_squares_solver as native
from workbench.methods.sparse_covariance.entrywise import EntrywiseEstimator
from workbench.runtime.settings import Positive

CovarianceShape = Literal["lasso", "hard", "scad", "mcp"]


@dataclass(frozen=True, repr=False)
class _BySize(EntrywiseEstimator):
    """An estimator that shrinks each entry of S according to its size.

    Parameters
    ----------
    penalty : float or rule
        The threshold or the size of the penalty, on the scale of S, or a rule that chooses it.
    """

    held_out_criterion = "squared Frobenius error"

    penalty: Penalty = RandomSplits()

    @abstractmethod
    def _profile(self, penalty: float) -> Profile:
        """The penalty under which the estimate is that of least squares."""

    def grids(self, rule: Grid, data: Data, setting: str) -> list[Vector]:
        cov = self.working_matrix(data)
        largest = np.abs(np.triu(cov, 1)).max() / native.largest_zeroed(self._profile(1.0))
        grid = next(rule.grids(float(largest)))
        return [grid if rule.grid is not None else np.append(grid, 0.0)]

    def _losses(self, candidates: Vector, training: Matrix, test: Matrix, share: float) -> Vector:
        # Thresholds scale as 1 / sqrt(n), so the smaller sample gets a larger one.
        profiles = np.array([self._profile(size) for size in candidates[::-1] / math.sqrt(share)])
        return native.frobenius_losses(training, test, profiles)[::-1]


@dataclass(frozen=True, repr=False)
class Thresholding(_BySize):
    """Sets small covariances to zero (Bickel and Levina 2008).

    It keeps the diagonal, and the entries of S that are larger in size than the threshold
    `penalty`.

    Parameters
    ----------
    soft : bool
        Whether the entries that are kept off the diagonal also shrink by the threshold.
    """

    _: KW_ONLY
    soft: bool = False

    def _profile(self, penalty: float) -> Profile:
        return profile("lasso", 2 * penalty) if self.soft else profile("hard", penalty)

    def _estimate(self, cov: Matrix, setting: float) -> Matrix:
        return thresholded(cov, setting, soft=self.soft)

    def _r_method(self) -> dict[str, object]:
        return {"name": "soft" if self.soft else "hard"}


@dataclass(frozen=True, repr=False)
class PenalizedLeastSquares(_BySize):
    """Sparse covariance by penalised least squares: lasso, hard, SCAD or MCP.

    The estimate is the global minimum of ``|S - X|^2 + multiplier * sum P(|X_ij|)`` over i != j.

    Parameters
    ----------
    shape : {"lasso", "hard", "scad", "mcp"}
        The form of the penalty P.
    concavity : float, optional
        SCAD's a, above 2 and by default 3.7, or MCP's gamma, above 1 and by default 3.
    multiplier : float
        The factor on the sum. The lasso shrinks by multiplier * penalty / 2, so 2 gives the
        textbook soft, SCAD and MCP rules, and 0.5 a sum over i < j.
    """

    _: KW_ONLY
    shape: CovarianceShape = "lasso"
    concavity: float | None = None
    multiplier: Positive = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(concavity=checked_concavity(self.shape, self.concavity))

    def _profile(self, penalty: float) -> Profile:
        single = profile(self.shape, penalty, concavity_in_use(self.shape, self.concavity))
        return single._replace(height=self.multiplier * single.height)

    def _estimate(self, cov: Matrix, setting: float) -> Matrix:
        return native.least_squares(cov, self._profile(setting))

    def _r_method(self) -> dict[str, object]:
        return {
            "name": "least squares",
            "shape": self.shape,
            "concavity": concavity_in_use(self.shape, self.concavity),
            "multiplier": self.multiplier,
        }
