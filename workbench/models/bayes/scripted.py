"""Samplers of a covariance or a precision matrix that have a plain twin in R."""

import dataclasses
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Matrix
from workbench.data.base import Data
from workbench.data.definite import is_semidefinite
from workbench.data.factors import cholesky_root
from workbench.data.square import MatrixSetting
from workbench.errors import InputError, UnsupportedError
from workbench.models.base import backend
from workbench.models.bayes.sampler import Sampler
from workbench.native.bayes.runner import FIRST_DRAWS, run_chains
from workbench.r.plain_samplers import ScriptChain
from workbench.results.base import NATIVE, OWN_SCRIPT
from workbench.results.posterior import PosteriorFit
from workbench.results.run import Run
from workbench.runtime.settings import require_number

P = TypeVar("P", bound=PosteriorFit, covariant=True)

Scale = float | MatrixSetting | ArrayLike | None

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
        stated = data.correlation if standardize else data.covariance
        units = np.outer(data.scale, data.scale) if standardize else np.ones_like(stated)
        return cls(data.require_n(purpose) * stated, data.degrees_of_freedom(purpose), units)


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
            start=lambda rng: ScriptChain(rng, script.sampler, script.problem, target.traces),
            cost=steps * _OPERATIONS_PER_STEP,
            threaded=False,
        )
        plan = dataclasses.replace(self.plan, max_draws=min(self.max_iter or most, most))
        return self.as_fit(data, run_chains(in_r, plan, seed))


def checked_scale(scale: object, *, singular: bool = False) -> float | MatrixSetting | None:
    """For `__post_init__`: a number c for c I, or a matrix; positive definite unless `singular`."""
    if scale is None:
        return None
    if not isinstance(scale, MatrixSetting) and np.ndim(np.asarray(scale, dtype=object)) == 0:
        return require_number("scale", scale, at_least=0 if singular else 1e-200)
    setting = MatrixSetting(scale, "scale")
    if singular:
        unit = np.sqrt(np.abs(np.diag(setting.values)))
        unit[unit == 0] = 1.0
        if not is_semidefinite(setting.values / np.outer(unit, unit)):
            raise InputError("scale must be positive semidefinite")
    else:
        cholesky_root(setting.values, "scale")
    return setting


def scale_over(scale: Scale, data: Data) -> Matrix:
    """A checked scale that is not None, as a matrix in the input's units."""
    if isinstance(scale, MatrixSetting):
        return scale.over(data.names)
    assert isinstance(scale, float)
    return scale * np.eye(data.p)
