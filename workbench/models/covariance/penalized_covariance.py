"""Penalised likelihood on the covariance."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Mask, Matrix, Vector, to_correlation
from workbench.data.base import Data
from workbench.data.square import GraphSetting
from workbench.errors import InputError, UnsupportedError
from workbench.models.base import backend
from workbench.models.covariance.scaling import ScaledCovarianceEstimator, adopted
from workbench.models.covariance.thresholding import COVARIANCE_SHAPES
from workbench.models.shapes import checked_concavity, concavity_in_use
from workbench.models.tuning.penalized import PenalizedEstimator
from workbench.models.tuning.rules import Automatic, Rule, checked_penalty
from workbench.native.covariance.penalized_likelihood import penalized_likelihood
from workbench.native.penalties import Shape, penalty_slope, profile
from workbench.r import penalized_covariance as r_penalized
from workbench.results.base import NATIVE, OWN_SCRIPT, Convergence
from workbench.results.sparse_covariance import SparseCovarianceFit
from workbench.runtime.settings import require_count, require_number

_DEFAULT_RULE = Automatic(grid_size=30)
# The gradient's rounding error grows with the inverse square of S's smallest eigenvalue.
_SMALLEST_EIGENVALUE = 1e-5
_MOST_DOUBLINGS = 40


@dataclass(frozen=True, repr=False)
class PenalizedCovariance(
    PenalizedEstimator[SparseCovarianceFit], ScaledCovarianceEstimator[SparseCovarianceFit]
):
    """Sparse, positive definite covariance by penalised likelihood: lasso, hard, SCAD or MCP.

    A stationary point of log det X + tr(X^-1 S) + multiplier * sum P(|X_ij|) over i != j (Lam and
    Fan 2009; Bien and Tibshirani 2011); the problem is not convex. S is the correlation matrix if
    `standardize` is set, plus `ridge` on its diagonal, which a singular S needs. `zeros` holds
    entries at zero. `tol` bounds the violation of stationarity on the correlation scale.
    """

    penalty: float | Rule = _DEFAULT_RULE
    _: KW_ONLY
    shape: Shape = "lasso"
    concavity: float | None = None
    multiplier: float = 1.0
    ridge: float = 0.0
    zeros: GraphSetting | ArrayLike | None = None
    tol: float = 1e-6
    max_iter: int = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(
            penalty=checked_penalty(self.penalty),
            concavity=checked_concavity(self.shape, self.concavity, COVARIANCE_SHAPES),
            multiplier=require_number("multiplier", self.multiplier, above=0),
            ridge=require_number("ridge", self.ridge, at_least=0),
            zeros=None if self.zeros is None else GraphSetting(self.zeros, "zeros"),
            tol=require_number("tol", self.tol, at_least=1e-14, at_most=0.1),
            max_iter=require_count("max_iter", self.max_iter),
        )

    def adopt(self, result: object, data: Data) -> SparseCovarianceFit:
        if self.tuning_rule is not None:
            raise InputError("a bare matrix can only be judged at a numeric penalty")
        return SparseCovarianceFit(data=data, estimate=adopted(result, data), penalty=self._number)

    def ridged_matrix(self, data: Data) -> Matrix:
        """The S of the objective."""
        return self.stated_matrix(data) + self.ridge * np.eye(data.p)

    def forced_zeros(self, data: Data) -> Mask:
        if isinstance(self.zeros, GraphSetting):
            return self.zeros.over(data.names)
        return np.zeros((data.p, data.p), dtype=bool)

    def largest_penalty(self, data: Data) -> float:
        """Where the diagonal becomes stationary, doubled while a denser point is still better."""
        cov = self.ridged_matrix(data)
        pull = np.abs(np.triu(to_correlation(cov) / _units(np.diag(cov)), 1)).max()
        penalty = float(pull) / (self.multiplier * profile(self.shape, 1.0, self._concavity).height)
        for _ in range(_MOST_DOUBLINGS):
            if not self.at(penalty * (1 + 1e-9)).fit(data).edge_count:
                break
            penalty *= 2
        return penalty

    def parameter_count(self, fit: SparseCovarianceFit) -> int:
        return fit.edge_count

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> SparseCovarianceFit:
        cov, units = self._problem(data)
        forced = self.forced_zeros(data)
        factors = self.multiplier * units * (1 - np.eye(data.p))

        def slopes(estimate: Matrix) -> Matrix:
            slope = penalty_slope(estimate * units, self.shape, self._number, self._concavity)
            return np.where(forced, np.inf, factors * slope)

        solution = penalized_likelihood(cov, slopes, self.tol, self.max_iter)
        convergence = Convergence(solution.sweeps, solution.residual)
        return self._as_fit(data, solution.covariance * units, convergence)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> SparseCovarianceFit:
        cov, units = self._problem(data)
        penalty: dict[str, object] = {
            "shape": self.shape,
            "size": self._number,
            "concavity": self._concavity,
            "multiplier": self.multiplier,
            "units": units,
            "forced": self.forced_zeros(data),
        }
        return self._as_fit(data, r_penalized.fit(cov, penalty, self.tol, self.max_iter) * units)

    @backend("ggm")
    def _ggm(self, data: Data, seed: int) -> SparseCovarianceFit:
        if self._number or data.p == 1:
            raise UnsupportedError(
                "ggm fits a known covariance graph on two or more variables, with a penalty of "
                "zero; backend 'script' takes any problem"
            )
        cov, units = self._problem(data)
        estimate = r_penalized.fit_graph(cov, self.forced_zeros(data), self.tol)
        return self._as_fit(data, estimate * units)

    @property
    def _number(self) -> float:
        assert isinstance(self.penalty, float)
        return self.penalty

    @property
    def _concavity(self) -> float | None:
        return concavity_in_use(self.shape, self.concavity)

    def _problem(self, data: Data) -> tuple[Matrix, Matrix]:
        """S with a unit diagonal, and the factors that restore it."""
        remedy = "set a ridge such as ridge=0.1, or use wb.Thresholding()"
        if not self.ridge:
            data.require_full_rank("penalised likelihood on the covariance", remedy)
        cov = self.ridged_matrix(data)
        correlation = to_correlation(cov)
        if (smallest := np.linalg.eigvalsh(correlation)[0]) < _SMALLEST_EIGENVALUE:
            raise InputError(
                "penalised likelihood on the covariance needs correlations with no eigenvalue "
                f"below {_SMALLEST_EIGENVALUE:g}, got {smallest:.2g}; {remedy}"
            )
        return correlation, _units(np.diag(cov))

    def _as_fit(
        self, data: Data, stated: Matrix, convergence: Convergence | None = None
    ) -> SparseCovarianceFit:
        estimate = self.in_input_units(stated, data)
        return SparseCovarianceFit(
            data=data, estimate=estimate, penalty=self._number, convergence=convergence
        )


def _units(variances: Vector) -> Matrix:
    return np.outer(np.sqrt(variances), np.sqrt(variances))
