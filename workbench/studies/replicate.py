"""One replicate: a sample, every fit to it, and their metrics."""

import copy
import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.core.estimator import Fit
from workbench.core.sampling.sampler import PosteriorFit
from workbench.data.base import Data
from workbench.data.inputs import as_data
from workbench.errors import InputError
from workbench.runtime.clock import work_clock
from workbench.runtime.hashing import fingerprint

_SEED_LIMIT = 2**31
_LONGEST_ERROR = 500


class Task(NamedTuple):
    design: str
    n: int
    number: int


class Outcome(NamedTuple):
    """One fit. An error is filed under its metric's label, or under "" if the fit failed."""

    estimator: str
    backend: str
    values: dict[str, float]
    errors: dict[str, str]
    seconds: float | None = None
    versions: str = ""
    mixed: bool = True


class Replicate(NamedTuple):
    task: Task
    seed: int  # that of the fits
    outcomes: list[Outcome]

    @property
    def failed(self) -> bool:
        return any(outcome.errors for outcome in self.outcomes)


class Entrant(NamedTuple):
    label: str
    backend: str
    fit: Callable[..., Any]
    keywords: tuple[str, ...]  # which of `seed` and `backend` it takes
    validated: bool  # whether it takes `Data`, which the entrants of a replicate share


@dataclass(frozen=True, slots=True)
class Plan:
    samplers: Mapping[str, Callable[..., Any]]
    entrants: tuple[Entrant, ...]
    metrics: Mapping[str, Callable[[Any, Any], Any]]
    seed: int

    def sample(self, task: Task) -> tuple[Any, Any]:
        drawn = self.samplers[task.design](task.n, seed=self._seed(task, "sample"))
        if isinstance(drawn, tuple) and len(drawn) == 2:
            return drawn
        if isinstance(drawn, np.ndarray | pd.DataFrame) or not hasattr(drawn, "data"):
            raise InputError("a design must return (data, truth), or a wb.Simulation")
        return drawn.data, drawn

    def run(self, task: Task) -> Replicate:
        """Never raises for what a design, an estimator or a metric does."""
        seed = self._seed(task, "fit")
        try:
            data, truth = self.sample(task)
        except Exception as error:
            failure = {"": f"the design failed: {_described(error)}"}
            failed = [
                Outcome(entrant.label, entrant.backend, {}, failure) for entrant in self.entrants
            ]
            return Replicate(task, seed, failed)
        shared = functools.cache(lambda: as_data(data))
        outcomes = []
        for entrant in self.entrants:
            settings = {"seed": seed, "backend": entrant.backend}
            try:
                # A function may write to what it is given.
                private = (
                    data if isinstance(data, Data) or entrant.validated else copy.deepcopy(data)
                )
                given = shared() if entrant.validated else private
                started = work_clock.now()
                fit = entrant.fit(given, **{name: settings[name] for name in entrant.keywords})
            except Exception as error:
                outcomes.append(
                    Outcome(entrant.label, entrant.backend, {}, {"": _described(error)})
                )
            else:
                outcomes.append(self._scored(entrant, fit, truth, work_clock.now() - started))
        return Replicate(task, seed, outcomes)

    def _seed(self, task: Task, purpose: str) -> int:
        """Consecutive, so that no two replicates share one. Checkpoints rely on this recipe."""
        first = int(fingerprint(self.seed, task.design, task.n, purpose), 16)
        return (first + task.number) % _SEED_LIMIT

    def _scored(self, entrant: Entrant, fit: Any, truth: Any, seconds: float) -> Outcome:
        values: dict[str, float] = {}
        errors: dict[str, str] = {}
        for label, metric in self.metrics.items():
            try:
                found = _numbers(label, metric(fit, truth))
                if repeated := found.keys() & (values.keys() | errors.keys()):
                    raise InputError(f"another metric is also named {min(repeated)!r}")
            except Exception as error:
                errors[label] = _described(error)
            else:
                values |= {name: value for name, value in found.items() if not math.isnan(value)}
                errors |= {name: "the metric is NaN" for name in found if name not in values}
        if not isinstance(fit, Fit):
            return Outcome(entrant.label, entrant.backend, values, errors, seconds)
        source = fit.provenance
        versions = ", ".join(f"{name} {version}" for name, version in source.versions.items())
        mixed = not isinstance(fit, PosteriorFit) or fit.mixed
        return Outcome(
            entrant.label, entrant.backend, values, errors, source.seconds, versions, mixed
        )


def _numbers(label: str, value: Any) -> dict[str, float]:
    named = value.to_dict() if hasattr(value, "to_dict") else value
    items = named.items() if isinstance(named, Mapping) else [(label, value)]
    if not items or any(np.ndim(item) or item is None for _, item in items):
        raise InputError("a metric must return a number, or a dict of numbers")
    return {str(name): float(item) for name, item in items}


def _described(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST_ERROR]
