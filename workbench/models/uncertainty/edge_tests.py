"""Tests of single edges from a de-biased precision matrix."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.totals import refuse_totals
from workbench.errors import InputError, UnsupportedError
from workbench.models.base import Estimator, backend
from workbench.models.graphs.graphical_lasso import GraphicalLasso
from workbench.models.uncertainty.inner import fit_in_r, require_estimator, symmetric
from workbench.native.precision.debiased import adjusted_p_values, debiased
from workbench.r import classical as r
from workbench.r import uncertainty as r_uncertainty
from workbench.results.base import NATIVE
from workbench.results.graphs import PrecisionFit, standardized_precision
from workbench.results.null_laws import (
    HEAVY_TAILS,
    heavy_tailed_rows,
    mean_over_pairs,
    variance_inflation,
)
from workbench.results.uncertainty import EdgeTestFit
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import require_choice, require_flag, require_number

Adjustment = Literal["holm", "bonferroni", "bh", "by", "none"]

_PURPOSE = "testing edges"


@dataclass(frozen=True, repr=False)
class EdgeTests(Estimator[EdgeTestFit]):
    """A p-value for every edge, from a de-biased precision matrix.

    With K from `estimator`, z_ij = sqrt(n) (2 K - K S K)_ij / sqrt(K_ii K_jj + K_ij^2) is nearly
    standard normal where a sparse Gaussian graph has no edge (Jankova and van de Geer 2015), as in
    huge.inference. By default K is the graphical lasso with a penalty of sqrt(log p / n) / 2 on the
    partial correlations, whose scale a first fit gives. `adjust` holds the chance of any false edge
    ("holm", "bonferroni"), or their expected share ("bh", "by"), to `alpha`.
    `level` is that of the intervals. Where the rows have heavy tails the standard errors allow for
    them, unless `assume_normal` is set, which is huge's test.
    """

    estimator: Estimator[Any] | None = None
    _: KW_ONLY
    alpha: float = 0.05
    adjust: Adjustment = "holm"
    level: float = 0.95
    assume_normal: bool = False

    def __post_init__(self) -> None:
        require_flag("assume_normal", self.assume_normal)
        if self.estimator is not None:
            require_estimator(self.estimator)
        require_choice("adjust", self.adjust, get_args(Adjustment))
        self.normalize(
            alpha=require_number("alpha", self.alpha, above=0, below=1),
            level=require_number("level", self.level, above=0, below=1),
        )

    @property
    def is_random(self) -> bool:
        return self.estimator is not None and self.estimator.is_random

    def by_huge(self, pilot: PrecisionFit) -> EdgeTestFit:
        """R's tests, from an estimate made anywhere."""
        precision, rows = _standardized(pilot), _rows_with_correlation(pilot.data)
        estimate, error, p_values, adjusted = r_uncertainty.edge_tests(rows, precision, self.adjust)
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
        from scipy.special import ndtr

        pilot = self._pilot(data).fit(data, seed=seed)
        estimate, error = debiased(data.correlation, _standardized(pilot), data.require_n(_PURPOSE))
        heavy = self.heavy_rows(data)
        inflation = None if heavy is None else variance_inflation(heavy, _standardized(pilot))
        z = estimate / error / np.sqrt(1.0 if inflation is None else inflation)
        p_values = 2 * ndtr(-np.abs(z)[np.triu_indices(data.p, 1)])
        adjusted = adjusted_p_values(p_values, self.adjust)
        return self._as_fit(pilot, estimate, error, inflation, p_values, adjusted)

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> EdgeTestFit:
        return self.by_huge(fit_in_r(self._pilot(data), data, seed))

    def _pilot(self, data: Data) -> Estimator[Any]:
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
        return GraphicalLasso(penalty / np.outer(root, root))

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
        units = np.outer(data.scale, data.scale)
        notes = pilot.notes
        if inflation is not None:
            error = error * np.sqrt(inflation)
            notes += (HEAVY_TAILS.format(mean_over_pairs(inflation)),)
        pairs = np.flatnonzero(np.triu(np.ones((data.p, data.p), bool), 1))
        return EdgeTestFit(
            data=data,
            estimate=pilot,
            debiased_precision=estimate / units,
            standard_error=error / units,
            p_value=symmetric(data.p, pairs, p_values, diagonal=1.0),
            adjusted_p_value=symmetric(data.p, pairs, adjusted, diagonal=1.0),
            alpha=self.alpha,
            level=self.level,
            notes=notes,
        )


def _rows_with_correlation(data: Data) -> Matrix:
    """huge takes rows, but uses only their number and their correlations."""
    if isinstance(data, Observations) and not data.mean_known:
        return data.values
    n = data.require_n(_PURPOSE)
    values, vectors = np.linalg.eigh(data.correlation)
    root = (vectors * np.sqrt(np.maximum(values, 0)))[:, values > 1e-12].T
    if len(root) >= n:
        raise UnsupportedError(f"huge needs rows, and no {n} rows have this correlation matrix")
    require_memory(3 * n * data.p, f"{n:,} rows for huge")
    # Sampled cosines are orthogonal and sum to zero.
    waves = np.cos(np.pi * np.outer(np.arange(n) + 0.5, np.arange(1, len(root) + 1)) / n)
    rows: Matrix = waves @ root
    return rows


def _standardized(pilot: object) -> Matrix:
    if not isinstance(pilot, PrecisionFit):
        raise InputError(
            f"{_PURPOSE} needs an estimator of a sparse precision matrix, such as "
            f"wb.GraphicalLasso(0.1); this one gives a {type(pilot).__name__}"
        )
    return standardized_precision(pilot)
