"""What a set of Markov chains leaves behind: means, their errors, traces and diagnostics."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from workbench.arrays import Array, Indices, diagonal_units, locked
from workbench.core.result import Result
from workbench.core.summary import Summary
from workbench.runtime.clock import work_clock

# The limits of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
LARGEST_RHAT = 1.01
SMALLEST_ESS = 400

_FEWEST_DIAGNOSED = 8


def batches_per_chain(chains: int) -> int:
    """At least 32 in all; a multiple of 8, so that a quarter can go and the rest pair up."""
    return 8 * math.ceil(4 / chains)


def batch_sizes(draws: int, chains: int) -> Indices:
    count = min(batches_per_chain(chains), draws)
    return np.diff(np.arange(count + 1) * draws // count)


def entry_sizes(name: str, mean: Array) -> Array:
    """What an error is measured against: 1 for a probability, else the correlation scale."""
    if name.endswith("probability"):
        return np.ones_like(mean)
    if mean.ndim == 2 and mean.shape[0] == mean.shape[1] and (np.diag(mean) > 0).all():
        return diagonal_units(mean)
    return np.full_like(mean, np.abs(mean).max(initial=0.0) or 1.0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run(Result):
    """Posterior `means`, and for every entry a Monte Carlo standard error from batch means.

    The `errors` are themselves estimates, with `freedom` degrees of freedom. `traces` holds a few
    numbers that describe the state, as (chain, draw), at every `stride`-th draw. `kept` holds whole
    states, as (chain, draw, ...), if they were asked for. `draws` and `burn_in` count sweeps of one
    chain. An answer that was computed without chains has only `means`, and perhaps `errors`.
    """

    means: Mapping[str, Array]
    errors: Mapping[str, Array] = field(default_factory=dict)
    freedom: float = math.inf
    traces: Mapping[str, Array] = field(default_factory=dict)
    kept: Mapping[str, Array] = field(default_factory=dict)
    chains: int = 0
    draws: int = 0
    burn_in: int = 0
    stride: int = 1

    def __post_init__(self) -> None:
        exact = {n: np.zeros(np.shape(m)) for n, m in self.means.items() if n not in self.errors}
        object.__setattr__(self, "errors", {**self.errors, **exact})
        for name in ("means", "errors", "traces", "kept"):
            arrays = {key: locked(np.asarray(value)) for key, value in getattr(self, name).items()}
            object.__setattr__(self, name, arrays)

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state)
        self.__post_init__()

    @classmethod
    def of_batches(cls, sums: Mapping[str, Array], sizes: Indices) -> Self:
        """From sums as (chain, batch, ...) over consecutive batches of `sizes` draws."""
        chains, draws = len(next(iter(sums.values()))), int(sizes.sum())
        freedom = chains * len(sizes) - 1
        means, errors = {}, {}
        for name, batches in sums.items():
            means[name] = batches.sum(axis=(0, 1)) / (chains * draws)
            weights = sizes.reshape(-1, *[1] * (batches.ndim - 2))
            spread = sum(((one - weights * means[name]) ** 2 / weights).sum(0) for one in batches)
            errors[name] = np.sqrt(spread / (freedom * chains * draws or math.nan))
        return cls(means=means, errors=errors, freedom=freedom, chains=chains, draws=draws)

    @classmethod
    def of_draws(
        cls, draws: Mapping[str, Array], traces: Mapping[str, Array], burn_in: int
    ) -> Self:
        """From every draw, as (chain, draw, ...): for samplers that run in R."""
        chains, length = next(iter(draws.values())).shape[:2]
        sizes = batch_sizes(length, chains)
        starts = np.cumsum(sizes) - sizes
        sums = {name: np.add.reduceat(values, starts, axis=1) for name, values in draws.items()}
        run = cls.of_batches(sums, sizes)
        return dataclasses.replace(run, traces=traces, kept=draws, burn_in=burn_in)

    def in_units(self, factors: Mapping[str, Array | float]) -> Self:
        """With the named quantities multiplied by positive `factors`."""

        def scaled(arrays: Mapping[str, Array]) -> dict[str, Array]:
            return {
                **arrays,
                **{name: arrays[name] * factors[name] for name in arrays.keys() & factors},
            }

        return dataclasses.replace(
            self, means=scaled(self.means), errors=scaled(self.errors), kept=scaled(self.kept)
        )

    @cached_property
    def largest_error(self) -> float:
        """The largest Monte Carlo error, in probability or on the correlation scale."""
        shares = (self.errors[name] / entry_sizes(name, mean) for name, mean in self.means.items())
        return float(np.max([np.max(share, initial=0.0) for share in shares]))

    def diagnostics(self) -> pd.DataFrame:
        """ArviZ's rank-normalised split R-hat, bulk effective sample size and error of the mean."""
        columns = ["mean", "mcse", "ess", "rhat"]
        return pd.DataFrame(self._diagnosed, index=list(self.traces), columns=columns, copy=True)

    @property
    def rhat(self) -> float:
        """The largest R-hat of any trace."""
        return float(self._diagnosed[:, 3].max(initial=1.0))

    @property
    def ess(self) -> float:
        """The smallest effective sample size of any trace."""
        return float(self._diagnosed[:, 2].min(initial=math.inf))

    def is_settled(self, tol: float) -> bool:
        """Whether there are no `doubts`. The errors are at hand, so ArviZ is asked last."""
        return self.largest_error <= tol and not self.doubts(tol)

    def doubts(self, tol: float) -> list[str]:
        """Why the means cannot be trusted to a standard error of `tol`; empty if they can."""
        if np.isnan(self.rhat):
            return ["there are too few usable draws to judge it"]
        found = []
        if self.rhat > LARGEST_RHAT:
            found.append(f"R-hat is {self.rhat:.3f}, above {LARGEST_RHAT}")
        if not self.ess >= SMALLEST_ESS:
            found.append(f"the effective sample size is {self.ess:.0f}, below {SMALLEST_ESS}")
        if not self.largest_error <= tol:
            found.append(f"the Monte Carlo error reaches {self.largest_error:.2g}, above {tol:g}")
        return found

    def summary(self) -> Summary:
        if not self.chains:
            return Summary("computed without chains")
        title = f"{self.chains} x {self.draws:,} draws, after {self.burn_in:,} of burn-in"
        return Summary(title, tables={"Diagnostics": self.diagnostics()})

    @cached_property
    def _diagnosed(self) -> Array:
        return np.array([_diagnose(trace) for trace in self.traces.values()]).reshape(-1, 4)


def _diagnose(trace: Array) -> tuple[float, float, float, float]:
    # Loading ArviZ takes longer than most runs, and is no part of one.
    work_clock.pause()
    try:
        from arviz_stats.base import array_stats
    finally:
        work_clock.resume()
    if trace.shape[1] < _FEWEST_DIAGNOSED or not np.isfinite(trace).all():
        return trace.mean(), math.nan, math.nan, math.nan
    # A count that the posterior fixes, such as the edges of one variable, says nothing of mixing.
    if np.ptp(trace) == 0:
        return trace.mean(), 0.0, math.inf, 1.0
    # ArviZ wants two chains for R-hat: the halves of a single one stand in.
    several = trace if len(trace) > 1 else trace[0, trace.shape[1] % 2 :].reshape(2, -1)
    with np.errstate(all="ignore"):
        rhat = float(array_stats.rhat(several))
    return trace.mean(), float(array_stats.mcse(trace)), float(array_stats.ess(trace)), rhat
