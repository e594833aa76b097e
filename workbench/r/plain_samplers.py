"""This project's plain R samplers, as chains that the runner can drive."""

from collections.abc import Mapping

import numpy as np

from workbench.arrays import Array, Matrix
from workbench.r.calls import RScript

_SCRIPT = RScript("backends/plain_samplers")


class ScriptChain:
    """Every draw is made in R, by `sampler(problem)`. The state travels with each call."""

    def __init__(
        self,
        rng: np.random.Generator,
        sampler: str,
        problem: Mapping[str, object],
        traces: tuple[str, ...],
    ) -> None:
        self._rng, self._traces = rng, traces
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
            total += answer["sums"][name]

    def current(self) -> Mapping[str, Array]:
        return {
            name: self._state[name] for name in ("precision", "covariance") if name in self._state
        }
