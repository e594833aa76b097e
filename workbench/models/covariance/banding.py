"""Banding and tapering, for variables in a natural order."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from workbench.arrays import Array, Indices, Matrix, Vector
from workbench.errors import InputError
from workbench.models.covariance.entrywise import EntrywiseEstimator
from workbench.models.covariance.splits import RandomSplits, SplitRule
from workbench.models.tuning.rules import CrossValidation
from workbench.native.covariance import entrywise as native
from workbench.native.covariance.least_squares import column_sum_losses
from workbench.results.sparse_covariance import BandwidthTuning
from workbench.runtime.settings import require_count

_BY_SPLITS = RandomSplits()
# Every bandwidth is tried up to twice this; beyond, each step adds one part in this many.
_RESOLUTION = 15
_WIDEST = 10**9


@dataclass(frozen=True, repr=False)
class _ByLag(EntrywiseEstimator):
    setting_name: ClassVar[str] = "bandwidth"
    narrowest: ClassVar[int]

    bandwidth: int | RandomSplits | CrossValidation = _BY_SPLITS

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.bandwidth, SplitRule):
            self.normalize(bandwidth=self._checked(self.bandwidth))
        elif self.bandwidth.grid is not None:
            for width in np.asarray(self.bandwidth.grid).tolist():
                self._checked(int(width) if width.is_integer() else width)

    def _checked(self, bandwidth: object) -> int:
        if (width := require_count("bandwidth", bandwidth, at_least=self.narrowest)) > _WIDEST:
            raise InputError(f"bandwidth must be at most {_WIDEST:,}, got {width}")
        return width

    @abstractmethod
    def _weights(self, lag: Indices, bandwidth: int) -> Array: ...

    @abstractmethod
    def _widest(self, p: int) -> int:
        """The least bandwidth that leaves S as it is."""

    def _candidates(self, rule: SplitRule, cov: Matrix) -> Array:
        if rule.grid is not None:
            return np.unique(rule.grid).astype(np.int64)
        widths, widest = [self.narrowest], self._widest(len(cov))
        while widths[-1] < widest:
            widths.append(min(widths[-1] + max(widths[-1] // _RESOLUTION, 1), widest))
        return np.array(widths)

    def _losses(self, candidates: Array, training: Matrix, test: Matrix, share: float) -> Vector:
        lag = np.arange(len(test))
        weights = np.array([self._weights(lag, width) for width in candidates])
        return column_sum_losses(training, test, weights)

    def _training_share(self, n: int) -> float:
        return 1 / 3

    def _tuning(self, candidates: Vector, losses: Vector, chosen: int) -> BandwidthTuning:
        return BandwidthTuning(
            criterion="largest column sum of errors",
            penalties=candidates,
            values=losses,
            chosen=chosen,
        )


@dataclass(frozen=True, repr=False)
class Banding(_ByLag):
    """Keeps the covariances with |i - j| <= bandwidth (Bickel and Levina 2008).

    It suits variables in a natural order. By default random splits choose the bandwidth. The result
    may be indefinite; `floor` lifts its smallest eigenvalue to that number by adding to the
    diagonal. With `standardize`, tuning and `floor` are on the correlation scale.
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

    The weight is 2 - 2 |i - j| / bandwidth, clipped to [0, 1]. By default random splits choose the
    bandwidth. The result may be indefinite; `floor` lifts its smallest eigenvalue to that number by
    adding to the diagonal. With `standardize`, tuning and `floor` are on the correlation scale.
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
