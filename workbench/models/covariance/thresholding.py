"""Thresholding, and penalised least squares, which generalises it."""

import math
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.models.covariance.entrywise import EntrywiseEstimator
from workbench.models.covariance.splits import RandomSplits, SplitRule
from workbench.models.shapes import checked_concavity, concavity_in_use
from workbench.models.tuning.rules import CrossValidation, checked_penalty
from workbench.native.covariance import least_squares as native
from workbench.native.covariance.entrywise import thresholded
from workbench.native.penalties import Profile, Shape, profile
from workbench.results.tuning import Tuning
from workbench.runtime.settings import require_flag, require_number

COVARIANCE_SHAPES: tuple[Shape, ...] = ("lasso", "hard", "scad", "mcp")

_BY_SPLITS = RandomSplits()


@dataclass(frozen=True, repr=False)
class _BySize(EntrywiseEstimator):
    setting_name: ClassVar[str] = "penalty"

    penalty: float | RandomSplits | CrossValidation = _BY_SPLITS

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(penalty=checked_penalty(self.penalty))

    @abstractmethod
    def _profile(self, penalty: float) -> Profile:
        """The penalty under which the estimate is that of least squares."""

    def _candidates(self, rule: SplitRule, cov: Matrix) -> Vector:
        largest = np.abs(np.triu(cov, 1)).max() / native.largest_zeroed(self._profile(1.0))
        grid = next(rule.grids(float(largest)))
        return grid if rule.grid is not None else np.append(grid, 0.0)

    def _losses(self, candidates: Vector, training: Matrix, test: Matrix, share: float) -> Vector:
        # Thresholds scale as 1 / sqrt(n), so the smaller sample gets a larger one.
        profiles = np.array([self._profile(size) for size in candidates[::-1] / math.sqrt(share)])
        return native.frobenius_losses(training, test, profiles)[::-1]

    def _training_share(self, n: int) -> float:
        return 1 - 1 / math.log(n)

    def _tuning(self, candidates: Vector, losses: Vector, chosen: int) -> Tuning:
        return Tuning(
            criterion="squared Frobenius error", penalties=candidates, values=losses, chosen=chosen
        )


@dataclass(frozen=True, repr=False)
class Thresholding(_BySize):
    """Sets small covariances to zero (Bickel and Levina 2008).

    Keeps the diagonal, and the entries of S larger in size than the threshold `penalty`; `soft`
    also shrinks those by it. S is the correlation matrix if `standardize` is set. By default random
    splits choose the threshold. The result may be indefinite; `floor` lifts the smallest eigenvalue
    on S's scale to that number by adding to the diagonal.
    """

    _: KW_ONLY
    soft: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_flag("soft", self.soft)

    def _profile(self, penalty: float) -> Profile:
        return profile("lasso", 2 * penalty) if self.soft else profile("hard", penalty)

    def _estimate(self, cov: Matrix, setting: float) -> Matrix:
        return thresholded(cov, setting, soft=self.soft)

    def _r_method(self) -> dict[str, object]:
        return {"name": "soft" if self.soft else "hard"}


@dataclass(frozen=True, repr=False)
class PenalizedLeastSquares(_BySize):
    """Sparse covariance by penalised least squares: lasso, hard, SCAD or MCP.

    The global minimum of |S - X|^2 + multiplier * sum P(|X_ij|) over i != j. The lasso shrinks by
    multiplier * penalty / 2, so `multiplier=2` gives the textbook soft, SCAD and MCP rules, and 0.5
    a sum over i < j. S is the correlation matrix if `standardize` is set. By default random splits
    choose the penalty. The result may be indefinite; `floor` repairs it, as for thresholding.
    """

    _: KW_ONLY
    shape: Shape = "lasso"
    concavity: float | None = None
    multiplier: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(
            concavity=checked_concavity(self.shape, self.concavity, COVARIANCE_SHAPES),
            multiplier=require_number("multiplier", self.multiplier, above=0),
        )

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
