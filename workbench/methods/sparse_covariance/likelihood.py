"""Penalised likelihood on the covariance."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Matrix, diagonal_units, log_det, symmetrized, to_correlation
from workbench.core.estimator import backend
from workbench.core.graph_setting import AnyGraph, edges_over
from workbench.core.result import NATIVE, OWN_SCRIPT, Convergence
from workbench.core.scaling import Scaled
from workbench.core.tuning.tunable import Penalty, Tunable
from workbench.data.base import Data
from workbench.data.square import matrix_over
from workbench.errors import InputError, UnsupportedError
from workbench.kernels.penalties import penalty_slope, profile
from workbench.methods.penalized.rules import LIKELIHOOD_RULES, Automatic
from workbench.methods.penalized.shaped import checked_concavity, concavity_in_use
from workbench.methods.sparse_covariance.likelihood_solver import penalized_likelihood
from workbench.methods.sparse_covariance.result import SparseCovarianceFit
from workbench.methods.sparse_covariance.thresholding import CovarianceShape
from workbench.r.calls import RScript
from workbench.r.packages.ggm.adapter import fit_graph
from workbench.runtime.settings import (
    Count,
    NonNegative,
    Positive,
    Tolerance,
)

_SCRIPT = RScript("backends/penalized_covariance")
# The gradient's rounding error grows with the inverse square of S's smallest eigenvalue.
_SMALLEST_EIGENVALUE = 1e-5
_MOST_DOUBLINGS = 40


@dataclass(frozen=True, repr=False)
class PenalizedCovariance(Tunable[SparseCovarianceFit], Scaled):
    """Sparse, positive definite covariance by penalised likelihood: lasso, hard, SCAD or MCP.

    The estimate is a stationary point of ``log det X + tr(X^-1 S) + multiplier * sum P(|X_ij|)``
    over i != j (Lam and Fan 2009; Bien and Tibshirani 2011); the problem is not convex.

    Parameters
    ----------
    penalty : float or rule
        The size of the penalty P, or a rule that chooses it. The default rule is BIC, or EBIC if
        rows are few.
    shape : {"lasso", "hard", "scad", "mcp"}
        The form of P.
    concavity : float, optional
        SCAD's a, above 2 and by default 3.7, or MCP's gamma, above 1 and by default 3.
    multiplier : float
        The factor on the sum of the penalties. A sum over i < j is 0.5.
    ridge : float
        A number that is added to the diagonal of S. A singular S needs it.
    zeros : graph, optional
        The covariances to hold at zero: pairs of names or positions, or a boolean matrix.
    tol : float
        The largest violation of stationarity, on the correlation scale.
    max_iter : int
        The most reweighting steps, and the most sweeps within each.
    """

    rules = LIKELIHOOD_RULES

    penalty: Penalty = Automatic(grid_size=30)
    _: KW_ONLY
    shape: CovarianceShape = "lasso"
    concavity: float | None = None
    multiplier: Positive = 1.0
    ridge: NonNegative = 0.0
    zeros: AnyGraph | None = None
    tol: Tolerance = 1e-6
    max_iter: Count = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(concavity=checked_concavity(self.shape, self.concavity))

    def adopt(self, result: object, data: Data) -> SparseCovarianceFit:
        return SparseCovarianceFit(
            data=data,
            estimate=matrix_over(result, data.names, "the estimate"),
            penalty=self.penalty_on(data),
        )

    def ridged_matrix(self, data: Data) -> Matrix:
        """The S of the objective."""
        return self.working_matrix(data) + self.ridge * np.eye(data.p)

    def largest_penalty(self, data: Data) -> float:
        """Where the diagonal becomes stationary, doubled while a denser point is still better."""
        cov = self.ridged_matrix(data)
        pull = np.abs(np.triu(to_correlation(cov) / diagonal_units(cov), 1)).max()
        penalty = float(pull) / (self.multiplier * profile(self.shape, 1.0, self._concavity).height)
        for _ in range(_MOST_DOUBLINGS):
            if not self.at(penalty * (1 + 1e-9)).fit(data).edge_count:
                break
            penalty *= 2
        return penalty

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        """No fit beats the unpenalised one."""
        if not data.is_invertible:
            return -np.inf
        return data.require_n("EBIC") * (data.p + log_det(data.correlation))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> SparseCovarianceFit:
        cov, units = self._problem(data)
        forced = edges_over(self.zeros, data.names)
        factors = self.multiplier * units * (1 - np.eye(data.p))

        def slopes(estimate: Matrix) -> Matrix:
            slope = penalty_slope(
                estimate * units, self.shape, self.penalty_on(data), self._concavity
            )
            return np.where(forced, np.inf, factors * slope)

        solution = penalized_likelihood(cov, slopes, self.tol, self.max_iter)
        convergence = Convergence(solution.sweeps, solution.residual)
        return self._as_fit(data, solution.covariance * units, convergence)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> SparseCovarianceFit:
        cov, units = self._problem(data)
        penalty: dict[str, object] = {
            "shape": self.shape,
            "size": self.penalty_on(data),
            "concavity": self._concavity,
            "multiplier": self.multiplier,
            "units": units,
            "forced": edges_over(self.zeros, data.names),
        }
        answer = _SCRIPT.call("fit", s=cov, penalty=penalty, tol=self.tol, max_iter=self.max_iter)
        return self._as_fit(data, symmetrized(answer) * units)

    @backend("ggm")
    def _ggm(self, data: Data, seed: int) -> SparseCovarianceFit:
        if self.penalty_on(data) or data.p == 1:
            raise UnsupportedError(
                "ggm fits a known covariance graph on two or more variables, with a penalty of "
                "zero; backend 'script' takes any problem"
            )
        cov, units = self._problem(data)
        estimate = fit_graph(cov, edges_over(self.zeros, data.names), self.tol)
        return self._as_fit(data, estimate * units)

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
        return correlation, diagonal_units(cov)

    def _as_fit(
        self, data: Data, working: Matrix, convergence: Convergence | None = None
    ) -> SparseCovarianceFit:
        estimate = working * self.working_units(data)
        return SparseCovarianceFit(
            data=data,
            estimate=estimate,
            penalty=self.penalty_on(data),
            convergence=convergence or Convergence(),
        )
