"""The Gaussian likelihood with a concave or adaptive penalty on the precision matrix."""

import functools
import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Matrix, Vector, symmetrized
from workbench.data.base import Data
from workbench.data.square import aligned, as_square_table
from workbench.errors import ConvergenceError
from workbench.models.base import backend
from workbench.models.graphs.nodewise import require_optimum
from workbench.models.graphs.shaped import PenaltyTooSmall, ShapedEstimator, is_invertible
from workbench.models.shapes import concavity_in_use
from workbench.models.tuning.penalized import PenalizedGraphEstimator
from workbench.models.tuning.rules import Automatic, Rule
from workbench.native.penalties import Shape, penalty_slope
from workbench.native.precision.glasso import Solution, graphical_lasso
from workbench.native.precision.reweighted import reweighted_lasso
from workbench.native.regression.problem import PILOT_ACCURACY
from workbench.r import reweighted
from workbench.results.base import NATIVE, Convergence
from workbench.results.graph_estimates import ReweightedFit

_DEFAULT_RULE = Automatic(grid_size=30)


@dataclass(frozen=True, repr=False)
class PenalizedPrecision(ShapedEstimator[ReweightedFit], PenalizedGraphEstimator[ReweightedFit]):
    """Sparse precision matrix with a SCAD, MCP, adaptive or hard penalty.

    Minimise tr(S K) - log det K + sum P(|K_ij|) over i != j (Fan, Feng and Wu 2009). S divides by
    n, and is the correlation matrix if `standardize` is set. `penalty` is a number or a tuning
    rule, and `shape` and `concavity` give P. Concave shapes start from the graphical lasso and
    reach a stationary point. The adaptive pilot is the inverse of S, or the graphical lasso where
    there is none. `tol` bounds the violation of stationarity on the correlation scale.
    """

    penalty: float | Rule = _DEFAULT_RULE
    _: KW_ONLY
    shape: Shape = "scad"
    concavity: float | None = None
    standardize: bool = True
    tol: float = 1e-6
    max_iter: int = 10_000

    def descend(self, data: Data, penalties: Vector) -> Iterator[ReweightedFit]:
        """Only convex stages carry over, so a fit does not depend on the path that led to it."""
        plain = symmetrized(np.linalg.inv(data.correlation)) if self.has_plain_pilot(data) else None
        convex = None
        for penalty in map(float, penalties):
            require_optimum(data, penalty)
            convex = self._convex_stage(data, penalty, plain, convex)
            if plain is not None or self.shape == "lasso" or penalty == 0:
                convergence = Convergence(convex.sweeps, convex.residual)
                yield self._as_fit(data, penalty, convex.precision(), None, convergence)
            else:
                yield self._reweighted(data, penalty, convex)

    def largest_penalty(self, data: Data) -> float:
        if not self.has_plain_pilot(data):
            return super().largest_penalty(data)
        products = data.correlation * np.linalg.inv(data.correlation)
        return float(np.triu(np.abs(products), 1).max())

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        if not is_invertible(data):
            return -math.inf
        unpenalized = data.p + np.linalg.slogdet(data.correlation)[1]
        return data.require_n("an information criterion") * float(unpenalized)

    def adopt(self, result: object, data: Data) -> ReweightedFit:
        what = "the precision matrix"
        precision = aligned(as_square_table(result, what), data.names, what)
        return ReweightedFit(data=data, precision=precision, penalty=self.penalty_on(data))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ReweightedFit:
        return next(self.descend(data, np.array([self.penalty_on(data)])))

    @backend("glasso")
    def _glasso(self, data: Data, seed: int) -> ReweightedFit:
        if not is_invertible(data):
            # glasso can run without end where there is no estimate.
            self._native(data, seed)
        question = self.question_for_r(data)
        precision, first = reweighted.fit_precision(
            data.correlation, self.penalty_scale(data), question
        )
        pilot = first if self.shape == "adaptive" and not question.plain_pilot else None
        return self._as_fit(data, question.penalty, precision, pilot, Convergence())

    def _convex_stage(
        self, data: Data, penalty: float, pilot: Matrix | None, start: Solution | None
    ) -> Solution:
        shape: Shape = "lasso" if pilot is None else "adaptive"
        weights = self._slopes(data, penalty, shape, pilot, data.correlation)
        is_pilot = self.shape == "adaptive" and pilot is None
        tol = max(self.tol * PILOT_ACCURACY, 1e-12) if is_pilot else self.tol
        return graphical_lasso(
            data.correlation, weights, tol=tol, max_sweeps=self.max_iter, start=start
        )

    def _reweighted(self, data: Data, penalty: float, lasso: Solution) -> ReweightedFit:
        pilot = lasso.precision() if self.shape == "adaptive" else None
        slopes = functools.partial(self._slopes, data, penalty, self.shape, pilot)
        try:
            found = reweighted_lasso(data.correlation, slopes, lasso, self.tol, self.max_iter)
        except ConvergenceError as error:
            if is_invertible(data):
                raise
            raise PenaltyTooSmall(
                f"the covariance is singular, and at a penalty of {penalty:.3g} the {self.shape} "
                "penalty does not keep the precision finite; raise it, drop duplicate columns, or "
                "use wb.GraphicalLasso",
                penalty,
            ) from error
        convergence = Convergence(found.steps, found.residual)
        return self._as_fit(data, penalty, found.precision, pilot, convergence)

    def _slopes(
        self, data: Data, penalty: float, shape: Shape, pilot: Matrix | None, precision: Matrix
    ) -> Matrix:
        """The weights on the correlation scale, at a precision on that scale."""
        units = 1.0 if self.standardize else np.outer(data.scale, data.scale)
        concavity = concavity_in_use(shape, self.concavity)
        stated = None if pilot is None else pilot / units
        weights = penalty_slope(precision / units, shape, penalty, concavity, stated) / units
        np.fill_diagonal(weights, 0.0)
        return weights

    def _as_fit(
        self,
        data: Data,
        penalty: float,
        precision: Matrix,
        pilot: Matrix | None,
        convergence: Convergence,
    ) -> ReweightedFit:
        units = np.outer(data.scale, data.scale)
        return ReweightedFit(
            data=data,
            precision=precision / units,
            penalty=penalty,
            pilot=None if pilot is None else pilot / units,
            convergence=convergence,
        )
