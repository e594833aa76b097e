"""TIGER: neighbourhood selection by the square-root lasso."""

import dataclasses
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, get_args

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.data.base import Data
from workbench.data.tables import listed
from workbench.data.totals import refuse_totals
from workbench.errors import UnsupportedError
from workbench.models.base import backend
from workbench.models.graphs.nodewise import NodewiseEstimator
from workbench.models.graphs.shaped import PenaltyTooSmall, is_invertible
from workbench.models.tuning.chance import chance_level
from workbench.models.tuning.rules import Rule, checked_penalty
from workbench.models.tuning.search import Search
from workbench.native.penalties import Shape
from workbench.native.precision.glasso_block import SparseRows
from workbench.native.regression.kernels import EXACT_FIT
from workbench.native.regression.problem import Problem
from workbench.r import graph_estimators as r
from workbench.r.reweighted import Question
from workbench.results.neighborhoods import EdgeRule, TigerFit
from workbench.results.tuning import Tuning
from workbench.runtime.settings import require_choice


@dataclass(frozen=True, repr=False)
class Tiger(NodewiseEstimator[TigerFit]):
    """Graph and precision matrix from square-root lasso regressions.

    For each standardised column j, minimise |x_j - X b| / sqrt(n) + penalty * sum |b_k| (Liu and
    Wang 2017). With residual variance v, row j of the precision is 1 / v on the diagonal and -b / v
    off it. `rule` merges a pair's two estimates: "or" takes their mean, as huge does, and "and" the
    smaller, as the paper does. The default penalty is the chance level, which needs no search.
    The paper's sqrt(log p / n) lets about 3% of all pairs in by chance at p = 100.
    """

    result_type = TigerFit
    shape: ClassVar[Shape] = "lasso"  # type: ignore[misc]
    concavity: ClassVar[None] = None  # type: ignore[misc]
    standardize: ClassVar[bool] = True  # type: ignore[misc]

    penalty: float | Rule | None = None
    _: KW_ONLY
    rule: EdgeRule = "or"
    tol: float = 1e-6
    max_iter: int = 10_000

    def __post_init__(self) -> None:
        require_choice("rule", self.rule, get_args(EdgeRule))
        self.normalize(penalty=None if self.penalty is None else checked_penalty(self.penalty))
        self.check_accuracy()

    def penalty_on(self, data: Data) -> float:
        if self.penalty is None:
            refuse_totals(data, otherwise="state the penalty")
            return chance_level(data, np.ones(data.p))
        return super().penalty_on(data)

    def regression_problem(self, data: Data) -> Problem:
        return dataclasses.replace(super().regression_problem(data), square_root=True)

    def question_for_r(self, data: Data) -> Question:
        return super().question_for_r(data)._replace(shape="square_root")

    def assembled(
        self, data: Data, penalty: float, rows: SparseRows, shares: Vector, **extras: object
    ) -> TigerFit:
        if (exact := np.flatnonzero(shares < EXACT_FIT)).size:
            raise PenaltyTooSmall(
                f"at a penalty of {penalty:.3g} other columns fit "
                f"{listed(data.names[at] for at in exact)} exactly, so TIGER's precision is "
                "infinite; raise the penalty, or drop duplicate columns",
                penalty,
            )
        return super().assembled(data, penalty, rows, shares, **extras)

    def by_glmnet(self, data: Data, first: Matrix | None = None) -> TigerFit:
        self._require_estimate(data)
        return super().by_glmnet(data, first)

    def by_huge(self, data: Data, penalties: Sequence[float]) -> TigerFit:
        """huge's answer at the end of a path, which must be this penalty."""
        return self.from_standardized(data, *r.huge_tiger(r.standardized_rows(data), penalties))

    def package_curve(self, search: Search, grid: Vector) -> Tuning | None:
        if search.backend == "huge":
            raise UnsupportedError("huge.select cannot tune TIGER; backend 'glmnet' can")
        return None

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> TigerFit:
        if data.p == 1:
            raise UnsupportedError("huge needs two variables; backend 'glmnet' does not")
        self._require_estimate(data)
        return self.by_huge(data, [self.penalty_on(data)])

    def _require_estimate(self, data: Data) -> None:
        """R would chase an exact fit without end."""
        if not is_invertible(data):
            self._native(data, 0)
