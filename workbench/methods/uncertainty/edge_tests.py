"""Tests of single edges from a de-biased precision matrix."""

import functools
import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
import scipy

from workbench.arrays import Matrix, Vector, from_pairs, outer, symmetrized
from workbench.core.estimator import Estimator, Fit, InnerEstimator, backend
from workbench.core.graph_fit import PrecisionFit, standardized_precision
from workbench.core.multiple_tests import adjusted
from workbench.core.null_laws import (
    HEAVY_TAILS,
    heavy_tailed_rows,
    mean_over_pairs,
    variance_inflation,
    without_skew,
)
from workbench.core.result import NATIVE
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.rows import standardized_rows
from workbench.data.totals import refuse_totals
from workbench.errors import InputError
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.uncertainty.inner import fit_in_r
from workbench.methods.uncertainty.result import EdgeTestFit
from workbench.r import classical as r
from workbench.r.packages.huge.adapter import edge_tests
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import Share

Adjustment = Literal["holm", "bonferroni", "bh", "by", "none"]

_PURPOSE = "testing edges"


@dataclass(frozen=True, repr=False)
class EdgeTests(Estimator[EdgeTestFit]):
    """A p-value for every edge, from a de-biased precision matrix.

    With K a first estimate of the precision, z_ij = sqrt(n) (2 K - K S K)_ij / sqrt(K_ii K_jj +
    K_ij^2) is nearly standard normal where a sparse Gaussian graph has no edge (Jankova and van de
    Geer 2015), as in huge.inference.

    Parameters
    ----------
    estimator : Estimator, optional
        The estimator of K. By default it is the graphical lasso with a penalty of sqrt(log p / n) /
        2 on the partial correlations, whose scale a first fit gives.
    alpha : float
        The significance level for the adjusted p-values.
    adjust : {"holm", "bonferroni", "bh", "by", "none"}
        The adjustment for the number of pairs. "holm" and "bonferroni" control the chance of any
        false edge, and "bh" and "by" the false discovery rate.
    level : float
        The level of the confidence intervals.
    assume_normal : bool
        Whether to give huge's test whatever the rows look like. Otherwise the standard errors allow
        for heavy tails, and plainly skewed columns are replaced by their normal scores.
    """

    textbook_settings = ("assume_normal",)

    estimator: InnerEstimator | None = None
    _: KW_ONLY
    alpha: Share = 0.05
    adjust: Adjustment = "holm"
    level: Share = 0.95
    assume_normal: bool = False

    @property
    def is_random(self) -> bool:
        return self.estimator is not None and self.estimator.is_random

    def solve(self, data: Data, backend: str, seed: int) -> EdgeTestFit:
        textbook = functools.partial(super().solve, backend=backend, seed=seed)
        return without_skew(textbook, data, assume_normal=self.assume_normal)

    def by_huge(self, pilot: PrecisionFit) -> EdgeTestFit:
        """R's tests, from an estimate made anywhere."""
        precision, rows = standardized_precision(pilot), _rows_for_huge(pilot.data)
        estimate, error, p_values, adjusted = edge_tests(rows, precision, self.adjust)
        inflation = None
        if (heavy := self.heavy_rows(pilot.data)) is not None:
            z = (estimate / error)[np.triu_indices(len(error), 1)]
            answer = r.ask(
                "independence", "heavy_tailed_pairs",
                rows=heavy, weights=precision, statistic=z, df=math.inf, adjust=self.adjust,
            )  # fmt: skip
            inflation, p_values, adjusted = (
                answer[name] for name in ("inflation", "p_value", "adjusted_p_value")
            )
        return self._as_fit(pilot, estimate, error, inflation, p_values, adjusted)

    def heavy_rows(self, data: Data) -> Matrix | None:
        return None if self.assume_normal else heavy_tailed_rows(data)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> EdgeTestFit:

        pilot = _as_pilot(self._pilot(data).fit(data, seed=seed))
        estimate, error = debiased(
            data.correlation, standardized_precision(pilot), data.require_n(_PURPOSE)
        )
        heavy = self.heavy_rows(data)
        inflation = (
            None if heavy is None else variance_inflation(heavy, standardized_precision(pilot))
        )
        z = estimate / error / np.sqrt(1.0 if inflation is None else inflation)
        p_values = 2 * scipy.special.ndtr(-np.abs(z)[np.triu_indices(data.p, 1)])
        corrected = adjusted(p_values, self.adjust)
        return self._as_fit(pilot, estimate, error, inflation, p_values, corrected)

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> EdgeTestFit:
        return self.by_huge(_as_pilot(fit_in_r(self._pilot(data), data, seed)))

    def _pilot(self, data: Data) -> Estimator[Fit]:
        n = data.require_n(_PURPOSE)
        if data.p < 2:
            raise InputError(f"{_PURPOSE} needs at least 2 variables")
        if isinstance(data, Observations) and not data.has_plain_rows:
            raise InputError(
                f"{_PURPOSE} needs Pearson correlations of complete rows, or its standard errors "
                "are too small; wb.Bootstrap() does not"
            )
        require_memory(10 * data.p**2, f"{_PURPOSE} among {data.p:,} variables")
        if self.estimator is not None:
            return self.estimator
        refuse_totals(data)
        # A plain penalty shrinks well-predicted variables so far that the bias passes for edges.
        penalty = math.sqrt(math.log(data.p) / n) / 2
        root = np.sqrt(np.diag(standardized_precision(GraphicalLasso(penalty).fit(data))))
        return GraphicalLasso(penalty / outer(root))

    def _as_fit(
        self,
        pilot: PrecisionFit,
        estimate: Matrix,
        error: Matrix,
        inflation: Matrix | None,
        p_values: Vector,
        adjusted: Vector,
    ) -> EdgeTestFit:
        data = pilot.data
        units = data.units
        notes = pilot.notes
        if inflation is not None:
            error = error * np.sqrt(inflation)
            notes += (HEAVY_TAILS.format(mean_over_pairs(inflation)),)
        pairs = np.triu_indices(data.p, 1)
        return EdgeTestFit(
            data=data,
            estimate=pilot,
            debiased_precision=estimate / units,
            standard_error=error / units,
            p_value=from_pairs(data.p, pairs, p_values, diagonal=1.0),
            adjusted_p_value=from_pairs(data.p, pairs, adjusted, diagonal=1.0),
            alpha=self.alpha,
            level=self.level,
            notes=notes,
        )


def _as_pilot(pilot: Fit) -> PrecisionFit:
    if not isinstance(pilot, PrecisionFit):
        raise InputError(
            f"{_PURPOSE} needs an estimator of a sparse precision matrix, such as "
            f"wb.GraphicalLasso(0.1); this one gives a {type(pilot).__name__}"
        )
    return pilot


def debiased(correlation: Matrix, precision: Matrix, n: int) -> tuple[Matrix, Matrix]:
    """2 K - K R K, and its standard errors under a normal law."""
    estimate = symmetrized(2 * precision - precision @ correlation @ precision)
    diagonal = np.diag(precision)
    return estimate, np.sqrt((outer(diagonal) + precision**2) / n)


def _rows_for_huge(data: Data) -> Matrix:
    """huge takes rows, but uses only their number and their correlations."""
    if isinstance(data, Observations) and not data.mean_known and data.effective_n == data.n:
        return data.values
    return standardized_rows(data, data.require_n(_PURPOSE))
