"""Principal components and canonical correlation."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from workbench.arrays import Indices, Matrix, Vector, square_root, to_correlation
from workbench.core.estimator import Fit, backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.core.spectrum import positive_spectrum
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.selection import Columns, two_blocks
from workbench.errors import InputError
from workbench.methods.multivariate import solver as multivariate
from workbench.methods.multivariate.analysis import CovarianceAnalysis
from workbench.methods.multivariate.result import CanonicalFit, ComponentsFit
from workbench.r import classical as r
from workbench.r.classical import rows_for
from workbench.runtime.settings import Count

_SCRIPT_CAN = "backend 'script' does not"


@dataclass(frozen=True, repr=False)
class PCA(CovarianceAnalysis[ComponentsFit]):
    """Principal components of any covariance estimate.

    They are the eigenvectors of the estimate. The largest loading of each is positive. S divides by
    n, and `prcomp` by n - 1.

    Parameters
    ----------
    components : int, optional
        The number of components to keep. By default all those with a positive variance are kept.
    standardize : bool
        Whether to decompose the estimate's correlation matrix, and not the covariance.
    """

    components: Count | None = None
    _: KW_ONLY
    standardize: bool = False

    def working_matrix(self, covariance: Matrix) -> Matrix:
        return to_correlation(covariance) if self.standardize else covariance

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ComponentsFit:
        estimate, covariance = self._estimate(data, seed)
        scale = np.sqrt(np.diag(covariance)) / self._units(covariance)
        variances, loadings = positive_spectrum(to_correlation(covariance), scale)
        centred = _centred(data)
        scores = None if centred is None else centred / self._units(covariance) @ loadings
        return self._as_fit(estimate, covariance, len(variances), variances, loadings, scores)

    @backend("stats")
    def _stats(self, data: Data, seed: int) -> ComponentsFit:
        self._require_plain("prcomp")
        rows = rows_for("prcomp", data, _SCRIPT_CAN)
        answer = r.ask(
            "multivariate", "components_stats",
            rows=rows.values, mean=rows.known_mean, standardize=self.standardize,
        )  # fmt: skip
        estimate, covariance = self._estimate(data, seed)
        rank = square_root(covariance).shape[1]
        return self._as_fit(estimate, covariance, rank, **answer)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ComponentsFit:
        estimate, covariance = self._estimate(data, seed)
        answer = r.ask(
            "multivariate", "components_script", covariance=self._for_script(estimate),
            centred=_centred(data), standardize=self.standardize,
        )  # fmt: skip
        return self._as_fit(estimate, covariance, len(answer["variances"]), **answer)

    def _units(self, covariance: Matrix) -> Vector:
        return np.sqrt(np.diag(covariance)) if self.standardize else np.ones(len(covariance))

    def _as_fit(
        self,
        estimate: Fit,
        covariance: Matrix,
        rank: int,
        variances: Vector,
        loadings: Matrix,
        scores: Matrix | None,
    ) -> ComponentsFit:
        kept = self.components or rank
        if kept > rank:
            raise InputError(f"components={kept}, but only {rank} have a positive variance")
        tied = variances[1:rank] >= (1 - multivariate.NEGLIGIBLE) * variances[: rank - 1]
        if kept < rank and tied[kept - 1]:
            raise InputError(
                f"components {kept} and {kept + 1} have the same variance, so the first {kept} are "
                "not defined; ask for another number, or for all"
            )
        signs = multivariate.signs(loadings[:, :kept])
        note = "Some variances are equal: any rotation of those components is as good."
        return ComponentsFit(
            data=estimate.data,
            estimates=(estimate,),
            loadings=loadings[:, :kept] * signs,
            variances=variances[:kept],
            explained=variances[:kept] / variances.sum(),
            scores=None if scores is None else scores[:, :kept] * signs,
            units=self._units(covariance),
            notes=estimate.notes * (not self.is_plain) + (note,) * bool(tied[: kept - 1].any()),
        )


@dataclass(frozen=True, repr=False)
class CCA(CovarianceAnalysis[CanonicalFit]):
    """Canonical correlations of two blocks of variables, from any covariance estimate.

    The correlations are the singular values of V11^(-1/2) V12 V22^(-1/2), for the estimated
    covariance V. The variates have variance 1, where `cancor`'s have a sum of squares of 1.

    Parameters
    ----------
    first : sequence of str or int
        The columns of the first block, by name or position.
    second : sequence of str or int, optional
        Those of the second block. By default they are all the rest.
    """

    first: Columns
    second: Columns | None = None

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CanonicalFit:
        estimate, covariance, blocks = self._prepare(data, seed)
        return _canonical_fit(estimate, blocks, *multivariate.canonical_pairs(covariance, *blocks))

    @backend("stats")
    def _stats(self, data: Data, seed: int) -> CanonicalFit:
        self._require_plain("cancor")
        rows = rows_for("cancor", data, _SCRIPT_CAN)
        estimate, _, blocks = self._prepare(data, seed)
        answer = _ask("canonical_stats", blocks, rows=rows.values, mean=rows.known_mean)
        return _canonical_fit(estimate, blocks, **answer)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> CanonicalFit:
        estimate, _, blocks = self._prepare(data, seed)
        answer = _ask("canonical_script", blocks, covariance=self._for_script(estimate))
        return _canonical_fit(estimate, blocks, **answer)

    def _prepare(self, data: Data, seed: int) -> tuple[Fit, Matrix, tuple[Indices, Indices]]:
        blocks = two_blocks(self.first, self.second, data.names)
        what = "the two blocks' covariance"
        return *self._invertible_estimate(data, seed, what, np.concatenate(blocks)), blocks


def _centred(data: Data) -> Matrix | None:
    return data.centred() if isinstance(data, Observations) and data.has_plain_rows else None


def _ask(function: str, blocks: tuple[Indices, Indices], **arguments: object) -> Any:
    return r.ask("multivariate", function, first=blocks[0] + 1, second=blocks[1] + 1, **arguments)


def _canonical_fit(
    estimate: Fit,
    blocks: tuple[Indices, Indices],
    correlations: Vector,
    first: Matrix,
    second: Matrix,
) -> CanonicalFit:
    signs = multivariate.signs(first * estimate.data.scale[blocks[0], None])
    return CanonicalFit(
        data=estimate.data,
        estimates=(estimate,),
        correlations=correlations,
        first_coefficients=first * signs,
        second_coefficients=second * signs,
        first=blocks[0],
        second=blocks[1],
    )
