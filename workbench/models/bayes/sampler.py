"""What every specification that is answered by Markov chains shares."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

from workbench.data.base import Data
from workbench.models.base import Estimator
from workbench.native.bayes.runner import Plan, Target, run_chains
from workbench.results.posterior import UNMIXED_NOTE, PosteriorFit
from workbench.results.run import Run
from workbench.runtime.settings import require_count, require_flag, require_number

P = TypeVar("P", bound=PosteriorFit, covariant=True)

_MOST_CHAINS = 256
# A repeated run keeps up to this many states in all, and fewer where they are large.
_MOST_STATES, _FEWEST_STATES, _STATE_ENTRIES = 8000, 400, 2**24


@dataclass(frozen=True, repr=False, kw_only=True)
class Sampler(Estimator[P], ABC):
    """A posterior that is explored by `chains` seeded chains.

    By default the run doubles until R-hat is at most 1.01, the effective sample size at least 400
    and every entry's Monte Carlo error at most `tol` (in probability, or on the correlation scale),
    up to `max_iter` draws a chain: by default 131,072, or as many as take a few minutes. `draws`
    fixes the length of each chain instead. `burn_in` is a quarter of the draws by default.
    `keep_draws` stores every state.

    A subclass defines `target`, calls `super().__post_init__()`, and has a native backend that
    wraps `self.sample(data, seed)` in a `PosteriorFit`.
    """

    accuracy_settings: ClassVar[tuple[str, ...]] = (
        "draws",
        "burn_in",
        "chains",
        "tol",
        "max_iter",
        "keep_draws",
    )

    draws: int | None = None
    burn_in: int | None = None
    chains: int = 4
    tol: float = 0.01
    max_iter: int | None = None
    keep_draws: bool = False

    def __post_init__(self) -> None:
        require_flag("keep_draws", self.keep_draws)
        if self.draws is not None:
            self.normalize(draws=require_count("draws", self.draws, at_least=2))
        if self.max_iter is not None:
            self.normalize(max_iter=require_count("max_iter", self.max_iter, at_least=2))
        if self.burn_in is not None:
            self.normalize(burn_in=require_count("burn_in", self.burn_in, at_least=0))
        self.normalize(
            chains=require_count("chains", self.chains),
            tol=require_number("tol", self.tol, above=0, at_most=1),
        )
        require_number("chains", self.chains, at_most=_MOST_CHAINS)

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
        return fit if fit.mixed else replace(fit, notes=(UNMIXED_NOTE, *fit.notes))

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
