"""Comparing analyses of a covariance, whose axes are defined only up to signs and ties."""

from typing import TypeVar

import numpy as np
import scipy

from workbench.arrays import Matrix, Vector, to_correlation, vanishing
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, M, checks_for
from workbench.checking.comparison import undecided
from workbench.checking.crosscheck import crosscheck
from workbench.checking.difference import Difference
from workbench.checking.report import Report
from workbench.checking.rounding import condition, rounding_tolerance, widest_tolerance
from workbench.checking.verdict import Verdict
from workbench.core.covariance_fit import covariance_of
from workbench.core.result import Provenance
from workbench.methods.multivariate.classifier import DiscriminantFit
from workbench.methods.multivariate.components import CCA, PCA
from workbench.methods.multivariate.discriminant import Discriminant
from workbench.methods.multivariate.result import AnalysisFit, CanonicalFit, ComponentsFit
from workbench.methods.sample_covariance.model import SampleCovariance

_TIE = 1e-7
# Below this R's probabilities lose their digits, and then vanish.
_SMALLEST_PROBABILITY = 1e-290


A = TypeVar("A", bound=AnalysisFit)


class AnalysisCheck(Check[M, A]):
    def extended(self, report: Report, ours: A) -> Report:
        return with_estimates(report, ours)


def with_estimates(report: Report, fit: AnalysisFit) -> Report:
    """R's script starts from the native estimate, so that must pass a cross-check of its own."""
    if isinstance(fit.estimates[0].model, SampleCovariance):
        return report
    comparisons, skipped = dict(report.comparisons), dict(report.skipped)
    for index, estimate in enumerate(fit.estimates):
        name = "estimate" + f"_{index + 1}" * (len(fit.estimates) > 1)
        inner = crosscheck(estimate)
        comparisons |= {f"{name}_{key}": found for key, found in inner.comparisons.items()}
        skipped |= {f"{name}_{key}": why for key, why in inner.skipped.items()}
        if not inner.comparisons:
            why = f"No backend could check {estimate.model!r}."
            comparisons[name] = undecided(Verdict.UNCHECKED, why, fit.provenance, Provenance("R"))
    note = "The first comparison takes the native estimate as given; the rest check that estimate."
    return report.replaced(comparisons=comparisons, skipped=skipped, notes=(*report.notes, note))


def alignment(ours: Matrix, theirs: Matrix, gaps: Vector) -> Matrix:
    """The signs, and the rotations among tied axes, that take `theirs` nearest to `ours`.

    `gaps` are the relative distances between the values of neighbouring axes.
    """
    rotation = np.eye(theirs.shape[1])
    if ours.shape == theirs.shape and ours.size and np.isfinite(theirs).all():
        for tied in np.split(np.arange(ours.shape[1]), np.flatnonzero(gaps > _TIE) + 1):
            left, _, right = np.linalg.svd(theirs[:, tied].T @ ours[:, tied])
            rotation[np.ix_(tied, tied)] = left @ right
    return rotation


def _narrowest(gaps: Vector) -> float:
    return float(gaps[gaps > _TIE].min(initial=1.0))


@checks_for(PCA)
class ComponentsCheck(AnalysisCheck[PCA, ComponentsFit]):
    def differences(self, ours: ComponentsFit, theirs: ComponentsFit) -> list[Difference]:
        matrix, kept = (
            self.model.working_matrix(covariance_of(ours.estimates[0])),
            len(ours.variances),
        )
        spectrum = np.linalg.eigvalsh(to_correlation(matrix))
        smallest = spectrum[~vanishing(spectrum)][0]
        spread = ours.variances[0] / ours.variances[-1]
        amplification = np.sqrt(spread) + min(spread, spectrum[-1] / smallest)
        following = np.linalg.eigvalsh(matrix)[::-1][kept : kept + 1]
        values = np.concatenate([ours.variances, following])
        gaps = 1 - values[1:] / values[:-1]
        relative = rounding_tolerance(amplification)
        angle = rounding_tolerance(amplification / _narrowest(gaps))
        rotation = alignment(ours.loadings, theirs.loadings, gaps[: kept - 1])
        found = [
            Difference.between("loadings", ours.loadings, theirs.loadings @ rotation, angle),
            Difference.between(
                "variances", ours.variances, theirs.variances, relative * ours.variances
            ),
            Difference.between(
                "explained", ours.explained, theirs.explained, relative * ours.explained
            ),
            Difference.between("units", ours.units, theirs.units, relative * ours.units),
        ]
        if ours.scores is not None:
            others = np.nan if theirs.scores is None else theirs.scores @ rotation
            size = np.abs(ours.scores).max(axis=0)
            allowed = np.maximum(angle * size, 1e-13 * size.max())
            found.append(Difference.between("scores", ours.scores, others, allowed))
        return found


@checks_for(CCA)
class CanonicalCheck(AnalysisCheck[CCA, CanonicalFit]):
    def differences(self, ours: CanonicalFit, theirs: CanonicalFit) -> list[Difference]:
        columns = np.concatenate([ours.first, ours.second])
        if not np.array_equal(columns, np.concatenate([theirs.first, theirs.second])) or len(
            ours.first
        ) != len(theirs.first):
            return [Difference("blocks", np.inf, np.inf, 0.0, np.inf)]
        joint = covariance_of(ours.estimates[0])[np.ix_(columns, columns)]
        amplification, units = condition(joint), np.sqrt(np.diag(joint))[:, None]
        # A pair with no correlation is arbitrary, save for the variates' covariance.
        defined = ours.correlations > _TIE
        gaps = -np.diff(ours.correlations[defined], append=0.0)
        first, second = (
            (np.vstack([fit.first_coefficients, fit.second_coefficients]) * units)[:, defined]
            for fit in (ours, theirs)
        )
        angle = rounding_tolerance(amplification / _narrowest(gaps))
        relative = rounding_tolerance(amplification)
        return [
            Difference.between("correlations", ours.correlations, theirs.correlations, relative),
            Difference.relative(
                "coefficients", first, second @ alignment(first, second, gaps[:-1]), angle
            ),
            Difference.between(
                "covariance of the variates",
                _variates(ours, joint),
                _variates(theirs, joint),
                relative,
            ),
        ]


def _variates(fit: CanonicalFit, joint: Matrix) -> Matrix:

    weights: Matrix = scipy.linalg.block_diag(fit.first_coefficients, fit.second_coefficients)
    return weights.T @ joint @ weights


@checks_for(Discriminant)
class DiscriminantCheck(AnalysisCheck[Discriminant, DiscriminantFit]):
    def differences(self, ours: DiscriminantFit, theirs: DiscriminantFit) -> list[Difference]:
        if ours.covariances.shape != theirs.covariances.shape or not np.array_equal(
            ours.classes, theirs.classes
        ):
            return [Difference("classes", np.inf, np.inf, 0.0, np.inf)]
        units = np.sqrt(np.diagonal(ours.covariances, axis1=1, axis2=2))
        # Rows far from the origin lose digits when they are centred.
        offset = float((np.abs(ours.means) / units).max())
        amplification = max(map(condition, ours.covariances)) * max(1.0, offset / 100)
        relative = rounding_tolerance(amplification)
        first, second = (
            np.log(np.maximum(fit.posterior, _SMALLEST_PROBABILITY)) for fit in (ours, theirs)
        )
        sizes = np.maximum(np.abs(ours.means), units)
        odds = np.minimum(relative * (ours.data.p - first.min()), widest_tolerance() * (1 - first))
        allowed = relative * units[:, :, None] * units[:, None, :]
        found = [
            Difference.between("log posterior", first, second, odds),
            Difference.between("covariances", ours.covariances, theirs.covariances, allowed),
            Difference.relative("priors", ours.priors, theirs.priors, CLOSED_FORM_TOLERANCE),
            Difference.between("means", ours.means, theirs.means, CLOSED_FORM_TOLERANCE * sizes),
        ]
        if ours.directions is None or ours.separation is None:
            return found
        assert theirs.directions is not None
        assert theirs.separation is not None
        roots = np.sqrt(ours.separation)
        gaps = -np.diff(roots, append=0.0) / roots.max(initial=0.0)
        first, second = ours.directions * units.T, theirs.directions * units.T
        angle = rounding_tolerance(amplification / _narrowest(gaps))
        return [
            *found,
            Difference.relative(
                "directions", first, second @ alignment(first, second, gaps[:-1]), angle
            ),
            Difference.relative("separation", ours.separation, theirs.separation, relative),
        ]
