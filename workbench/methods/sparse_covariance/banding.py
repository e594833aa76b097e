"""Banding and tapering, for variables in a natural order."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from workbench.arrays import Array, Indices, Matrix, Vector
from workbench.core.tuning.grid import Grid
from workbench.core.tuning.held_out import RandomSplits
from workbench.core.tuning.tunable import Rule, checked_bandwidth
from workbench.data.base import Data
from workbench.kernels import entrywise as native
from workbench.methods.sparse_covariance.entrywise import EntrywiseEstimator
from workbench.methods.sparse_covariance.least_squares_solver import column_sum_losses

# Every bandwidth is tried up to twice this; beyond, each step adds one part in this many.
_RESOLUTION = 15


@dataclass(frozen=True, repr=False)
class _ByLag(EntrywiseEstimator):
    """An estimator that weighs each entry of S by its distance from the diagonal.

    Parameters
    ----------
    bandwidth : int or rule
        The distance from the diagonal beyond which entries are zero, or a rule that chooses it.
    """

    tuned_fields = ("bandwidth",)
    held_out_criterion = "largest column sum of errors"
    narrowest: ClassVar[int]

    bandwidth: int | Rule = RandomSplits()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(bandwidth=checked_bandwidth("bandwidth", self.bandwidth, self.narrowest))

    @abstractmethod
    def _weights(self, lag: Indices, bandwidth: int) -> Array: ...

    @abstractmethod
    def _widest(self, p: int) -> int:
        """The least bandwidth that leaves S as it is."""

    def is_densest(self, value: float, data: Data) -> bool:
        return value >= self._widest(data.p)

    def grids(self, rule: Grid, data: Data, setting: str) -> list[Array]:
        widths, widest = [self.narrowest], self._widest(data.p)
        while widths[-1] < widest:
            widths.append(min(widths[-1] + max(widths[-1] // _RESOLUTION, 1), widest))
        return [rule.bandwidths(widths)]

    def _losses(self, candidates: Array, training: Matrix, test: Matrix, share: float) -> Vector:
        lag = np.arange(len(test))
        weights = np.array([self._weights(lag, width) for width in candidates])
        return column_sum_losses(training, test, weights)

    def training_share(self, n: int) -> float:
        return 1 / 3


@dataclass(frozen=True, repr=False)
class Banding(_ByLag):
    """Keeps the covariances within a bandwidth of the diagonal (Bickel and Levina 2008).

    It suits variables in a natural order.
    """

    narrowest: ClassVar[int] = 0

    def _estimate(self, cov: Matrix, setting: int) -> Matrix:
        return native.banded(cov, setting)

    def _weights(self, lag: Indices, bandwidth: int) -> Array:
        return native.band_weights(lag, bandwidth)

    def _widest(self, p: int) -> int:
        return p - 1

    def _r_method(self) -> dict[str, object]:
        return {"name": "band"}


@dataclass(frozen=True, repr=False)
class Tapering(_ByLag):
    """Fades the covariances out with their distance from the diagonal (Cai, Zhang and Zhou 2010).

    The weight is ``2 - 2 |i - j| / bandwidth``, clipped to [0, 1].
    """

    narrowest: ClassVar[int] = 1

    def _estimate(self, cov: Matrix, setting: int) -> Matrix:
        return native.tapered(cov, setting)

    def _weights(self, lag: Indices, bandwidth: int) -> Array:
        return native.taper_weights(lag, bandwidth)

    def _widest(self, p: int) -> int:
        return 2 * (p - 1)

    def _r_method(self) -> dict[str, object]:
        return {"name": "taper"}
