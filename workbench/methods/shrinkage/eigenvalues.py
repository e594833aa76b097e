"""Stein's estimator and analytical nonlinear shrinkage: new eigenvalues on the sample's axes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from workbench.arrays import Vector, symmetrized
from workbench.core.estimator import backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.core.spectrum import positive_spectrum
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.methods.shrinkage import eigenvalue_solver as native
from workbench.methods.shrinkage.base import ShrinkageEstimator
from workbench.methods.shrinkage.result import ShrinkageFit
from workbench.r.calls import RScript

_SCRIPT = RScript("backends/eigenvalue_shrinkage")
_ALWAYS_WORKS = "wb.LedoitWolf() and wb.OAS() work on any data"
# With fewer, the kernel around an eigenvalue reaches below zero.
_FEWEST_DEGREES = 12


@dataclass(frozen=True, repr=False, kw_only=True)
class _EigenvalueShrinkage(ShrinkageEstimator, ABC):
    """An estimator that keeps the eigenvectors of S, and changes its eigenvalues."""

    # The estimate collapses where p is within about this many times N^(2/3) of N.
    square_within: ClassVar[float]

    # The function of this project's R script.
    in_r: ClassVar[str]

    def solve(self, data: Data, backend: str, seed: int) -> ShrinkageFit:
        dof = self._degrees(data)
        if abs(data.p - dof) <= self.square_within * dof ** (2 / 3):
            raise InputError(
                f"with about as many rows as variables (n={data.effective_n} for {data.p}), "
                f"{type(self).__name__} makes the smallest eigenvalues far too small; "
                + _ALWAYS_WORKS
            )
        return super().solve(data, backend, seed)

    @abstractmethod
    def _degrees(self, data: Data) -> int:
        """N, the degrees of freedom, if there are enough."""

    @abstractmethod
    def _shrunk(self, values: Vector, data: Data, dof: int) -> tuple[Vector, float]:
        """The new values of the positive eigenvalues, and that of the others."""

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ShrinkageFit:
        dof, scale = self._degrees(data), data.scale / self.scaling(data).working_scale(data)
        values, vectors = positive_spectrum(data.correlation, scale)
        shrunk = self._shrunk(values * (data.require_n("shrinkage") / dof), data, dof)
        return self.as_fit(data, native.with_eigenvalues(vectors, *shrunk))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ShrinkageFit:
        self._native(data, seed)  # refuses what has no answer
        dof = self._degrees(data)
        unbiased = self.scaling(data).working_matrix(data) * (data.require_n("shrinkage") / dof)
        return self.as_fit(data, symmetrized(_SCRIPT.call(self.in_r, s=unbiased, dof=dof)))


@dataclass(frozen=True, repr=False, kw_only=True)
class Stein(_EigenvalueShrinkage):
    """Stein's (1975) eigenvalue shrinkage, isotonised; needs more rows than variables.

    With N degrees of freedom (n - 1, or n for a known mean) and l the eigenvalues of n S / N, each
    becomes N l_i / (N - p + 1 + 2 l_i sum_j 1 / (l_i - l_j)). Neighbours are pooled until all are
    positive and in order.
    """

    square_within = 1.0
    in_r = "stein"

    def _shrunk(self, values: Vector, data: Data, dof: int) -> tuple[Vector, float]:
        return native.stein_eigenvalues(values, dof), 0.0

    def _degrees(self, data: Data) -> int:
        dof = data.degrees_of_freedom("Stein's estimator")
        data.require_full_rank("Stein's estimator", _ALWAYS_WORKS)
        return dof


@dataclass(frozen=True, repr=False, kw_only=True)
class NonlinearShrinkage(_EigenvalueShrinkage):
    """Analytical nonlinear shrinkage of the eigenvalues (Ledoit and Wolf 2020), also for p > n.

    Each eigenvalue of n S / N, with N = n - 1 (n for a known mean), moves by a kernel estimate of
    their density and its Hilbert transform: Epanechnikov, with bandwidth l_j N^(-1/3). It needs N
    >= 12 and a covariance of rank min(p, N).
    """

    square_within = 0.6
    in_r = "nonlinear"

    def _degrees(self, data: Data) -> int:
        dof = data.degrees_of_freedom("nonlinear shrinkage")
        if dof < _FEWEST_DEGREES:
            needed = _FEWEST_DEGREES + (not data.mean_known)
            raise InputError(
                f"nonlinear shrinkage needs n >= {needed}, got n={data.n}; {_ALWAYS_WORKS}"
            )
        return dof

    def _shrunk(self, values: Vector, data: Data, dof: int) -> tuple[Vector, float]:
        if (rank := len(values)) < data.p <= dof:
            data.require_full_rank("nonlinear shrinkage", _ALWAYS_WORKS)
        if rank != min(data.p, dof):
            raise InputError(
                f"nonlinear shrinkage needs the covariance of {data.n} independent rows, of rank "
                f"{min(data.p, dof)}, but this one has rank {rank}; {_ALWAYS_WORKS}"
            )
        return native.nonlinear_eigenvalues(values, dof, data.p)
