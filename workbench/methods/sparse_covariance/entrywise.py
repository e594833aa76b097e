"""What thresholding, banding and tapering share: their losses on splits, and the repair."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.core.estimator import backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.core.scaling import Scaled
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.held_out import CrossValidation, RandomSplits, SplitRule
from workbench.core.tuning.tunable import Search, Split, Tunable
from workbench.data.base import Data
from workbench.data.square import matrix_over
from workbench.errors import InputError
from workbench.kernels.entrywise import floored
from workbench.methods.sparse_covariance.result import DEFAULT_FLOOR, SparseCovarianceFit
from workbench.r.calls import RScript
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import Positive

_SCRIPT = RScript("backends/entrywise")
# Squared variances must stay within the range of doubles.
_SCALE_LIMIT = 1e70


@dataclass(frozen=True, repr=False, kw_only=True)
class EntrywiseEstimator(Tunable[SparseCovarianceFit], Scaled, ABC):
    """Treats each entry of S alone, under one setting that is a number or a rule.

    Parameters
    ----------
    floor : float, optional
        The smallest eigenvalue to allow, on the scale of S. The diagonal is raised as far as that
        needs. Under the default rule, an estimate that would be indefinite gets a floor of 0.01 on
        the correlation scale. With any other setting and no floor, it may be indefinite.
    """

    rules = (RandomSplits, CrossValidation)
    loss_is_per_row = False
    tie = 1e-12

    floor: Positive | None = None

    def adopt(self, result: object, data: Data) -> SparseCovarianceFit:
        estimate = matrix_over(result, data.names, "the estimate")
        return SparseCovarianceFit(data=data, estimate=estimate)

    def solve(self, data: Data, backend: str, seed: int) -> SparseCovarianceFit:
        if not self.standardize and np.abs(np.log(data.scale)).max() > np.log(_SCALE_LIMIT):
            raise InputError("a standard deviation outside 1e-70 to 1e70 needs standardize=True")
        return super().solve(data, backend, seed)

    def chosen_fit(self, search: Search, tuning: Tuning) -> SparseCovarianceFit:
        fit = super().chosen_fit(search, tuning)
        by_default = search.rule == getattr(type(self), search.setting)
        if not (by_default and self.floor is None and fit.is_indefinite):
            return fit
        floor = DEFAULT_FLOOR * float(np.diag(self.working_matrix(search.data)).min())
        return super().chosen_fit(search, tuning.replaced(fixed={"floor": floor}))

    def split_losses(self, search: Search, grid: Vector) -> Callable[[Split], Vector]:
        rows, recenter = self._rows(search), not search.data.mean_known

        def covariance(part: Matrix) -> Matrix:
            centred = part - part.mean(axis=0) if recenter else part
            return centred.T @ centred / len(part)

        def losses(split: Split) -> Vector:
            training, test = np.delete(rows, split.held_out, axis=0), rows[split.held_out]
            share = len(training) / len(rows)
            return self._losses(grid, covariance(training), covariance(test), share)

        return losses

    def package_curve(self, search: Search, grid: Vector) -> Tuning:
        rule, rows = search.rule, self._rows(search)
        assert isinstance(rule, SplitRule)
        every = np.arange(len(rows))
        losses = _SCRIPT.call(
            "mean_losses",
            x=rows,
            in_training=np.array([~np.isin(every, held) for _, held in rule.splits(search)]),
            method=self._r_method(),
            candidates=grid.astype(np.float64),
            recenter=not search.data.mean_known,
        )
        return rule.tuning(search, grid, losses, criterion=self.held_out_criterion)

    @abstractmethod
    def _estimate(self, cov: Matrix, setting: Any) -> Matrix: ...

    @abstractmethod
    def _losses(self, candidates: Vector, training: Matrix, test: Matrix, share: float) -> Vector:
        """Each candidate's loss on one split, which trains on `share` of the rows."""

    @abstractmethod
    def _r_method(self) -> dict[str, object]:
        """This estimator, as the R script names it."""

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> SparseCovarianceFit:
        estimate = self._estimate(self.working_matrix(data), self.penalty_on(data))
        return self._as_fit(data, estimate if self.floor is None else floored(estimate, self.floor))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> SparseCovarianceFit:
        settings = {"method": self._r_method(), "setting": float(self.penalty_on(data))}
        cov = self.working_matrix(data)
        return self._as_fit(data, _SCRIPT.call("entrywise", s=cov, **settings, floor=self.floor))

    def _rows(self, search: Search) -> Matrix:
        require_memory(8 * search.data.p**2, f"tuning on {search.data.p:,} variables")
        return self.working_rows(search.rows(gaps=False))

    def _as_fit(self, data: Data, working: Matrix) -> SparseCovarianceFit:
        setting: dict[str, Any] = {self.tuned_fields[0]: self.penalty_on(data)}
        fit = SparseCovarianceFit(data=data, estimate=working * self.working_units(data), **setting)
        shift = working[0, 0] - self.working_matrix(data)[0, 0]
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
        return fit.replaced(notes=(note,))
