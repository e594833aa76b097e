"""Comparing answers that carry Monte Carlo error."""

import dataclasses
import math
from statistics import NormalDist
from typing import ClassVar, TypeVar

import numpy as np
from scipy.special import stdtrit

from workbench.arrays import Array
from workbench.checking.check import Check, Inconclusive, M
from workbench.checking.difference import FALSE_ALARM_RATE, Difference
from workbench.core.sampling.run import Run, entry_sizes
from workbench.core.sampling.sampler import PosteriorFit
from workbench.referee.ruling import Ruling

P = TypeVar("P", bound=PosteriorFit)

# Past these, a run's own error estimates mean nothing.
_UNUSABLE_RHAT, _UNUSABLE_ESS = 1.05, 100
_ROUNDING = 1e-10


class StochasticCheck(Check[M, P]):
    """Compares every posterior mean that both runs have, within their Monte Carlo errors.

    A match counts only if a difference of `detectable`, in probability or on the correlation scale,
    would have shown in every entry. Override `reference` to bring in a referee.
    """

    detectable: ClassVar[float] = 0.1

    def __init__(self, model: M) -> None:
        super().__init__(model)
        self._references: dict[P, Run | None] = {}

    def reference(self, ours: P) -> Run | None:
        """The referee's answer on `ours.data`, as `Run(means=..., errors=...)`, if it has one."""
        return None

    def require_comparable(self, fit: P, ours: P) -> None:
        """Raise `Inconclusive` if nothing can be learnt by comparing `fit`."""
        require_usable(fit)

    def differences(self, ours: P, theirs: P) -> list[Difference]:
        for fit in (ours, theirs):
            self.require_comparable(fit, ours)
        found, blind = monte_carlo_differences(_as_reported(ours), _as_reported(theirs))
        if all(difference.within for difference in found):
            self._require_power(blind)
        elif unmixed := [fit.provenance.backend for fit in (ours, theirs) if not _has_mixed(fit)]:
            raise Inconclusive(
                f"The runs differ, but the {' and '.join(unmixed)} chains have not mixed, so the "
                "difference may be Monte Carlo error. Raise draws."
            )
        return found

    def require_vouched_for(self, ours: P) -> None:
        """Before R is blamed, the referee must have been able to fail `ours`."""
        if (reference := self._reference(ours)) is not None:
            self._require_power(monte_carlo_differences(reference, _as_reported(ours))[1])

    def judge(self, fit: P, ours: P) -> Ruling | None:
        if (reference := self._reference(ours)) is None:
            return None
        self.require_comparable(fit, ours)
        found, _ = monte_carlo_differences(reference, _as_reported(fit))
        if not found:
            return None
        used = max(difference.used for difference in found)
        if used > 1 and not _has_mixed(fit):
            raise Inconclusive(
                f"The {fit.provenance.backend} run misses the exact answer, but its chains have "
                "not mixed, so that may be Monte Carlo error. Raise draws."
            )
        return Ruling("share of Monte Carlo allowance", used, 1.0)

    def _reference(self, ours: P) -> Run | None:
        if ours not in self._references:
            self._references[ours] = self.reference(ours)
        return self._references[ours]

    def _require_power(self, blind: float) -> None:
        if not blind <= self.detectable:
            raise Inconclusive(
                f"The runs are too short to tell: a difference of {blind:.2g} would pass, and a "
                f"check must detect {self.detectable:g}. Raise draws."
            )


def _has_mixed(fit: PosteriorFit) -> bool:
    """By R-hat and the effective sample size. Without those, a run's errors are too small."""
    return not fit.run.doubts(math.inf)


def require_usable(fit: PosteriorFit) -> None:
    run = fit.run
    if not (run.rhat <= _UNUSABLE_RHAT and run.ess >= _UNUSABLE_ESS):
        raise Inconclusive(
            f"The {fit.provenance.backend} run has not mixed (R-hat {run.rhat:.3f}, effective "
            f"sample size {run.ess:.0f}), so its Monte Carlo error is unknown. Raise draws."
        )


def monte_carlo_differences(ours: Run, theirs: Run) -> tuple[list[Difference], float]:
    """Compare the means that both runs have. Also give the largest relative gap that would pass."""
    found, blind = [], [0.0]
    for name, mean in ours.means.items():
        if name not in theirs.means:
            continue
        other, sizes = theirs.means[name], entry_sizes(name, mean)
        if other.shape != mean.shape:
            found.append(Difference.between(name, mean, other, 0.0))
            continue
        variances = [_variance(run, name, (mean + other) / 2) for run in (ours, theirs)]
        total = variances[0] + variances[1] + (_ROUNDING * sizes) ** 2
        # Estimated errors call for Student's law, on Welch's degrees of freedom.
        unsure = (variances[0] / total) ** 2 / ours.freedom
        unsure += (variances[1] / total) ** 2 / theirs.freedom
        tail = FALSE_ALARM_RATE / (2 * max(mean.size, 1))
        allowed = -stdtrit(1 / np.maximum(unsure, 1e-9), tail) * np.sqrt(total)
        found.append(
            Difference.monte_carlo(name, mean, other, allowed / -NormalDist().inv_cdf(tail))
        )
        blind.append(np.max(allowed / sizes, initial=0.0))
    return found, float(np.max(blind))


def _as_reported(fit: PosteriorFit) -> Run:
    """Where a result keeps its own copy of a mean, judge that copy, since the user reads it."""
    fields = {field.name for field in dataclasses.fields(fit)}
    reported = {name: getattr(fit, name) for name in fit.run.means if name in fields}
    return dataclasses.replace(fit.run, means={**fit.run.means, **reported})


def _variance(run: Run, name: str, pooled: Array) -> Array:
    """A chain that never saw a rare event reports no error for it, so errors get a floor."""
    variance: Array = run.errors[name] ** 2
    if not run.chains:
        return variance
    if not name.endswith("probability"):
        unseen: Array = 2 * entry_sizes(name, pooled) / (run.chains * run.draws)
        return np.asarray(variance + unseen**2)
    mean, noise = run.means[name], variance.sum()
    effective = run.chains * run.draws
    if noise > 0:
        effective = min(effective, (mean * (1 - mean)).sum() / noise)
    floored: Array = np.maximum(variance, (pooled * (1 - pooled) + 2 / effective) / effective)
    return floored
