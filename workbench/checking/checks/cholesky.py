"""Comparing covariances in modified Cholesky form."""

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.checking.check import Check, checks_for
from workbench.checking.curves import standard_error_difference
from workbench.checking.difference import Difference
from workbench.checking.penalized import PenalizedCheck
from workbench.checking.rounding import condition, rounding_tolerance, widest_tolerance
from workbench.models.classical.cholesky import BandedCholesky, LassoCholesky
from workbench.models.classical.decompositions import CholeskyDecomposition
from workbench.referee.classical import judge_regressions
from workbench.referee.ruling import Ruling
from workbench.results.cholesky import CholeskyFit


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
    def differences(self, ours: CholeskyFit, theirs: CholeskyFit) -> list[Difference]:
        found = _differences(ours, theirs, rounding_tolerance(condition(ours.covariance)))
        if ours.tuning is not None and theirs.tuning is not None:
            values = ours.tuning.values
            # The loss of a nearly singular band is large, and as sensitive as it is large.
            size = ours.data.p + np.abs(values)
            allowed = rounding_tolerance(condition(ours.covariance)) * size**2 / ours.data.p
            allowed = np.minimum(allowed, widest_tolerance() * size)
            found += [
                Difference.between("grid", ours.tuning.penalties, theirs.tuning.penalties, 0),
                Difference.between("held-out loss", values, theirs.tuning.values, allowed),
                standard_error_difference(ours.tuning, theirs.tuning, allowed),
            ]
        return found


@checks_for(LassoCholesky)
class LassoCholeskyCheck(PenalizedCheck[LassoCholesky, CholeskyFit]):
    def differences(self, ours: CholeskyFit, theirs: CholeskyFit) -> list[Difference]:
        """A residual r moves a row by at most r times the norm of its predictors' inverse.

        That is at most 1 / (their smallest eigenvalue), for either side.
        """
        correlation, reach = ours.data.correlation, 1.0
        for row in (ours.coefficients != 0) | (theirs.coefficients != 0):
            if row.any():
                smallest = np.linalg.eigvalsh(correlation[np.ix_(row, row)])[0]
                reach = max(reach, np.sqrt(row.sum()) / max(smallest, 1e-300))
        tol = self.model.tol
        return _differences(ours, theirs, min(2 * tol * reach, widest_tolerance(tol)))

    def judge(self, fit: CholeskyFit, ours: CholeskyFit) -> Ruling:
        data, model = ours.data, self.model
        coefficients, innovations = _standardized(fit, data.scale)
        return judge_regressions(
            data.correlation, coefficients, innovations, model.weights(data), model.tol
        )
