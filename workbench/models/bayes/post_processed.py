"""Post-processed posteriors: inverse Wishart draws, banded or thresholded."""

import dataclasses
import math
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, Literal, Self

import numpy as np

from workbench.arrays import Array, Matrix, Vector, support
from workbench.data.base import Data
from workbench.data.factors import cholesky_root
from workbench.data.inputs import require_rows
from workbench.errors import InputError
from workbench.models.base import backend
from workbench.models.bayes.scripted import (
    MATRIX_TRACES,
    Moments,
    Scale,
    Script,
    ScriptedSampler,
    checked_scale,
    scale_over,
)
from workbench.models.classical.wishart import InverseWishart
from workbench.models.tuning.rules import CrossValidation
from workbench.native.bayes.post_processing import IndependentChain, PushForward
from workbench.native.bayes.runner import Target
from workbench.native.covariance.entrywise import banded, floored, lags, thresholded
from workbench.results.base import NATIVE, OWN_SCRIPT
from workbench.results.covariance_posterior import CutoffTuning, PostProcessedFit
from workbench.results.posterior import Interval
from workbench.results.run import Run
from workbench.runtime.replicates import run_replicates
from workbench.runtime.settings import require_choice, require_count, require_flag, require_number
from workbench.runtime.threads import checkpoint

# Every candidate is scored on the same random numbers, so few are needed to rank them.
_DRAWS_PER_SCORE = 64


@dataclass(frozen=True, repr=False, kw_only=True)
class PostProcessed(ScriptedSampler[PostProcessedFit]):
    """Draws from IW(df + n, scale + n S), each made sparse and then positive definite."""

    # The field that holds the cut-off, or the rule that chooses it.
    setting: ClassVar[str]
    averaged: ClassVar[tuple[str, ...]] = ("covariance",)

    df: float | None = None
    scale: Scale = None
    floor: float = 1e-4
    standardize: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_flag("standardize", self.standardize)
        self.normalize(
            df=None if self.df is None else require_number("df", self.df, above=0),
            scale=checked_scale(self.scale),
            floor=require_number("floor", self.floor, above=0),
        )

    @property
    @abstractmethod
    def operation(self) -> Literal["band", "hard", "lasso"]: ...

    @abstractmethod
    def prior_df(self, p: int) -> float: ...

    @abstractmethod
    def at(self, cutoff: float) -> Self:
        """The same model at a fixed bandwidth or threshold."""

    @abstractmethod
    def _sparse(self, draws: Array) -> Array: ...

    @abstractmethod
    def _candidates(self, rule: CrossValidation, stated: Matrix) -> Vector:
        """The sparsest first."""

    def problem(self, data: Data) -> tuple[Moments, Matrix]:
        """The moments, and the prior's scale in their units."""
        moments = Moments.of(data, standardize=self.standardize)
        if self.scale is None:
            return moments, np.eye(data.p)
        return moments, scale_over(self.scale, data) / moments.units

    def target(self, data: Data) -> Target:
        (scatter, n, units), scale = self.problem(data)
        if (df := self.prior_df(data.p)) + n <= data.p + 3:
            raise InputError(
                f"with n={data.n} and df={df:g} the posterior has no finite variance; df must "
                f"exceed {data.p + 3 - n}"
            )
        law = self._law(scale + scatter, n)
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
        cut = {"shape": self.operation, "cutoff": getattr(self, self.setting)}
        return Script(
            "post_processed", {"scatter": scatter, "n": n, **prior, **cut}, 3 + data.p / 4
        )

    def as_fit(self, data: Data, run: Run) -> PostProcessedFit:
        covariance, chance = run.means["covariance"], run.means.get("edge_probability")
        return PostProcessedFit(
            data=data,
            run=run,
            covariance=covariance,
            adjacency=support(covariance) if chance is None else chance > 0.5,
            **{self.setting: getattr(self, self.setting)},
        )

    def unprocessed_interval(self, data: Data, level: float, cutoff: float) -> Interval:
        """That of the inverse Wishart posterior, before any entry is cut."""
        (scatter, n, units), scale = self.problem(data)
        law = InverseWishart(self.at(cutoff).prior_df(data.p) + n, (scale + scatter) * units)
        return law.interval(level)

    def repeat_with_states(self, data: Data, seed: int, run: Run) -> Run:
        if tuning := self._tuning(data, seed):
            return self.at(tuning.penalty).repeat_with_states(data, seed, run)
        return super().repeat_with_states(data, seed, run)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> PostProcessedFit:
        if tuning := self._tuning(data, seed):
            return self._with_tuning(self.at(tuning.penalty)._native(data, seed), tuning)
        return super()._native(data, seed)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> PostProcessedFit:
        if tuning := self._tuning(data, seed):
            return self._with_tuning(self.at(tuning.penalty)._script(data, seed), tuning)
        return super()._script(data, seed)

    def _with_tuning(self, fit: PostProcessedFit, tuning: CutoffTuning) -> PostProcessedFit:
        note = (
            f"Cross-validation in Python chose the {self.setting}. A cross-check covers the "
            "posterior at that value, not the choice."
        )
        return dataclasses.replace(fit, tuning=tuning, notes=(note,))

    def _law(self, posterior_scale: Matrix, n: int) -> PushForward:
        root = cholesky_root(posterior_scale, "scale plus the scatter matrix", "raise scale")
        if (df := self.prior_df(len(root)) + n) <= len(root) - 1:
            raise InputError(f"df must exceed {len(root) - 1 - n} for these data")
        return PushForward(df, root, lambda draws: floored(self._sparse(draws), self.floor))

    def _tuning(self, data: Data, seed: int) -> CutoffTuning | None:
        rule = getattr(self, self.setting)
        if not isinstance(rule, CrossValidation):
            return None
        observed = require_rows(data, "cross-validation", f"give a number for {self.setting}")
        moments, scale = self.problem(data)
        rows = observed.standardized() if self.standardize else observed.centred()
        candidates = self._candidates(rule, moments.scatter / observed.n)
        fold_of_rows = rule.fold_of_rows(observed, seed)

        def losses(fold: int) -> list[float]:
            train, test = rows[fold_of_rows != fold], rows[fold_of_rows == fold]
            n, stretch = len(train), 1.0
            if not data.mean_known:
                # A new row's distance from an estimated mean has covariance (1 + 1/n) Σ.
                centre, stretch = train.mean(axis=0), math.sqrt(1 + 1 / n)
                train, test, n = train - centre, (test - centre) / stretch, n - 1
            posterior, found = scale + train.T @ train, []
            for cutoff in candidates:
                checkpoint()
                rng = np.random.default_rng([seed, fold, observed.n])
                scores = (
                    self.at(cutoff)._law(posterior, n).log_predictive(rng, _DRAWS_PER_SCORE, test)
                )
                found.append(data.p * math.log(stretch) - scores.mean())
            return found

        table = np.array(list(run_replicates(losses, range(rule.folds), "cross-validation")))
        values = np.average(table, axis=0, weights=np.bincount(fold_of_rows))
        return CutoffTuning(
            setting=self.setting,
            criterion="held-out negative log density",
            penalties=candidates,
            values=values,
            chosen=rule.choose(values),
            standard_error=table.std(axis=0, ddof=1) / math.sqrt(rule.folds),
        )


@dataclass(frozen=True, repr=False)
class BandedPosterior(PostProcessed):
    """Banded covariance with credible intervals, by post-processing an inverse Wishart posterior.

    Each draw of IW(df + n, scale + n S) keeps its entries with |i - j| <= `bandwidth`, and then
    gains the least multiple of I that lifts its eigenvalues to `floor` (Lee, Lee and Lee 2023). By
    default df = p + bandwidth, and the scale is I. S is the correlation matrix if `standardize` is
    set; a `scale` that is given is in the input's units. A rule chooses the bandwidth by held-out
    predictive density.
    """

    setting: ClassVar[str] = "bandwidth"

    bandwidth: int | CrossValidation = field(default=CrossValidation())

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.bandwidth, CrossValidation):
            self.normalize(bandwidth=require_count("bandwidth", self.bandwidth, at_least=0))

    @property
    def operation(self) -> Literal["band"]:
        return "band"

    def prior_df(self, p: int) -> float:
        assert isinstance(self.bandwidth, int)
        return self.df or p + min(self.bandwidth, p - 1)

    def at(self, cutoff: float) -> Self:
        return dataclasses.replace(self, bandwidth=int(cutoff))

    def _sparse(self, draws: Array) -> Array:
        assert isinstance(self.bandwidth, int)
        return banded(draws, self.bandwidth)

    def _candidates(self, rule: CrossValidation, stated: Matrix) -> Vector:
        if rule.grid is not None:
            if (np.mod(grid := np.sort(np.array(rule.grid)), 1) != 0).any():
                raise InputError("a grid of bandwidths must hold whole numbers")
            return grid
        # Steps of one at first, then growing, up to the full matrix.
        count = min(rule.grid_size, len(stated))
        spread = np.rint(np.geomspace(1, len(stated), count)) - 1
        return np.asarray(np.maximum(spread, np.arange(count)))


@dataclass(frozen=True, repr=False)
class ThresholdedPosterior(PostProcessed):
    """Sparse covariance with credible intervals, by post-processing an inverse Wishart posterior.

    Each draw of IW(df + n, scale + n S) loses its off-diagonal entries up to `threshold` in size,
    and under `shape="lasso"` the rest shrink by it. It then gains the least multiple of I that
    lifts its eigenvalues to `floor` (Lee and Lee 2023). By default df = p + 1, and the scale is I.
    S is the correlation matrix if `standardize` is set; a `scale` that is given is in the input's
    units. A rule chooses the threshold by held-out predictive density.
    """

    setting: ClassVar[str] = "threshold"
    averaged: ClassVar[tuple[str, ...]] = ("covariance", "edge_probability")

    threshold: float | CrossValidation = field(default=CrossValidation())
    _: KW_ONLY
    shape: Literal["hard", "lasso"] = "hard"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("shape", self.shape, ("hard", "lasso"))
        if not isinstance(self.threshold, CrossValidation):
            self.normalize(threshold=require_number("threshold", self.threshold, at_least=0))

    @property
    def operation(self) -> Literal["hard", "lasso"]:
        return self.shape

    def prior_df(self, p: int) -> float:
        return self.df or p + 1

    def at(self, cutoff: float) -> Self:
        return dataclasses.replace(self, threshold=float(cutoff))

    def _sparse(self, draws: Array) -> Array:
        assert isinstance(self.threshold, float)
        return thresholded(draws, self.threshold, soft=self.shape == "lasso")

    def _candidates(self, rule: CrossValidation, stated: Matrix) -> Vector:
        # Draws scatter around S, so emptying them takes more than its largest entry.
        return next(rule.grids(2 * np.abs(stated[lags(len(stated)) > 0]).max(initial=0.0)))
