"""The steps from a real table to a correlation matrix, as estimators that R can check."""

import dataclasses
from dataclasses import dataclass

from workbench.arrays import Matrix, to_correlation
from workbench.core.estimator import Estimator, backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.ranks import RankKind, ScoreKind, normal_scores, rank_correlation
from workbench.errors import InputError, UnsupportedError
from workbench.methods.correlations import in_r as r
from workbench.methods.correlations.result import CorrelationFit, NormalScoresFit
from workbench.r.packages.huge.adapter import huge_npn
from workbench.r.packages.psych.adapter import psych_polychoric
from workbench.runtime.memory import require_memory


@dataclass(frozen=True, repr=False)
class Correlation(Estimator[CorrelationFit]):
    """The correlation matrix that every other method starts from.

    It follows the input's own options: `transform`, `correlation`, `missing` and `repair`. R starts
    from the raw table and redoes each step, so a cross-check covers all of them.
    """

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CorrelationFit:
        by_em = data if isinstance(data, Observations) and data.uses_em else None
        return CorrelationFit(
            data=data,
            correlation=data.correlation,
            unrepaired=_unrepaired(data),
            mean=None if by_em is None else by_em.mean,
            covariance=None if by_em is None else _unrepaired(data) * data.units,
        )

    @backend("stats")
    def _stats(self, data: Data, seed: int) -> CorrelationFit:
        if not isinstance(data, Observations):
            if data.repair is None:
                raise UnsupportedError("a valid matrix leaves R nothing to compute")
            return _repaired_in_r(data, _unrepaired(data))
        if needs_script(data):
            raise UnsupportedError("`cor` cannot read the table this way; backend 'script' can")
        return _repaired_in_r(data, r.cor(data.raw, data.correlation_kind, latent=True))

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> CorrelationFit:
        if isinstance(data, Observations) and not data.has_gaps:
            if data.correlation_kind == "spearman":
                return _repaired_in_r(data, huge_npn(data.raw, "skeptic"))
            if data.transform is not None:
                scores = huge_npn(data.raw, data.transform)
                return _repaired_in_r(data, r.cor(scores, "pearson", latent=False))
        raise UnsupportedError("huge has only its three transforms, of complete rows")

    @backend("psych")
    def _psych(self, data: Data, seed: int) -> CorrelationFit:
        if not isinstance(data, Observations) or data.correlation_kind != "polychoric":
            raise UnsupportedError("psych answers only for polychoric correlations")
        return _repaired_in_r(data, psych_polychoric(data))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> CorrelationFit:
        if not isinstance(data, Observations) or not needs_script(data):
            raise UnsupportedError("R's own functions cover this: backend 'stats'")
        if data.ordinal.any():
            return _repaired_in_r(data, r.own_polychoric(data))
        rows = data.raw if data.transform is None else r.own_normal_scores(data.raw, data.transform)
        if data.uses_em:
            mean, covariance = r.em(rows, data.known_mean)
            fit = _repaired_in_r(data, to_correlation(covariance))
            return dataclasses.replace(fit, mean=mean, covariance=covariance)
        if data.known_mean is not None:
            return _repaired_in_r(data, r.cosines(rows, data.known_mean))
        return _repaired_in_r(data, r.cor(rows, "pearson", latent=False))


@dataclass(frozen=True, repr=False)
class RankCorrelation(Estimator[CorrelationFit]):
    """Spearman's rho or Kendall's tau-b themselves, with no sine map and no repair.

    With gaps, each pair is ranked over the rows it shares.

    Parameters
    ----------
    kind : {"spearman", "kendall"}
        Which of the two coefficients to compute.
    """

    kind: RankKind = "spearman"

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CorrelationFit:
        rows = _rows_to_rank(data, self)
        require_memory(8 * data.p**2, f"the rank correlations of {data.p:,} variables")
        return CorrelationFit(data=data, correlation=rank_correlation(rows, data.names, self.kind))

    @backend("stats")
    def _stats(self, data: Data, seed: int) -> CorrelationFit:
        rows = _rows_to_rank(data, self)
        return CorrelationFit(data=data, correlation=r.cor(rows, self.kind, latent=False))


@dataclass(frozen=True, repr=False)
class NormalScores(Estimator[NormalScoresFit]):
    """The table after the nonparanormal transform, as in `huge.npn`.

    Each column of scores is divided by its own standard deviation. n counts the column's observed
    cells, and gaps stay gaps.

    Parameters
    ----------
    kind : {"shrinkage", "truncation"}
        "shrinkage" takes the normal quantile of rank / (n + 1). "truncation" takes that of rank /
        n, kept 1 / (4 n^(1/4) sqrt(pi log n)) away from 0 and 1.
    """

    kind: ScoreKind = "shrinkage"

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> NormalScoresFit:
        scores = normal_scores(_rows_to_rank(data, self), self.kind)
        return NormalScoresFit(data=data, scores=scores)

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> NormalScoresFit:
        return NormalScoresFit(data=data, scores=huge_npn(_rows_to_rank(data, self), self.kind))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> NormalScoresFit:
        scores = r.own_normal_scores(_rows_to_rank(data, self), self.kind)
        return NormalScoresFit(data=data, scores=scores)


def _unrepaired(data: Data) -> Matrix:
    return data.correlation if data.repair is None else data.repair.original


def _repaired_in_r(data: Data, correlation: Matrix) -> CorrelationFit:
    valid = r.valid(correlation, 0.0 if data.repair is None else data.repair.floor)
    return CorrelationFit(data=data, correlation=valid, unrepaired=correlation)


def needs_script(data: Observations) -> bool:
    beyond_cor = data.transform is not None or bool(data.ordinal.any())
    return beyond_cor or data.uses_em or data.mean_known


def _rows_to_rank(data: Data, model: RankCorrelation | NormalScores) -> Matrix:
    name = type(model).__name__
    if not isinstance(data, Observations):
        raise InputError(f"{name} needs the observations, not a covariance matrix")
    if data.is_latent or data.transform is not None or data.uses_em or data.mean_known:
        raise InputError(
            f"{name} ranks the table as it stands, and has its own setting `kind`; drop transform, "
            'correlation, mean and missing="em", or use the method Correlation, which follows them'
        )
    return data.raw
