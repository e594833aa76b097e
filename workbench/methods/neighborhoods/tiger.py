"""TIGER: neighbourhood selection by the square-root lasso."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.core.estimator import backend
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.chance import Chance
from workbench.core.tuning.tunable import Penalty, Search, TooDense
from workbench.data.base import Data
from workbench.data.rows import standardized_rows
from workbench.data.tables import listed
from workbench.data.totals import refuse_totals
from workbench.errors import UnsupportedError
from workbench.kernels.regression import EXACT_FIT
from workbench.kernels.sparse_rows import SparseRows
from workbench.methods.neighborhoods.nodewise import NodewiseEstimator
from workbench.methods.neighborhoods.result import EdgeRule, TigerFit
from workbench.methods.penalized.shaped import ShapedTolerance, Shaping
from workbench.r.packages.huge.adapter import huge_tiger
from workbench.runtime.settings import Count


@dataclass(frozen=True, repr=False)
class Tiger(NodewiseEstimator[TigerFit]):
    """Graph and precision matrix from square-root lasso regressions.

    For each standardised column j, minimise ``|x_j - X b| / sqrt(n) + penalty * sum |b_k|`` (Liu
    and Wang 2017). With residual variance v, row j of the precision is 1 / v on the diagonal and -b
    / v off it.

    Parameters
    ----------
    penalty : float or rule, optional
        The penalty, or a rule that chooses it. By default it is the chance level, which needs no
        search. The paper's sqrt(log p / n) lets about 3% of all pairs in by chance at p = 100.
    rule : {"or", "and"}
        How a pair's two estimates are merged: "or" takes their mean, as huge does, and "and" the
        smaller, as the paper does.
    tol : float
        The largest violation of each regression's optimality conditions.
    max_iter : int
        The limit on the solver's iterations in each regression.
    """

    result_type = TigerFit

    penalty: Penalty | None = None
    _: KW_ONLY
    rule: EdgeRule = "or"
    tol: ShapedTolerance = 1e-6
    max_iter: Count = 10_000

    @property
    def shaping(self) -> Shaping:
        return Shaping(self.tol, self.max_iter, square_root=True)

    def penalty_on(self, data: Data) -> float:
        if self.penalty is None:
            refuse_totals(data, otherwise="state the penalty")
            return Chance.of(data, np.ones(data.p)).level()
        return super().penalty_on(data)

    def assembled(
        self, data: Data, penalty: float, rows: SparseRows, shares: Vector, **extras: object
    ) -> TigerFit:
        if (exact := np.flatnonzero(shares < EXACT_FIT)).size:
            raise TooDense(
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
        return self.from_standardized(data, *huge_tiger(standardized_rows(data), penalties))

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
        if not data.is_invertible:
            self._native(data, 0)
