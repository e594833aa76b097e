"""What thresholding, banding and tapering share: tuning on splits, and the repair."""

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.data.base import Data
from workbench.data.inputs import require_rows
from workbench.errors import InputError
from workbench.models.base import backend
from workbench.models.covariance.scaling import ScaledCovarianceEstimator, adopted
from workbench.models.covariance.splits import SplitRule, mean_losses, training_sets
from workbench.models.tuning.rules import Rule
from workbench.native.covariance.entrywise import floored
from workbench.r import entrywise as r_entrywise
from workbench.results.base import NATIVE, OWN_SCRIPT
from workbench.results.sparse_covariance import SparseCovarianceFit
from workbench.results.tuning import Tuning
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import require_number

# Of losses this close, the sparser estimate's is taken, so that rounding does not choose.
_TIE = 1e-12
# Squared variances must stay within the range of doubles.
_SCALE_LIMIT = 1e70


@dataclass(frozen=True, repr=False, kw_only=True)
class EntrywiseEstimator(ScaledCovarianceEstimator[SparseCovarianceFit], ABC):
    """Treats each entry of S alone, under one setting that is a number or a rule."""

    setting_name: ClassVar[str]

    floor: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.setting, Rule) and not isinstance(self.setting, SplitRule):
            raise InputError(
                f"{type(self).__name__} has no likelihood or path to tune by {self.setting!r}; "
                "use wb.RandomSplits() or wb.CrossValidation()"
            )
        if self.floor is not None:
            self.normalize(floor=require_number("floor", self.floor, above=0))

    @property
    def setting(self) -> Any:
        return getattr(self, self.setting_name)

    @property
    def is_random(self) -> bool:
        return isinstance(self.setting, SplitRule) and self.setting.random_state is None

    def adopt(self, result: object, data: Data) -> SparseCovarianceFit:
        return SparseCovarianceFit(data=data, estimate=adopted(result, data))

    @abstractmethod
    def _estimate(self, cov: Matrix, setting: Any) -> Matrix: ...

    @abstractmethod
    def _candidates(self, rule: SplitRule, cov: Matrix) -> Vector:
        """Settings, from the sparsest estimate's to the densest's."""

    @abstractmethod
    def _losses(self, candidates: Vector, training: Matrix, test: Matrix, share: float) -> Vector:
        """Each candidate's loss on one split, which trains on `share` of the rows."""

    @abstractmethod
    def _training_share(self, n: int) -> float: ...

    @abstractmethod
    def _tuning(self, candidates: Vector, losses: Vector, chosen: int) -> Tuning: ...

    @abstractmethod
    def _r_method(self) -> dict[str, object]:
        """This estimator, as the R script names it."""

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> SparseCovarianceFit:
        setting, tuning = self._choose(data, seed, in_r=False)
        estimate = self._estimate(self.stated_matrix(data), setting)
        repaired = estimate if self.floor is None else floored(estimate, self.floor)
        return self._as_fit(data, repaired, setting, tuning)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> SparseCovarianceFit:
        setting, tuning = self._choose(data, seed, in_r=True)
        cov = self.stated_matrix(data)
        estimate = r_entrywise.estimate(cov, self._r_method(), setting, self.floor)
        return self._as_fit(data, estimate, setting, tuning)

    def _choose(self, data: Data, seed: int, *, in_r: bool) -> tuple[Any, Tuning | None]:
        if not self.standardize and np.abs(np.log(data.scale)).max() > np.log(_SCALE_LIMIT):
            raise InputError("a standard deviation outside 1e-70 to 1e70 needs standardize=True")
        rule = self.setting
        if not isinstance(rule, SplitRule):
            return rule, None
        observations = require_rows(
            data, f"tuning {type(self).__name__}", f"give a number as its {self.setting_name}"
        )
        require_memory(8 * data.p**2, f"tuning on {data.p:,} variables")
        rows, recenter = self.stated_rows(observations), not data.mean_known
        splits = training_sets(rule, observations, self._training_share(len(rows)), seed)
        candidates = self._candidates(rule, self.stated_matrix(data))
        if in_r:
            losses = r_entrywise.mean_losses(rows, splits, self._r_method(), candidates, recenter)
        else:
            losses = mean_losses(
                rows, splits, lambda *split: self._losses(candidates, *split), recenter=recenter
            )
        chosen = int(np.argmax(losses <= losses.min() * (1 + _TIE)))
        return candidates[chosen].item(), self._tuning(candidates, losses, chosen)

    def _as_fit(
        self, data: Data, stated: Matrix, setting: Any, tuning: Tuning | None
    ) -> SparseCovarianceFit:
        estimate = self.in_input_units(stated, data)
        fit = SparseCovarianceFit(
            data=data, estimate=estimate, tuning=tuning, **{self.setting_name: setting}
        )
        shift = stated[0, 0] - self.stated_matrix(data)[0, 0]
        if self.floor is not None and shift > 0:
            scale = " on the correlation scale" * self.standardize
            note = (
                f"The smallest eigenvalue{scale} was {self.floor - shift:.3g}, "
                f"so {shift:.3g} was added to the diagonal."
            )
        elif fit.is_indefinite:
            note = f"Warning: {fit.indefiniteness()}."
        else:
            return fit
        return dataclasses.replace(fit, notes=(note,))
