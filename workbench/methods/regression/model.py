"""Penalised linear regression of one column on the others."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from numbers import Integral

import numpy as np

from workbench.arrays import NEARLY_SINGULAR, Matrix, Vector
from workbench.core.estimator import backend
from workbench.core.result import Convergence
from workbench.core.tuning.grid import Grid
from workbench.core.tuning.tunable import Penalty, Tunable
from workbench.data.base import Data
from workbench.data.rows import standardized_rows
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.kernels.penalties import Shape
from workbench.kernels.regression import EXACT_FIT
from workbench.methods.penalized import in_r as reweighted
from workbench.methods.penalized.rules import LIKELIHOOD_RULES, Automatic
from workbench.methods.penalized.shaped import ShapedTolerance, Shaping, require_unsaturated
from workbench.methods.regression.result import RegressionFit, RegressionPath
from workbench.methods.regression.solver import regress_along
from workbench.runtime.settings import Count

# Wide problems are solved this many penalties at a time, so that a search can stop early.
_PENALTIES_PER_CALL, _WIDE = 10, 100


@dataclass(frozen=True, repr=False)
class PenalizedRegression(Tunable[RegressionFit]):
    """Sparse linear regression with a lasso, SCAD, MCP, adaptive or hard penalty.

    Minimise ``|y - a - X b|^2 / 2n + sum P(|b_k|)``, where X holds all the columns but the response
    y. Concave shapes start from the lasso and reach a stationary point.

    Parameters
    ----------
    response : str or int
        The column y, by name or position.
    penalty : float or rule
        The size of the penalty P, or a rule that chooses it. The default rule is BIC, or EBIC if
        rows are few.
    shape : {"lasso", "scad", "mcp", "adaptive", "hard"}
        The form of P. The adaptive lasso's pilot is least squares, or the lasso where that is not
        unique.
    concavity : float, optional
        SCAD's a, above 2 and by default 3.7, or MCP's gamma, above 1 and by default 3.
    standardize : bool
        Whether X and y both have unit variance in the objective. Coefficients are in the input's
        units either way.
    tol : float
        The largest violation of the optimality conditions, on the correlation scale.
    max_iter : int
        The limit on the solver's iterations at each penalty.
    """

    rules = LIKELIHOOD_RULES
    path_grid = Grid()
    path_type = RegressionPath

    response: str | int
    penalty: Penalty = Automatic()
    _: KW_ONLY
    shape: Shape = "lasso"
    concavity: float | None = None
    standardize: bool = True
    tol: ShapedTolerance = 1e-6
    max_iter: Count = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.response, bool) or not isinstance(self.response, str | Integral):
            raise InputError(f"response must be a column's name or position, got {self.response!r}")
        self.shaping.require_suited_to(self.penalty)

    @property
    def shaping(self) -> Shaping:
        return Shaping(self.tol, self.max_iter, self.shape, self.concavity, self.standardize)

    def position_in(self, data: Data) -> int:
        if data.p < 2:
            raise InputError("a regression needs at least one column besides the response")
        if str(self.response) in data.names:
            return data.names.index(str(self.response))
        if not isinstance(self.response, str) and -data.p <= self.response < data.p:
            return int(self.response) % data.p
        raise InputError(f"the response {self.response!r} is not one of {listed(data.names)}")

    def descend(self, data: Data, penalties: Vector) -> Iterator[RegressionFit]:
        position, units = self.position_in(data), np.array(self.penalty_scale(data))
        self._require_optimum(data, penalties[-1])
        pilot = self._least_squares(data) if self.shape == "adaptive" else None
        keeps_pilot = self.shape == "adaptive" and pilot is None
        step, start = _PENALTIES_PER_CALL if data.p > _WIDE else len(penalties), np.zeros(data.p)
        for first in range(0, len(penalties), step):
            some = penalties[first : first + step]
            path = regress_along(
                data.correlation, position, self.shaping, units, some, pilot, start
            )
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
        require_unsaturated(fit, self.parameter_count(fit))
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
        position = self.position_in(data)
        self._require_optimum(data, penalty := self.penalty_on(data))
        question = self.shaping.for_r(penalty, plain := self.has_plain_pilot(data))
        (values,), (pilot,) = reweighted.fit_regressions(
            standardized_rows(data), np.array([position]), self.penalty_scale(data), question, first
        )
        error = values - np.eye(1, data.p, position)[0]
        return RegressionFit(
            data=data,
            penalty=penalty,
            position=position,
            values=values,
            residual_share=max(float(error @ data.correlation @ error), 0.0),
            pilot=pilot if self.shape == "adaptive" and not plain else None,
        )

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
        if np.linalg.eigvalsh(gram)[0] <= NEARLY_SINGULAR:
            return None
        return np.insert(np.linalg.solve(gram, data.correlation[position, others]), position, 0.0)

    def _require_optimum(self, data: Data, penalty: float) -> None:
        if penalty == 0 and self._least_squares(data) is None:
            raise InputError(
                "a penalty of zero needs linearly independent predictors, and rows to spare; "
                "use a positive penalty"
            )
