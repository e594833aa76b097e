"""The conjugate posteriors of a Gaussian covariance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Matrix, Vector, outer
from workbench.core.estimator import Estimator, backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.data.base import Data
from workbench.data.inputs import require_rows
from workbench.data.observations import Observations
from workbench.errors import InputError
from workbench.methods.wishart.conjugate_solver import log_evidence
from workbench.methods.wishart.laws import InverseWishart
from workbench.methods.wishart.result import ConjugateFit
from workbench.methods.wishart.scales import Scale, scale_over
from workbench.r import classical as r
from workbench.r.classical import sample_covariance
from workbench.runtime.settings import Positive, require_number

_POSTERIOR = "a conjugate posterior"
_FROM_THE_DATA = (
    "The prior takes its {} from these data, so there is no evidence by which to compare models; "
    "state the prior in full to get it."
)


@dataclass(frozen=True, repr=False)
class Jeffreys(Estimator[ConjugateFit]):
    """Posterior of the mean and covariance under Jeffreys's prior.

    The prior is proportional to det(V)^(-(p + 1)/2). The covariance V is then IW(n - 1, n S), with
    mean n S / (n - p - 2), and the mean is N(sample mean, V / n). With a known mean, n takes the
    place of n - 1. The prior is improper, so there is no evidence.
    """

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ConjugateFit:
        law = InverseWishart(self._df(data), _count(data) * data.covariance)
        return ConjugateFit(data=data, law=law, covariance=law.mean, **self._location(data))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ConjugateFit:
        df = self._df(data)
        answer = r.ask("conjugate", "jeffreys", scatter=_r_scatter(data), scatter_df=df)
        return _from_r(data, answer, **self._location(data))

    def _df(self, data: Data) -> int:
        n, advice = _count(data), "wb.NormalWishart() has a proper prior"
        if (df := data.degrees_of_freedom(_POSTERIOR)) <= data.p + 1:
            raise InputError(
                f"the Jeffreys posterior mean needs n >= {data.p + 2 + n - df} for {data.p} "
                f"variables, got n={n}; {advice}"
            )
        data.require_full_rank("the Jeffreys posterior", advice)
        return df

    def _location(self, data: Data) -> dict[str, Any]:
        if isinstance(data, Observations) and not data.mean_known:
            return {"mean": data.mean, "count": float(data.effective_n)}
        return {}


@dataclass(frozen=True, repr=False, kw_only=True)
class _ProperPrior(Estimator[ConjugateFit]):
    """A posterior under the prior IW(df, scale) on the covariance.

    Parameters
    ----------
    df : float, optional
        The degrees of freedom of the inverse Wishart prior. By default they are p + 2, which makes
        `scale` the prior mean of the covariance.
    scale : float or matrix, optional
        The prior's scale, in the input's units; a number c means c I.
    standardize : bool
        Whether the default scale is the diagonal of S, and not the identity. It has no effect if
        `scale` is given.
    """

    df: Positive | None = None
    scale: Scale | None = None
    standardize: bool = True

    def prior(self, data: Data) -> InverseWishart:
        """The covariance's prior for `data`, with the defaults filled in."""
        df = data.p + 2 if self.df is None else self.df
        own = self.scale is None and self.standardize
        return InverseWishart(
            df, np.diag(data.scale**2) if own else scale_over(self.scale, data.names)
        )

    def _borrowed(self) -> list[str]:
        return ["scale"] if self.scale is None and self.standardize else []

    def _if_stated(self, fit: ConjugateFit) -> ConjugateFit:
        """Only a prior that owes nothing to the data has an evidence."""
        return fit.replaced(log_evidence=None) if self._borrowed() else fit

    def _update(self, data: Data, rows: int, scatter: Matrix, **location: Any) -> ConjugateFit:
        prior = self._usable_prior(data, rows)
        law = InverseWishart(prior.df + rows, prior.scale_matrix + scatter)
        evidence = log_evidence(prior.df, prior.root, law.df, law.root)
        evidence += location.pop("log_factor", 0.0)
        borrowed = " and ".join(self._borrowed())
        return ConjugateFit(
            data=data,
            law=law,
            covariance=law.mean,
            log_evidence=None if borrowed else evidence,
            notes=(_FROM_THE_DATA.format(borrowed),) if borrowed else (),
            **location,
        )

    def _usable_prior(self, data: Data, rows: int) -> InverseWishart:
        prior = self.prior(data)
        if prior.df + rows <= data.p + 1:
            raise InputError(f"the posterior mean needs df > {data.p + 1 - rows}, got {prior.df:g}")
        return prior


@dataclass(frozen=True, repr=False, kw_only=True)
class ZeroMeanWishart(_ProperPrior):
    """Posterior of the covariance under an inverse Wishart prior, with no mean to infer.

    The prior IW(df, scale) gives IW(df + n, scale + n S) if the mean is known, as in
    `wb.Observations(table, mean=0)`. Otherwise the data are centred, and count as n - 1 rows.
    """

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ConjugateFit:
        scatter = _count(data) * data.covariance
        return self._update(data, data.degrees_of_freedom(_POSTERIOR), scatter)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ConjugateFit:
        prior = self._usable_prior(data, rows := data.degrees_of_freedom(_POSTERIOR))
        answer = r.ask(
            "conjugate", "zero_mean", scatter=_r_scatter(data), scatter_df=rows,
            prior_df=prior.df, prior_scale=prior.scale_matrix,
        )  # fmt: skip
        return self._if_stated(_from_r(data, answer))


@dataclass(frozen=True, repr=False, kw_only=True)
class NormalWishart(_ProperPrior):
    """Posterior of the mean and covariance under the conjugate normal-Wishart prior.

    The covariance V is IW(df, scale), and the mean is N(prior_mean, V / prior_count).

    Parameters
    ----------
    prior_mean : float or sequence of float, optional
        The centre of the mean's prior: one number, or one for each column. By default it is the
        sample mean.
    prior_count : float
        The number of observations that the mean's prior is worth.
    """

    prior_mean: float | tuple[float, ...] | ArrayLike | None = None
    prior_count: Positive = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior_mean is not None:
            if hasattr(self.prior_mean, "keys"):
                raise InputError("prior_mean goes by position: pass a list in the columns' order")
            entries = np.ravel(np.asarray(self.prior_mean, dtype=object))
            self.normalize(prior_mean=tuple(require_number("prior_mean", x) for x in entries))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ConjugateFit:
        n, (mean, prior_mean) = _count(data), self._means(data)
        share = self.prior_count / (self.prior_count + n)
        shift = prior_mean - mean
        return self._update(
            data,
            n,
            n * (data.covariance + share * outer(shift)),
            mean=mean + share * shift if isinstance(data, Observations) else None,
            count=self.prior_count + n,
            log_factor=float(data.p / 2 * np.log(share)),
        )

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ConjugateFit:
        n, (mean, prior_mean) = _count(data), self._means(data)
        prior = self._usable_prior(data, n)
        answer = r.ask(
            "conjugate", "normal_wishart", scatter=_r_scatter(data), n=n, mean=mean,
            prior_df=prior.df, prior_scale=prior.scale_matrix,
            prior_mean=prior_mean, prior_count=self.prior_count,
        )  # fmt: skip
        centre = answer["mean"] if isinstance(data, Observations) else None
        return self._if_stated(_from_r(data, answer, mean=centre, count=answer["count"].item()))

    def _borrowed(self) -> list[str]:
        return super()._borrowed() + ["mean"] * (self.prior_mean is None)

    def _means(self, data: Data) -> tuple[Vector, Vector]:
        """The sample mean and the prior mean. Without rows both are taken to be zero."""
        if data.mean_known:
            raise InputError("the mean is known, so it takes no prior; use wb.ZeroMeanWishart()")
        if self.prior_mean is None:
            mean = data.mean if isinstance(data, Observations) else np.zeros(data.p)
            return mean, mean
        rows = require_rows(data, "prior_mean", "leave it out, or use wb.ZeroMeanWishart()")
        if (size := np.size(self.prior_mean)) not in (1, data.p):
            raise InputError(f"prior_mean has {size} entries for {data.p} variables")
        return rows.mean, np.full(data.p, self.prior_mean, float)


def _count(data: Data) -> int:
    if isinstance(data, Observations):
        require_rows(data, _POSTERIOR, "use wb.SampleCovariance()")
    return data.require_n(_POSTERIOR)


def _r_scatter(data: Data) -> Matrix:
    return _count(data) * sample_covariance(data)


def _from_r(data: Data, answer: dict[str, Any], **location: Any) -> ConjugateFit:
    return ConjugateFit(
        data=data,
        law=InverseWishart(answer["df"].item(), answer["scale"]),
        covariance=answer["covariance"],
        log_evidence=answer["log_evidence"].item() if "log_evidence" in answer else None,
        **location,
    )
