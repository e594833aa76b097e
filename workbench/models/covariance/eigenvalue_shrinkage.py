"""Stein's estimator and analytical nonlinear shrinkage: new eigenvalues on the sample's axes."""

from dataclasses import dataclass, replace
from typing import ClassVar

from workbench.arrays import Matrix, Vector
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.models.base import backend
from workbench.models.covariance.linear_shrinkage import OAS
from workbench.models.covariance.scaling import (
    ShrinkageEstimator,
)
from workbench.native.covariance import eigenvalue_shrinkage as native
from workbench.r import shrinkage as r_shrinkage
from workbench.results.base import NATIVE, OWN_SCRIPT
from workbench.results.shrinkage import ShrinkageFit
from workbench.runtime.settings import require_flag

_ALWAYS_WORKS = "wb.LedoitWolf() and wb.OAS() work on any data"
# With fewer, the kernel around an eigenvalue reaches below zero.
_FEWEST_DEGREES = 12
_NEAR_SQUARE = (
    "With about as many rows as variables, this estimator makes the smallest eigenvalues far "
    "too small. So this is the linear estimate of wb.OAS(); always_nonlinear=True gives the other."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class _EigenvalueShrinkage(ShrinkageEstimator):
    # The estimate collapses where p is within about this many times N^(2/3) of N.
    square_within: ClassVar[float]

    always_nonlinear: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_flag("always_nonlinear", self.always_nonlinear)

    def _linear(self, data: Data, dof: int, backend: str) -> ShrinkageFit | None:
        if self.always_nonlinear or abs(data.p - dof) > self.square_within * dof ** (2 / 3):
            return None
        fit = OAS(standardize=self.standardize).fit(data, backend=backend)
        return replace(fit, notes=(_NEAR_SQUARE, *fit.notes))

    def _unbiased(self, data: Data, dof: int) -> Matrix:
        return self.scaling(data).stated_matrix(data) * (data.require_n("shrinkage") / dof)

    def _spectrum(self, data: Data, dof: int) -> tuple[Vector, Matrix]:
        scale = data.scale / self.scaling(data).stated_scale(data)
        values, vectors = native.positive_spectrum(data.correlation, scale)
        return values * (data.require_n("shrinkage") / dof), vectors


@dataclass(frozen=True, repr=False, kw_only=True)
class Stein(_EigenvalueShrinkage):
    """Stein's (1975) eigenvalue shrinkage, isotonised; needs more rows than variables.

    With N degrees of freedom (n - 1, or n for a known mean) and l the eigenvalues of n S / N, each
    becomes N l_i / (N - p + 1 + 2 l_i sum_j 1 / (l_i - l_j)). Neighbours are pooled until all are
    positive and in order. `standardize` applies it to the correlation matrix, and by default it is
    on where the units plainly differ. The estimate collapses where N is little more than p, so
    there it gives way to `OAS` unless `always_nonlinear` is set.
    """

    square_within = 1.0

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ShrinkageFit:
        dof = self._degrees(data)
        if linear := self._linear(data, dof, NATIVE):
            return linear
        values, vectors = self._spectrum(data, dof)
        shrunk = native.stein_eigenvalues(values, dof)
        return self.as_fit(data, native.with_eigenvalues(vectors, shrunk))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ShrinkageFit:
        dof = self._degrees(data)
        if linear := self._linear(data, dof, OWN_SCRIPT):
            return linear
        return self.as_fit(data, r_shrinkage.stein(self._unbiased(data, dof), dof))

    def _degrees(self, data: Data) -> int:
        dof = data.degrees_of_freedom("Stein's estimator")
        data.require_full_rank("Stein's estimator", _ALWAYS_WORKS)
        return dof


@dataclass(frozen=True, repr=False, kw_only=True)
class NonlinearShrinkage(_EigenvalueShrinkage):
    """Analytical nonlinear shrinkage of the eigenvalues (Ledoit and Wolf 2020), also for p > n.

    Each eigenvalue of n S / N, with N = n - 1 (n for a known mean), moves by a kernel estimate of
    their density and its Hilbert transform: Epanechnikov, with bandwidth l_j N^(-1/3). It needs
    N >= 12 and a covariance of rank min(p, N). The estimate collapses where p is near N, so there
    it gives way to `OAS` unless `always_nonlinear` is set. `standardize` applies it to the
    correlation matrix, and by default it is on where the units plainly differ.
    """

    square_within = 0.6

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ShrinkageFit:
        dof = self._degrees(data)
        if linear := self._linear(data, dof, NATIVE):
            return linear
        values, vectors = self._spectrum(data, dof)
        self._require_rank(len(values), data, dof)
        shrunk, null_value = native.nonlinear_eigenvalues(values, dof, data.p)
        return self.as_fit(data, native.with_eigenvalues(vectors, shrunk, null_value))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ShrinkageFit:
        dof = self._degrees(data)
        if linear := self._linear(data, dof, OWN_SCRIPT):
            return linear
        self._require_rank(len(self._spectrum(data, dof)[0]), data, dof)
        return self.as_fit(data, r_shrinkage.nonlinear(self._unbiased(data, dof), dof))

    def _degrees(self, data: Data) -> int:
        dof = data.degrees_of_freedom("nonlinear shrinkage")
        if dof < _FEWEST_DEGREES:
            needed = _FEWEST_DEGREES + (not data.mean_known)
            raise InputError(
                f"nonlinear shrinkage needs n >= {needed}, got n={data.n}; {_ALWAYS_WORKS}"
            )
        return dof

    def _require_rank(self, rank: int, data: Data, dof: int) -> None:
        if rank < data.p <= dof:
            data.require_full_rank("nonlinear shrinkage", _ALWAYS_WORKS)
        if rank != min(data.p, dof):
            raise InputError(
                f"nonlinear shrinkage needs the covariance of {data.n} independent rows, of rank "
                f"{min(data.p, dof)}, but this one has rank {rank}; {_ALWAYS_WORKS}"
            )
