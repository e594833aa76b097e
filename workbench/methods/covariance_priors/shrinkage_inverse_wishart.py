"""The shrinkage inverse Wishart posterior, and the objective priors in its family."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import numpy as np

from workbench.arrays import Array, Matrix
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Target
from workbench.data.base import Data
from workbench.data.factors import cholesky_root
from workbench.errors import InputError, UnsupportedError
from workbench.methods.covariance_priors.chains.eigenvalue_shrinkage import EigenChain
from workbench.methods.covariance_priors.chains.post_processing import IndependentChain, PushForward
from workbench.methods.covariance_priors.result import CovariancePosterior
from workbench.methods.covariance_priors.scripted import (
    MATRIX_TRACES,
    Moments,
    Script,
    ScriptedSampler,
)
from workbench.methods.wishart.scales import SingularScale, scale_over
from workbench.runtime.settings import NonNegative, Probability

Objective = Literal["reference", "modified-reference", "uniform", "jeffreys", "constant"]

_DEFAULT_A = 3.5
_WIDEST_SPECTRUM = 1e12


class Family(NamedTuple):
    """One prior of the family, with `scale` in the units of the moments."""

    a: float
    b: float
    scale: Matrix

    def moments_below(self, n: int) -> float:
        """After n observations, the posterior has moments of every order below this."""
        return self.a + n / 2 - 1 - (1 - self.b) * (len(self.scale) - 1)


@dataclass(frozen=True, repr=False)
class ShrinkageInverseWishart(ScriptedSampler[CovariancePosterior]):
    """Posterior mean covariance under a prior that lets eigenvalues come together.

    The prior is ``det(Σ)^-a etr(-scale Σ^-1 / 2) / prod_{i<j} (l_i - l_j)^b``, with l the
    eigenvalues (Berger, Sun and Song 2020).

    Parameters
    ----------
    a : float
        The power of the determinant. The default scale needs a > 2.
    b : float
        The power of the gaps between eigenvalues, from 0 to 1. Zero gives the inverse Wishart,
        whose mean is exact.
    scale : float or matrix, optional
        The prior's scale, in the input's units; a number c means c I. With none, the prior is for
        standardised variables, with the scale that at b = 1 makes its mean I.
    prior : {"reference", "modified-reference", "uniform", "jeffreys", "constant"}, optional
        An objective prior, in place of `a`, `b` and `scale`.
    """

    a: NonNegative = _DEFAULT_A
    b: Probability = 1.0
    scale: SingularScale | None = None
    _: KW_ONLY
    prior: Objective | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior is not None and (self.a, self.b, self.scale) != (_DEFAULT_A, 1, None):
            raise InputError(f"prior={self.prior!r} fixes a, b and scale: leave them out")
        if self.prior is None and self.scale is None and self.a <= 2:
            raise InputError(f"a={self.a:g} has no default scale: give one, such as scale=0")

    def problem(self, data: Data) -> tuple[Moments, Family]:
        standardize = self.prior is None and self.scale is None
        moments = Moments.of(data, standardize=standardize)
        family = self._family(data)
        if not family.scale.any():
            data.require_full_rank("a prior with no scale", "give a positive scale")
        # A sampled mean needs a variance too, unless the eigenvalues can be integrated out.
        needed = 1 if family.b in (0, 1) else 2
        if (shortfall := needed - family.moments_below(moments.n)) >= 0:
            n, moment = data.require_n("this posterior"), "mean" if needed == 1 else "variance"
            raise InputError(
                f"with n={n} this posterior has no finite {moment}: it needs "
                f"n > {n + 2 * shortfall:g}, or a larger a"
            )
        return moments, family

    def target(self, data: Data) -> Target:
        (scatter, n, units), (a, b, scale) = self.problem(data)
        r, posterior, p = a + n / 2, scale + scatter, data.p
        if b == 0:
            root = cholesky_root(posterior, "scale plus the scatter matrix", "raise scale")
            law = PushForward(2 * r - p - 1, root, p - 1, np.asarray, 0.0)
            return Target(
                lambda rng: IndependentChain(rng, law),
                {"covariance": (p, p)},
                MATRIX_TRACES,
                cost=10 * p**3 + 5000,
                units={"covariance": units},
            )
        spectrum, basis = np.linalg.eigh(posterior)
        if spectrum[0] * _WIDEST_SPECTRUM <= spectrum[-1]:
            raise InputError(
                "scale plus the scatter matrix is too close to singular: put the variables in like "
                "units, or raise scale"
            )
        return Target(
            lambda rng: EigenChain(rng, r, b, spectrum, np.ascontiguousarray(basis)),
            {"covariance": (p, p), "trace_statistic": (1,)},
            (*MATRIX_TRACES, "trace_statistic"),
            cost=4 * p**3 + 300 * p**2,
            units={"covariance": units},
        )

    def sample(self, data: Data, seed: int) -> Run:
        moments, family = self.problem(data)
        if family.b > 0:
            return super().sample(data, seed)
        divisor = 2 * (family.moments_below(moments.n) - 1)
        return Run(means={"covariance": (family.scale + moments.scatter) * moments.units / divisor})

    def as_handed(self, data: Data) -> tuple[Mapping[str, object], Mapping[str, Array | float]]:
        (scatter, n, units), family = self.problem(data)
        return {"scatter": scatter, "n": n, **family._asdict()}, {"covariance": units}

    def script(self, data: Data) -> Script:
        (_, n, _), family = self.problem(data)
        if family.moments_below(n) <= 2:
            raise UnsupportedError(
                "the plain R sampler averages draws, and this posterior has no finite variance"
            )
        return Script(
            "shrinkage_inverse_wishart", self.as_handed(data)[0], data.p * (data.p + 1) / 2
        )

    def as_fit(self, data: Data, run: Run) -> CovariancePosterior:
        return CovariancePosterior(data=data, run=run, covariance=run.means["covariance"])

    def _family(self, data: Data) -> Family:
        p = data.p
        if self.prior is not None:
            a, b = {
                "reference": (1, 1),
                "modified-reference": (1 - 1 / (2 * p), 1),
                "uniform": (0, 1),
                "jeffreys": ((p + 1) / 2, 0),
                "constant": (0, 0),
            }[self.prior]
            return Family(a, b, np.zeros((p, p)))
        if self.scale is None:
            return Family(self.a, self.b, 2 * (self.a - 2) * np.eye(p))
        return Family(self.a, self.b, scale_over(self.scale, data.names))
