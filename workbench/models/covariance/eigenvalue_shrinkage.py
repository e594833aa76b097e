"""Stein's estimator and analytical nonlinear shrinkage: new eigenvalues on the sample's axes."""

from dataclasses import dataclass, replace

from workbench.arrays import Matrix, Vector
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.models.base import backend
from workbench.models.covariance.scaling import ScaledCovarianceEstimator, adopted
from workbench.native.covariance import eigenvalue_shrinkage as native
from workbench.r import shrinkage as r_shrinkage
from workbench.results.base import NATIVE, OWN_SCRIPT
from workbench.results.shrinkage import ShrinkageFit

_ALWAYS_WORKS = "wb.LedoitWolf() and wb.OAS() work on any data"
# With fewer, the kernel around an eigenvalue reaches below zero.
_NEAR_SQUARE = (
    "The method's theory leaves out p near n, where its smallest eigenvalues can be far too small; "
    "wb.LedoitWolf() has no such gap."
)
_FEWEST_DEGREES = 12


@dataclass(frozen=True, repr=False, kw_only=True)
class _EigenvalueShrinkage(ScaledCovarianceEstimator[ShrinkageFit]):
    standardize: bool = False

    def adopt(self, result: object, data: Data) -> ShrinkageFit:
        return ShrinkageFit(data=data, covariance=adopted(result, data))

    def _unbiased(self, data: Data, dof: int) -> Matrix:
        return self.stated_matrix(data) * (data.require_n("shrinkage") / dof)

    def _spectrum(self, data: Data, dof: int) -> tuple[Vector, Matrix]:
        scale = data.scale / self.stated_scale(data)
        values, vectors = native.positive_spectrum(data.correlation, scale)
        return values * (data.require_n("shrinkage") / dof), vectors

    def _as_fit(self, data: Data, stated: Matrix) -> ShrinkageFit:
        return ShrinkageFit(data=data, covariance=self.in_input_units(stated, data))


@dataclass(frozen=True, repr=False, kw_only=True)
class Stein(_EigenvalueShrinkage):
    """Stein's (1975) eigenvalue shrinkage, isotonised; needs more rows than variables.

    With N degrees of freedom (n - 1, or n for a known mean) and l the eigenvalues of n S / N, each
    becomes N l_i / (N - p + 1 + 2 l_i sum_j 1 / (l_i - l_j)). Neighbours are pooled until all are
    positive and in order. `standardize` applies it to the correlation matrix.
    """

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ShrinkageFit:
        dof = self._degrees(data)
        values, vectors = self._spectrum(data, dof)
        shrunk = native.stein_eigenvalues(values, dof)
        return self._as_fit(data, native.with_eigenvalues(vectors, shrunk))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ShrinkageFit:
        dof = self._degrees(data)
        return self._as_fit(data, r_shrinkage.stein(self._unbiased(data, dof), dof))

    def _degrees(self, data: Data) -> int:
        dof = data.degrees_of_freedom("Stein's estimator")
        data.require_full_rank("Stein's estimator", _ALWAYS_WORKS)
        return dof


@dataclass(frozen=True, repr=False, kw_only=True)
class NonlinearShrinkage(_EigenvalueShrinkage):
    """Analytical nonlinear shrinkage of the eigenvalues (Ledoit and Wolf 2020), also for p > n.

    Each eigenvalue of n S / N, with N = n - 1 (n for a known mean), moves by a kernel estimate of
    their density and its Hilbert transform: Epanechnikov, with bandwidth l_j N^(-1/3). It needs
    N >= 12 and a covariance of rank min(p, N). `standardize` applies it to the correlation matrix.
    """

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ShrinkageFit:
        dof = self._degrees(data)
        values, vectors = self._spectrum(data, dof)
        self._require_rank(len(values), data, dof)
        shrunk, null_value = native.nonlinear_eigenvalues(values, dof, data.p)
        fit = self._as_fit(data, native.with_eigenvalues(vectors, shrunk, null_value))
        return replace(fit, notes=(*fit.notes, _NEAR_SQUARE)) if 0.9 < data.p / dof < 1.1 else fit

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ShrinkageFit:
        dof = self._degrees(data)
        self._require_rank(len(self._spectrum(data, dof)[0]), data, dof)
        return self._as_fit(data, r_shrinkage.nonlinear(self._unbiased(data, dof), dof))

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
