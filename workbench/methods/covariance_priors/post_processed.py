"""Post-processed posteriors: inverse Wishart draws, banded or thresholded."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from workbench.arrays import Array, Matrix, Vector
from workbench.core.result import NATIVE
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Target
from workbench.core.sampling.sampler import Interval
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.grid import Grid
from workbench.core.tuning.held_out import CrossValidation, RandomSplits
from workbench.core.tuning.tunable import (
    Bandwidth,
    Penalty,
    Search,
    Split,
    Tunable,
)
from workbench.data.base import Data
from workbench.data.factors import cholesky_root
from workbench.errors import InputError
from workbench.kernels.entrywise import thresholded
from workbench.methods.covariance_priors.chains.post_processing import (
    IndependentChain,
    PushForward,
    common_draws,
)
from workbench.methods.covariance_priors.result import PostProcessedFit
from workbench.methods.covariance_priors.scripted import (
    MATRIX_TRACES,
    Moments,
    Script,
    ScriptedSampler,
)
from workbench.methods.wishart.laws import InverseWishart
from workbench.methods.wishart.scales import Scale, scale_over
from workbench.runtime.settings import Positive
from workbench.runtime.threads import checkpoint

# Every candidate is scored on the same random numbers, so few are needed to rank them.
_DRAWS_PER_SCORE = 64


def _posterior_root(scale: Matrix, scatter: Matrix) -> Matrix:
    return cholesky_root(scale + scatter, "scale plus the scatter matrix", "raise scale")


@dataclass(frozen=True, repr=False, kw_only=True)
class PostProcessed(ScriptedSampler[PostProcessedFit], Tunable[PostProcessedFit]):
    """Draws from IW(df + n, scale + n S), each made sparse and then positive definite.

    Parameters
    ----------
    df : float, optional
        The prior's degrees of freedom. By default they are p + bandwidth for banding, and p + 1 for
        thresholding.
    scale : float or matrix, optional
        The prior's scale, in the input's units; a number c means c I. By default it is the identity
        on the scale of S.
    floor : float
        The smallest eigenvalue of a processed draw, on the scale of S.
    standardize : bool
        Whether S is the correlation matrix, and not the covariance. Results are in the input's
        units either way.
    """

    rules = (CrossValidation, RandomSplits)
    held_out_criterion = "held-out negative log density"
    averaged: ClassVar[tuple[str, ...]] = ("covariance",)

    df: Positive | None = None
    scale: Scale | None = None
    floor: Positive = 1e-4
    standardize: bool = True

    @property
    @abstractmethod
    def operation(self) -> Literal["band", "hard", "lasso"]: ...

    @abstractmethod
    def prior_df(self, p: int) -> float: ...

    def _width(self, p: int) -> int:
        return p - 1

    def _cut(self, draws: Array) -> Array:
        return draws

    def problem(self, data: Data) -> tuple[Moments, Matrix]:
        """The moments, and the prior's scale in their units."""
        moments = Moments.of(data, standardize=self.standardize)
        if self.scale is None:
            return moments, np.eye(data.p)
        return moments, scale_over(self.scale, data.names) / moments.units

    def target(self, data: Data) -> Target:
        (scatter, n, units), scale = self.problem(data)
        if (df := self.prior_df(data.p)) + n <= data.p + 3:
            raise InputError(
                f"with n={data.n} and df={df:g} the posterior has no finite variance; df must "
                f"exceed {data.p + 3 - n}"
            )
        law = self._law(_posterior_root(scale, scatter), n)
        return Target(
            lambda rng: IndependentChain(rng, law),
            dict.fromkeys(self.averaged, scatter.shape),
            MATRIX_TRACES,
            cost=10 * data.p**3 + 200 * data.p**2 + 5000,
            units={"covariance": units},
        )

    def script(self, data: Data) -> Script:
        (scatter, n, _), scale = self.problem(data)
        prior = {"df": self.prior_df(data.p), "scale": scale, "floor": self.floor}
        cut = {"shape": self.operation, "cutoff": self.penalty_on(data)}
        return Script(
            "post_processed", {"scatter": scatter, "n": n, **prior, **cut}, 3 + data.p / 4
        )

    def as_fit(self, data: Data, run: Run) -> PostProcessedFit:
        cutoff: dict[str, Any] = {self.tuned_fields[0]: self.penalty_on(data)}
        return PostProcessedFit(data=data, run=run, covariance=run.means["covariance"], **cutoff)

    def unprocessed_interval(self, data: Data, level: float, cutoff: float) -> Interval:
        """The interval of the inverse Wishart posterior, before any entry is cut."""
        (scatter, n, units), scale = self.problem(data)
        law = InverseWishart(self.at(cutoff).prior_df(data.p) + n, (scale + scatter) * units)
        return law.interval(level)

    def repeat_with_states(self, data: Data, seed: int, run: Run) -> Run:
        if not self.searched:
            return super().repeat_with_states(data, seed, run)
        chosen = self.settled(self.search(data, NATIVE, seed).tuning())
        return chosen.repeat_with_states(data, seed, run)

    def chosen_fit(self, search: Search, tuning: Tuning) -> PostProcessedFit:
        note = (
            f"Cross-validation in Python chose the {tuning.setting}. A cross-check covers the "
            "posterior at that value, not the choice."
        )
        return super().chosen_fit(search, tuning).replaced(notes=(note,))

    def _law(self, root: Matrix, n: int) -> PushForward:
        if (df := self.prior_df(len(root)) + n) <= len(root) - 1:
            raise InputError(f"df must exceed {len(root) - 1 - n} for these data")
        return PushForward(df, root, self._width(len(root)), self._cut, self.floor)

    def split_losses(self, search: Search, grid: Vector) -> Callable[[Split], list[float]]:
        data = search.rows(gaps=False)
        _, scale = self.problem(data)
        rows = data.standardized() if self.standardize else data.centred()

        def losses(split: Split) -> list[float]:
            train, test = np.delete(rows, split.held_out, axis=0), rows[split.held_out]
            n, stretch = len(train), 1.0
            if not data.mean_known:
                # A new row's distance from an estimated mean has covariance (1 + 1/n) Σ.
                centre, stretch = train.mean(axis=0), math.sqrt(1 + 1 / n)
                train, test, n = train - centre, (test - centre) / stretch, n - 1
            root, found = _posterior_root(scale, train.T @ train), []
            laws = [self.at(cutoff)._law(root, n) for cutoff in grid]
            stacks = common_draws(laws, [search.seed, split.number, data.n], _DRAWS_PER_SCORE)
            for law, draws in zip(laws, stacks, strict=True):
                checkpoint()
                scores = law.log_predictive(draws, test)
                found.append(data.p * math.log(stretch) - scores.mean())
            return found

        return losses


@dataclass(frozen=True, repr=False)
class BandedPosterior(PostProcessed):
    """Banded covariance with credible intervals, by post-processing an inverse Wishart posterior.

    Each draw of IW(df + n, scale + n S) is banded, and then gains the least multiple of I that
    lifts its eigenvalues to `floor` (Lee, Lee and Lee 2023).

    Parameters
    ----------
    bandwidth : int or rule
        The greatest distance from the diagonal at which entries are kept. A rule chooses it by
        held-out predictive density.
    """

    tuned_fields = ("bandwidth",)

    bandwidth: Bandwidth = CrossValidation()

    @property
    def operation(self) -> Literal["band"]:
        return "band"

    def prior_df(self, p: int) -> float:
        return self.df or p + self._width(p)

    def is_densest(self, value: float, data: Data) -> bool:
        return value >= data.p - 1

    def _width(self, p: int) -> int:
        assert isinstance(self.bandwidth, int)
        return min(self.bandwidth, p - 1)

    def grids(self, rule: Grid, data: Data, setting: str) -> list[Array]:
        # The steps are of one at first, and then grow, up to the full matrix.
        count = min(rule.grid_size, data.p)
        spread = np.rint(np.geomspace(1, data.p, count)) - 1
        return [rule.bandwidths(np.maximum(spread, np.arange(count)))]


@dataclass(frozen=True, repr=False)
class ThresholdedPosterior(PostProcessed):
    """Sparse covariance with credible intervals, by post-processing an inverse Wishart posterior.

    Each draw of IW(df + n, scale + n S) is thresholded, and then gains the least multiple of I that
    lifts its eigenvalues to `floor` (Lee and Lee 2023).

    Parameters
    ----------
    threshold : float or rule
        The size up to which entries off the diagonal become zero, on the scale of S. A rule chooses
        it by held-out predictive density.
    shape : {"hard", "lasso"}
        "hard" leaves the other entries as they are, and "lasso" shrinks them by the threshold.
    """

    tuned_fields = ("threshold",)
    averaged: ClassVar[tuple[str, ...]] = ("covariance", "edge_probability")

    threshold: Penalty = CrossValidation()
    _: KW_ONLY
    shape: Literal["hard", "lasso"] = "hard"

    @property
    def operation(self) -> Literal["hard", "lasso"]:
        return self.shape

    def prior_df(self, p: int) -> float:
        return self.df or p + 1

    def _cut(self, draws: Array) -> Array:
        assert isinstance(self.threshold, float)
        return thresholded(draws, self.threshold, soft=self.shape == "lasso")

    def grids(self, rule: Grid, data: Data, setting: str) -> list[Array]:
        # Draws scatter around S, so emptying them takes more than its largest entry.
        return [next(rule.grids(2 * self.largest_penalty(data)))]
