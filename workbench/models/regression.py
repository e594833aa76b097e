"""Penalised linear regression of one column on the others."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from numbers import Integral

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.data.base import Data
from workbench.data.inputs import as_data
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.models.base import backend
from workbench.models.graphs.shaped import ShapedEstimator
from workbench.models.tuning.rules import Automatic, GridRule, Rule
from workbench.native.penalties import Shape
from workbench.native.regression.kernels import EXACT_FIT
from workbench.native.regression.path import regress_along
from workbench.r import reweighted
from workbench.r.graph_estimators import standardized_rows
from workbench.results.base import NATIVE, Convergence
from workbench.results.regression import RegressionFit, RegressionPath
from workbench.runtime.settings import require_number

_DEFAULT_RULE = Automatic()
_SINGULAR = 1e-8
# Wide problems are solved this many penalties at a time, so that a search can stop early.
_PENALTIES_PER_CALL, _WIDE = 10, 100


@dataclass(frozen=True, repr=False)
class PenalizedRegression(ShapedEstimator[RegressionFit]):
    """Sparse linear regression with a lasso, SCAD, MCP, adaptive or hard penalty.

    Minimise |y - a - X b|^2 / 2n + sum P(|b_k|), where y is the column `response`, by name or
    position, and X is all the others. With `standardize`, X and y both have unit variance in that
    objective; coefficients are in the input's units either way. `penalty` is a number or a rule:
    by default BIC, or EBIC if rows are few. Concave shapes start from the lasso and reach a
    stationary point. The adaptive pilot is least squares, or the lasso where that is not unique.
    """

    response: str | int  # type: ignore[misc]
    penalty: float | Rule = _DEFAULT_RULE
    _: KW_ONLY
    shape: Shape = "lasso"
    concavity: float | None = None
    standardize: bool = True
    tol: float = 1e-6
    max_iter: int = 10_000

    def __post_init__(self) -> None:
        if isinstance(self.response, bool) or not isinstance(self.response, str | Integral):
            raise InputError(f"response must be a column's name or position, got {self.response!r}")
        super().__post_init__()

    def position_in(self, data: Data) -> int:
        if data.p < 2:
            raise InputError("a regression needs at least one column besides the response")
        if str(self.response) in data.names:
            return data.names.index(str(self.response))
        if not isinstance(self.response, str) and -data.p <= self.response < data.p:
            return int(self.response) % data.p
        raise InputError(f"the response {self.response!r} is not one of {listed(data.names)}")

    def path(self, data: object, penalties: Iterable[float] | None = None) -> RegressionPath:
        """Fit each penalty in place of this one, from large to small with warm starts.

        By default: 100 log-spaced penalties from the empty model's down to a hundredth of it.
        """
        checked = as_data(data)
        if penalties is None:
            penalties = next(GridRule().grids(self.largest_penalty(checked)))
        given = np.asarray(list(penalties) if isinstance(penalties, Iterable) else [], object)
        if not given.size:
            raise InputError(f"a path needs a sequence of penalties, got {penalties!r}")
        grid = np.array([require_number("each penalty", value, at_least=0) for value in given])
        descent = self.descend(checked, distinct := np.unique(grid)[::-1])
        fits = {value: self.at(value).answered(descent.__next__, NATIVE) for value in distinct}
        return RegressionPath(grid, tuple(fits[value] for value in grid))

    def descend(self, data: Data, penalties: Vector) -> Iterator[RegressionFit]:
        position, problem = self.position_in(data), self.regression_problem(data)
        self._require_optimum(data, penalties[-1])
        pilot = self._least_squares(data) if self.shape == "adaptive" else None
        keeps_pilot = self.shape == "adaptive" and pilot is None
        step, start = _PENALTIES_PER_CALL if data.p > _WIDE else len(penalties), np.zeros(data.p)
        for first in range(0, len(penalties), step):
            some = penalties[first : first + step]
            path = regress_along(data.correlation, position, problem, some, pilot, start)
            start = path.lasso[-1]
            for at, penalty in enumerate(some.tolist()):
                yield RegressionFit(
                    data=data,
                    penalty=penalty,
                    position=position,
                    values=path.coefficients[at],
                    residual_share=float(path.variances[at]),
                    pilot=path.lasso[at] if keeps_pilot else None,
                    convergence=Convergence(int(path.iterations[at]), float(path.residuals[at])),
                )

    def has_plain_pilot(self, data: Data) -> bool:
        return self.shape == "adaptive" and self._least_squares(data) is not None

    def largest_penalty(self, data: Data) -> float:
        position, units = self.position_in(data), self.penalty_scale(data)
        pilot = self._least_squares(data) if self.shape == "adaptive" else None
        sizes = units if pilot is None else pilot * units[position]
        pulls = np.abs(data.correlation[position] * sizes * units[position])
        return float(np.delete(pulls, position).max())

    def deviance(self, fit: RegressionFit) -> float:
        """n log(RSS / n), for the standardised response."""
        self.require_unsaturated(fit, self.parameter_count(fit))
        n = fit.data.require_n("an information criterion")
        return n * math.log(max(fit.residual_share, EXACT_FIT))

    def parameter_count(self, fit: RegressionFit) -> int:
        return int(np.count_nonzero(fit.values))

    def log_candidates(self, data: Data) -> float:
        return math.log(data.p - 1)

    def held_out_loss(self, fit: RegressionFit, rows: Matrix) -> float:
        """The mean squared error of prediction, in the response's units."""
        errors = (rows[:, fit.position] - rows @ fit.values) * fit.data.scale[fit.position]
        return float(errors @ errors) / len(rows)

    def by_glmnet(self, data: Data, first: Matrix | None = None) -> RegressionFit:
        """`first` replaces the lasso with which the regression begins."""
        position, question = self.position_in(data), self.question_for_r(data)
        self._require_optimum(data, question.penalty)
        (values,), (pilot,) = reweighted.fit_regressions(
            standardized_rows(data), np.array([position]), self.penalty_scale(data), question, first
        )
        error = values - np.eye(1, data.p, position)[0]
        return RegressionFit(
            data=data,
            penalty=question.penalty,
            position=position,
            values=values,
            residual_share=max(float(error @ data.correlation @ error), 0.0),
            pilot=pilot if self.shape == "adaptive" and not question.plain_pilot else None,
        )

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> RegressionFit:
        return next(self.descend(data, np.array([self.penalty_on(data)])))

    @backend("glmnet")
    def _glmnet(self, data: Data, seed: int) -> RegressionFit:
        return self.by_glmnet(data)

    def _least_squares(self, data: Data) -> Vector | None:
        """The standardised coefficients over all columns, if they are unique."""
        if data.n is not None and data.n < data.p + (not data.mean_known):
            return None
        position = self.position_in(data)
        others = np.delete(np.arange(data.p), position)
        gram = data.correlation[np.ix_(others, others)]
        if np.linalg.eigvalsh(gram)[0] <= _SINGULAR:
            return None
        return np.insert(np.linalg.solve(gram, data.correlation[position, others]), position, 0.0)

    def _require_optimum(self, data: Data, penalty: float) -> None:
        if penalty == 0 and self._least_squares(data) is None:
            raise InputError(
                "a penalty of zero needs linearly independent predictors, and rows to spare; "
                "use a positive penalty"
            )
