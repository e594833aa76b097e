"""Posteriors that are explored by Markov chains, and their results."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from workbench.arrays import Array, locked
from workbench.core.drawing import Picture, drawn
from workbench.core.estimator import Estimator, Fit
from workbench.core.result import NATIVE
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Plan, Target, run_chains
from workbench.core.summary import Summary
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.runtime.public import published
from workbench.runtime.settings import (
    CountFromTwo,
    CountFromZero,
    count,
    number,
    require_number,
)

UNMIXED_NOTE = "The Markov chains have NOT MIXED, so their estimates cannot be trusted."


@published
class Interval(NamedTuple):
    """The ends of an equal-tailed credible interval for every entry."""

    lower: Array
    upper: Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PosteriorFit(Fit):
    """A `Sampler`'s answer. Diagnostics are computed when first asked for.

    A subclass exposes `run.means[...]` as properties, and lists them in `quantity_names`. One with
    a graph derives from `(PosteriorFit, GraphFit)`, in that order.
    """

    run: Run
    model: "Sampler[Any]" = dataclasses.field(default=None)  # type: ignore[arg-type]

    @property
    def mixed(self) -> bool:
        """Whether R-hat, the effective sample size and every entry's error meet their limits."""
        return self.run.is_settled(self.model.tol)

    def diagnostics(self) -> pd.DataFrame:
        """ArviZ's R-hat, effective sample size and Monte Carlo error for each trace."""
        return self.run.diagnostics()

    def monte_carlo_error(self, quantity: str | None = None) -> Array:
        """The standard error of every entry of a posterior mean, by default the first."""
        return _chosen(self.run.errors, quantity, "Monte Carlo error")

    def draws(self, quantity: str | None = None) -> Array:
        """States as (chain, draw, ...): all of them under `keep_draws`.

        Otherwise the first call repeats the seeded run, and keeps up to 8,000 evenly spaced ones.
        """
        return _chosen(self._with_states.kept, quantity, "draws")

    def interval(self, quantity: str | None = None, *, level: float = 0.95) -> Interval:
        """Entrywise equal-tailed credible intervals, from `draws(quantity)`."""
        tail = (1 - require_number("level", level, above=0, below=1)) / 2
        values = np.asarray(self.draws(quantity), np.float64)
        return Interval(*locked(np.quantile(values, [tail, 1 - tail], axis=(0, 1))))

    def to_arviz(self) -> Any:
        """An ArviZ `DataTree` with the draws as its posterior, or else the traces."""
        from arviz_base import from_dict

        states = self._with_states.kept if self._has_states else {}
        axes = {2: [], 3: ["row"], 4: ["row", "column"]}
        labelled = {n: v for n, v in states.items() if set(v.shape[2:]) <= {self.data.p}}
        groups = {"posterior": dict(states or self.run.traces)}
        if states and self.run.traces:
            groups["traces"] = dict(self.run.traces)
        return from_dict(
            groups,
            coords={"row": list(self.names), "column": list(self.names)},
            dims={name: axes[values.ndim] for name, values in labelled.items()},
        )

    def plot(self, *arguments: Any, **options: Any) -> Picture:
        figure = super().plot(*arguments, **options)
        if not self.mixed:
            figure.suptitle("NOT MIXED", color="firebrick")
        return figure

    def plot_trace(self) -> Picture:
        """Each trace over the draws, and its distribution in each chain."""
        return drawn(self, "trace")

    def plot_edge_probability(self, **options: Any) -> Picture:
        """A heat map of the posterior edge probabilities."""
        return drawn(self, "edge probability", **options)

    @property
    def title(self) -> str:
        """The question, marked if the answer is not to be trusted."""
        return repr(self.model) + ("" if self.mixed else " [NOT MIXED]")

    def tables(self) -> dict[str, pd.DataFrame]:
        if not self.run.chains:
            return super().tables()
        shown = (name for name in self.run.errors if name in self.quantity_names)
        errors = {f"{name}_error": self._labelled(name, self.run.errors[name]) for name in shown}
        return {**super().tables(), **errors, "diagnostics": self.diagnostics()}

    def facts(self) -> dict[str, object]:
        facts, run = super().facts(), self.run
        if run.chains:
            facts |= {"chains": run.chains, "draws": run.draws, "burn in": run.burn_in}
            if run.traces:
                facts |= {"largest rhat": run.rhat, "smallest ess": run.ess}
            facts |= {"largest monte carlo error": run.largest_error, "mixed": self.mixed}
        return facts

    def summary(self) -> Summary:
        summary = super().summary()
        if self.mixed:
            return summary
        warning = f"This run has not mixed: {'; '.join(self.run.doubts(self.model.tol))}."
        if self.run.chains:
            open_ended = self.model.draws is None and self.provenance.backend == NATIVE
            setting = "max_iter" if open_ended else "draws"
            warning += f" It made {self.run.draws:,} draws a chain: set {setting} well above that."
        others = (note for note in summary.notes if note != UNMIXED_NOTE)
        return dataclasses.replace(summary, title=self.title, notes=(warning, *others))

    @property
    def _has_states(self) -> bool:
        return bool(self.run.kept) or self.provenance.backend == NATIVE

    @cached_property
    def _with_states(self) -> Run:
        if self.run.kept:
            return self.run
        if not self._has_states:
            raise InputError(f"backend {self.provenance.backend!r} gives no draws; 'native' does")
        return self.model.repeat_with_states(self.data, self.provenance.seed or 0, self.run)


def _chosen(arrays: Mapping[str, Array], quantity: str | None, what: str) -> Array:
    name = next(iter(arrays), "") if quantity is None else quantity
    if not isinstance(name, str) or name not in arrays:
        raise InputError(f"this result has no {what} for {name!r}; it has {', '.join(arrays)}")
    return arrays[name]


P = TypeVar("P", bound=PosteriorFit, covariant=True)

# A repeated run keeps up to this many states in all, and fewer where they are large.
_MOST_STATES, _FEWEST_STATES, _STATE_ENTRIES = 8000, 400, 2**24


@dataclass(frozen=True, repr=False, kw_only=True)
class Sampler(Estimator[P], ABC):
    """A posterior that is explored by `chains` seeded chains.

    By default the run doubles until R-hat is at most 1.01, the effective sample size at least 400
    and every entry's Monte Carlo error at most `tol`.

    A subclass defines `target`, and has a native backend that wraps `self.sample(data, seed)` in a
    `PosteriorFit`.

    Parameters
    ----------
    draws : int, optional
        The number of draws in each chain. By default the run doubles until R-hat is at most 1.01,
        the effective sample size is at least 400, and the Monte Carlo error is within `tol`.
    burn_in : int, optional
        The number of draws that each chain discards first. By default it is a quarter of the draws.
    chains : int
        The number of independent chains, at most 256.
    tol : float
        The largest Monte Carlo standard error of any entry at which the run counts as mixed, in
        probability or on the correlation scale.
    max_iter : int, optional
        The most draws in a chain when `draws` is not given. By default it is 131,072, or as many as
        take a few minutes.
    keep_draws : bool
        Whether to store every draw. Otherwise the result repeats the seeded run when it is first
        asked for draws.
    """

    accuracy_settings: ClassVar[tuple[str, ...]] = (
        "draws",
        "burn_in",
        "chains",
        "tol",
        "max_iter",
        "keep_draws",
    )

    draws: CountFromTwo | None = None
    burn_in: CountFromZero | None = None
    chains: Annotated[int, count(at_most=256)] = 4
    tol: Annotated[float, number(above=0, at_most=1)] = 0.01
    max_iter: CountFromTwo | None = None
    keep_draws: bool = False

    @property
    def is_random(self) -> bool:
        return True

    @abstractmethod
    def target(self, data: Data) -> Target:
        """The posterior given `data`; raises `InputError` if there is none."""

    @property
    def plan(self) -> Plan:
        keep_every = int(self.keep_draws)
        return Plan(self.chains, self.draws, self.burn_in, self.tol, self.max_iter, keep_every)

    def answered(self, solve: Callable[[], P], backend: str, seed: int | None = None) -> P:
        """A note carries the warning into whatever is built on the fit, such as a cross-check."""
        fit = super().answered(solve, backend, seed)
        # The fits of several groups each carry their own note.
        if not isinstance(fit, PosteriorFit) or fit.mixed:
            return fit
        return fit.replaced(notes=(UNMIXED_NOTE, *fit.notes))

    def sample(self, data: Data, seed: int) -> Run:
        return run_chains(self.target(data), self.plan, seed)

    def repeat_with_states(self, data: Data, seed: int, run: Run) -> Run:
        """`run` over again, keeping a bounded number of evenly spaced states."""
        target = self.target(data)
        entries = sum(math.prod(shape) for shape in target.shapes.values())
        states = min(max(_STATE_ENTRIES // entries, _FEWEST_STATES), _MOST_STATES)
        draws = run.draws or math.ceil(states / self.chains)
        keep_every = math.ceil(self.chains * draws / states)
        plan = Plan(self.chains, draws, run.burn_in if run.draws else None, keep_every=keep_every)
        return run_chains(target, plan, seed)
