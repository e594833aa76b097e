"""Samplers of a covariance or a precision matrix that have a plain twin in R."""

import dataclasses
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Matrix
from workbench.core.estimator import backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import FIRST_DRAWS, Target, run_chains
from workbench.core.sampling.sampler import P, Sampler
from workbench.data.base import Data
from workbench.errors import InputError, UnsupportedError
from workbench.r.calls import RScript

MATRIX_TRACES = ("log_determinant", "log_squared_norm")

# Left to find its own length, a chain in R stops at this many steps: a minute or two for four.
_MOST_STEPS = 400_000
_OPERATIONS_PER_STEP = 3000


class Moments(NamedTuple):
    """The zero-mean model's data. `units` takes a covariance on their scale to the input's."""

    scatter: Matrix
    n: int
    units: Matrix

    @classmethod
    def of(cls, data: Data, *, standardize: bool, most_variables: int = 500) -> "Moments":
        """Estimating the mean costs one observation. Past `most_variables`, a run takes days."""
        purpose = "this posterior"
        if data.p > most_variables:
            raise InputError(
                f"{purpose} takes at most {most_variables} variables, got {data.p:,}; "
                "wb.LedoitWolf() and wb.GraphicalLasso() take more"
            )
        units = data.units if standardize else np.ones((data.p, data.p))
        return cls(*data.scatter(purpose, standardize=standardize), units)


class Script(NamedTuple):
    """A sampler in R, its arguments, and about how many small solves one of its sweeps takes."""

    sampler: str
    problem: Mapping[str, object]
    steps: float


@dataclass(frozen=True, repr=False, kw_only=True)
class ScriptedSampler(Sampler[P]):
    """Its two backends share the runner's bookkeeping, and none of the sampling."""

    @abstractmethod
    def script(self, data: Data) -> Script: ...

    @abstractmethod
    def as_fit(self, data: Data, run: Run) -> P: ...

    def as_handed(self, data: Data) -> tuple[Mapping[str, object], Mapping[str, Array | float]]:
        """The problem that R's sampler gets, and the factors to the input's units."""
        return self.script(data).problem, self.target(data).units

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> P:
        return self.as_fit(data, self.sample(data, seed))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> P:
        target, script = self.target(data), self.script(data)
        steps = script.steps * max(1, data.p / 30) ** 2
        most = int(_MOST_STEPS / steps)
        if self.draws is None and most < FIRST_DRAWS:
            raise UnsupportedError(
                f"the plain R sampler is too slow for {data.p} variables; setting draws runs it"
            )
        in_r = dataclasses.replace(
            target,
            start=lambda rng: ScriptChain(rng, script.sampler, script.problem, target),
            units={},
            cost=steps * _OPERATIONS_PER_STEP,
            threaded=False,
        )
        plan = dataclasses.replace(self.plan, max_draws=min(self.max_iter or most, most))
        return self.as_fit(data, run_chains(in_r, plan, seed))


_SCRIPT = RScript("backends/plain_samplers")


class ScriptChain:
    """Every draw is made in R, by `sampler(problem)`. The state travels with each call."""

    def __init__(
        self,
        rng: np.random.Generator,
        sampler: str,
        problem: Mapping[str, object],
        target: Target,
    ) -> None:
        self._rng, self._traces, self._units = rng, target.traces, target.units
        self._question = {"sampler": sampler, "problem": problem}
        self._state: dict[str, Array] = {}

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        answer = _SCRIPT.call(
            "advance",
            **self._question,
            state=self._state or None,
            sweeps=len(trace),
            averaged=list(sums),
            traced=list(self._traces),
            seed=int(self._rng.integers(2**31)),
        )
        self._state = answer["state"]
        trace[:] = answer["trace"]
        for name, total in sums.items():
            total += answer["sums"][name] * self._units.get(name, 1.0)

    def current(self) -> Mapping[str, Array]:
        drawn = self._state.keys() & self._units
        return {name: self._state[name] * self._units[name] for name in sorted(drawn)}
