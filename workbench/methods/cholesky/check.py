"""Comparing covariances in modified Cholesky form."""

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.checking.check import Check, checks_for
from workbench.checking.difference import Difference
from workbench.checking.report import Report
from workbench.checking.rounding import condition, rounding_tolerance, widest_tolerance
from workbench.methods.cholesky.decompositions import CholeskyDecomposition
from workbench.methods.cholesky.model import BandedCholesky, LassoCholesky
from workbench.methods.cholesky.result import CholeskyFit
from workbench.methods.multivariate.check import with_estimates
from workbench.methods.multivariate.result import AnalysisFit
from workbench.referee.classical import cholesky_weights, judge_regressions
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of


def _standardized(fit: CholeskyFit, scale: Vector) -> tuple[Matrix, Vector]:
    return fit.coefficients * scale / scale[:, None], fit.innovations / scale**2


def _differences(ours: CholeskyFit, theirs: CholeskyFit, tol: float) -> list[Difference]:
    scale = ours.data.scale
    coefficients = [_standardized(fit, scale)[0] for fit in (ours, theirs)]
    size = max(1.0, np.abs(coefficients[0]).max())
    return [
        Difference.relative("covariance", ours.covariance, theirs.covariance, tol),
        Difference.relative("precision", ours.precision, theirs.precision, tol),
        Difference.between("coefficients", coefficients[0], coefficients[1], tol * size),
        Difference.between(
            "innovations", ours.innovations, theirs.innovations, tol * ours.innovations
        ),
    ]


@checks_for(BandedCholesky, CholeskyDecomposition)
class LeastSquaresCheck(Check[object, CholeskyFit]):
    def extended(self, report: Report, ours: CholeskyFit) -> Report:
        return with_estimates(report, ours) if isinstance(ours, AnalysisFit) else report

    def differences(self, ours: CholeskyFit, theirs: CholeskyFit) -> list[Difference]:
        return _differences(ours, theirs, rounding_tolerance(condition(ours.covariance)))


@checks_for(LassoCholesky)
class LassoCholeskyCheck(Check[LassoCholesky, CholeskyFit]):
    def differences(self, ours: CholeskyFit, theirs: CholeskyFit) -> list[Difference]:
        """A residual r moves a row by at most r times the norm of its predictors' inverse.

        That is at most 1 / (their smallest eigenvalue), for either side.
        """
        correlation, movement = ours.data.correlation, 1.0
        for row in (ours.coefficients != 0) | (theirs.coefficients != 0):
            if row.any():
                smallest = np.linalg.eigvalsh(correlation[np.ix_(row, row)])[0]
                movement = max(movement, np.sqrt(row.sum()) / max(smallest, 1e-300))
        tol = self.model.tol
        return _differences(ours, theirs, min(2 * tol * movement, widest_tolerance(tol)))

    def judge(self, fit: CholeskyFit, ours: CholeskyFit) -> Ruling:
        data, model = ours.data, self.model
        coefficients, innovations = _standardized(fit, data.scale)
        weights = cholesky_weights(model, model.penalty_on(data), sample_of(data))
        return judge_regressions(data.correlation, coefficients, innovations, weights, model.tol)
