"""What the estimators that regress each variable on the others share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, TypeVar, cast

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.core.estimator import backend
from workbench.core.result import Convergence
from workbench.core.tuning.tunable import Tunable
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.rows import standardized_rows
from workbench.kernels.regression import EXACT_FIT
from workbench.kernels.sparse_rows import SparseRows
from workbench.methods.neighborhoods import solver as nodes
from workbench.methods.neighborhoods import wide_solver as wide
from workbench.methods.neighborhoods.result import NeighborhoodFit
from workbench.methods.penalized import in_r as reweighted
from workbench.methods.penalized.rules import GRAPH_RULES
from workbench.methods.penalized.shaped import Shaping, require_optimum, require_unsaturated

F = TypeVar("F", bound=NeighborhoodFit)

# Past this many variables, and with fewer rows, the correlation matrix is never formed.
WIDE = 4000


@dataclass(frozen=True, repr=False)
class NodewiseEstimator(Tunable[F], ABC):
    """A subclass has the settings `penalty` and `rule`, and puts the others in `shaping`."""

    rules = GRAPH_RULES
    finds_graph = True
    result_type: ClassVar[type[NeighborhoodFit]] = NeighborhoodFit

    def __post_init__(self) -> None:
        super().__post_init__()
        self.shaping.require_suited_to(self.tuning_rule)

    @property
    @abstractmethod
    def shaping(self) -> Shaping: ...

    def has_plain_pilot(self, data: Data) -> bool:
        return self.shaping.has_plain_pilot(data)

    def descend(self, data: Data, penalties: Vector) -> Iterator[F]:
        rows = _wide_rows(data)
        solver = nodes.gram_solver(data.correlation) if rows is None else wide.wide_solver(rows)
        units, solution, pilot = np.array(self.penalty_scale(data)), None, None
        if self.has_plain_pilot(data):
            pilot = nodes.as_sparse_rows(nodes.least_squares_pilot(data.correlation))
        for penalty in map(float, penalties):
            require_optimum(data, penalty)
            solution = nodes.regress_nodes(solver, self.shaping, units, penalty, solution, pilot)
            final, lasso = solution.final, solution.lasso_pilot
            yield self.assembled(
                data, penalty, final.coefficients, final.variances,
                pilot=None if lasso is None else self._fit_of(data, penalty, lasso.coefficients,
                                                              lasso.variances),
                convergence=Convergence(final.iterations, float(final.residuals.max())),
            )  # fmt: skip

    def assembled(
        self, data: Data, penalty: float, rows: SparseRows, shares: Vector, **extras: object
    ) -> F:
        """The native answer as a fit."""
        return self._fit_of(data, penalty, rows, shares, **extras)

    def from_standardized(
        self, data: Data, coefficients: Matrix, shares: Vector | None = None, **extras: object
    ) -> F:
        """A dense answer from elsewhere as a fit."""
        if shares is None:
            errors = np.eye(data.p) - coefficients
            shares = np.maximum(np.sum((errors @ data.correlation) * errors, axis=1), 0.0)
        rows = nodes.as_sparse_rows(coefficients)
        return self._fit_of(data, self.penalty_on(data), rows, shares, **extras)

    def by_glmnet(self, data: Data, first: Matrix | None = None) -> F:
        """`first` replaces the lasso with which each regression begins."""
        require_optimum(data, penalty := self.penalty_on(data))
        question = self.shaping.for_r(penalty, plain := self.has_plain_pilot(data))
        coefficients, first = reweighted.fit_regressions(
            standardized_rows(data), np.arange(data.p), self.penalty_scale(data), question, first
        )
        lasso_pilot = self.shaping.shape == "adaptive" and not plain
        pilot = self.from_standardized(data, first) if lasso_pilot else None
        return self.from_standardized(data, coefficients, pilot=pilot)

    def largest_penalty(self, data: Data) -> float:
        units = self.penalty_scale(data)
        if self.has_plain_pilot(data):
            pilot = nodes.least_squares_pilot(data.correlation)
            return float(np.abs(data.correlation * pilot * units[:, None] ** 2).max())
        rows = _wide_rows(data)
        return super().largest_penalty(data) if rows is None else wide.largest_product(rows, units)

    def deviance(self, fit: F) -> float:
        """The sum over the regressions of n log(RSS / n)."""
        require_unsaturated(fit, np.bincount(fit.responses).max(initial=0))
        shares = np.maximum(fit.residual_shares, EXACT_FIT)
        return fit.data.require_n("an information criterion") * float(np.log(shares).sum())

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        if not data.is_invertible:
            return -math.inf
        least_squares = -np.log(np.diag(np.linalg.inv(data.correlation))).sum()
        return data.require_n("an information criterion") * float(least_squares)

    def parameter_count(self, fit: F) -> int:
        return len(fit.values)

    def log_candidates(self, data: Data) -> float:
        return math.log(data.p)

    def held_out_loss(self, fit: F, rows: Matrix) -> float:
        """The squared error of prediction, summed over the standardised variables."""
        scale = fit.data.scale
        predicted = (fit.sparse_coefficients @ (rows * scale).T).T / scale
        return float(np.sum((rows - predicted) ** 2)) / len(rows)

    def doubles_in_fit(self, data: Data) -> float:
        return 10 * data.p

    @backend("glmnet")
    def _glmnet(self, data: Data, seed: int) -> F:
        return self.by_glmnet(data)

    def _fit_of(
        self, data: Data, penalty: float, rows: SparseRows, shares: Vector, **extras: object
    ) -> F:
        # The copies are locked, while the solver goes on with its own.
        fit = self.result_type(
            data=data,
            penalty=penalty,
            responses=rows.row_indices(),
            predictors=rows.members.copy(),
            values=rows.values.copy(),
            residual_shares=shares,
            rule=vars(self)["rule"],
            **extras,  # type: ignore[arg-type]
        )
        return cast(F, fit)


def _wide_rows(data: Data) -> Matrix | None:
    if isinstance(data, Observations) and data.p > max(WIDE, data.n) and data.has_plain_rows:
        return data.standardized()
    return None
