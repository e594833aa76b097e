"""The Gaussian likelihood with a concave or adaptive penalty on the precision matrix."""

import functools
import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from workbench.arrays import Matrix, Vector, symmetrized
from workbench.core.estimator import backend
from workbench.core.graph_fit import PrecisionFit
from workbench.core.result import Convergence
from workbench.core.tuning.tunable import Penalty, TooDense, Tunable
from workbench.data.base import Data
from workbench.data.square import matrix_over
from workbench.errors import ConvergenceError, InputError
from workbench.kernels.penalties import Shape, penalty_slope
from workbench.methods.graphical_lasso.path import batches
from workbench.methods.graphical_lasso.reweighted_solver import reweighted_lasso
from workbench.methods.graphical_lasso.solver import Solution, graphical_lasso
from workbench.methods.graphical_lasso.tracking import Optimum
from workbench.methods.penalized import in_r as reweighted
from workbench.methods.penalized.rules import GRAPH_RULES, Automatic
from workbench.methods.penalized.shaped import (
    PILOT_ACCURACY,
    ShapedTolerance,
    Shaping,
    concavity_in_use,
    require_optimum,
)
from workbench.runtime.replicates import blas_threads_for
from workbench.runtime.settings import Count
from workbench.runtime.threads import thread_map


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReweightedFit(PrecisionFit):
    """An adaptive or one-step fit keeps the graphical lasso that set its weights as `pilot`."""

    pilot: Matrix | None = None


@dataclass(frozen=True, repr=False)
class PenalizedPrecision(Tunable[ReweightedFit]):
    """Sparse precision matrix with a SCAD, MCP, adaptive or hard penalty.

    Minimise ``tr(S K) - log det K + sum P(|K_ij|)`` over i != j (Fan, Feng and Wu 2009). S divides
    by n. Concave shapes start from the graphical lasso and reach a stationary point.

    Parameters
    ----------
    penalty : float or rule
        The size of the penalty P, or a rule that chooses it.
    shape : {"scad", "mcp", "adaptive", "hard", "lasso"}
        The form of P. The adaptive lasso's pilot is the inverse of S, or the graphical lasso where
        there is none.
    concavity : float, optional
        SCAD's a, above 2 and by default 3.7, or MCP's gamma, above 1 and by default 3.
    one_step : bool
        Whether to solve only one lasso, weighted by the slopes of a concave P at the graphical
        lasso (Zou and Li 2008). That is quicker, and is another estimator, whose graph can differ.
    standardize : bool
        Whether S is the correlation matrix. Results are in the input's units either way.
    tol : float
        The largest violation of stationarity, on the correlation scale.
    max_iter : int
        The most reweighting steps, and the most sweeps of each graphical lasso within them.
    """

    rules = GRAPH_RULES
    finds_graph = True

    penalty: Penalty = Automatic(grid_size=30)
    _: KW_ONLY
    shape: Shape = "scad"
    concavity: float | None = None
    one_step: bool = False
    standardize: bool = True
    tol: ShapedTolerance = 1e-6
    max_iter: Count = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.shaping.require_suited_to(self.penalty)
        if self.one_step and self.shape in ("lasso", "adaptive"):
            raise InputError(
                f"one_step belongs to the shapes 'scad', 'mcp' and 'hard', not to {self.shape!r}"
            )

    @property
    def shaping(self) -> Shaping:
        return Shaping(self.tol, self.max_iter, self.shape, self.concavity, self.standardize)

    def descend(self, data: Data, penalties: Vector) -> Iterator[ReweightedFit]:
        """Only convex stages carry over, so a fit does not depend on the path that led to it."""
        has_plain, convex = self.shaping.has_plain_pilot(data), None
        plain = symmetrized(np.linalg.inv(data.correlation)) if has_plain else None

        def finished(stage: tuple[float, Solution]) -> ReweightedFit:
            penalty, convex = stage
            if plain is None and self.shape != "lasso" and penalty > 0:
                return self._reweighted(data, penalty, convex)
            convergence = Convergence(convex.sweeps, convex.residual)
            return self._as_fit(data, penalty, convex.precision(), None, convergence)

        for batch in batches(penalties, data.p):
            stages = []
            for penalty in batch:
                require_optimum(data, penalty)
                convex = self._convex_stage(data, penalty, plain, convex)
                stages.append((penalty, convex))
            with blas_threads_for(data.p):
                fits = thread_map(finished, stages)
            yield from fits

    def largest_penalty(self, data: Data) -> float:
        if not self.shaping.has_plain_pilot(data):
            return super().largest_penalty(data)
        products = data.correlation * np.linalg.inv(data.correlation)
        return float(np.triu(np.abs(products), 1).max())

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        if not data.is_invertible:
            return -math.inf
        unpenalized = data.p + np.linalg.slogdet(data.correlation)[1]
        return data.require_n("an information criterion") * float(unpenalized)

    def adopt(self, result: object, data: Data) -> ReweightedFit:
        precision = matrix_over(result, data.names, "the precision matrix")
        return ReweightedFit(data=data, precision=precision, penalty=self.penalty_on(data))

    @backend("glasso")
    def _glasso(self, data: Data, seed: int) -> ReweightedFit:
        if not data.is_invertible:
            # glasso can run without end where there is no estimate.
            self._native(data, seed)
        penalty, plain = self.penalty_on(data), self.shaping.has_plain_pilot(data)
        shaping = replace(self.shaping, max_iter=1) if self.one_step else self.shaping
        asked = data.correlation, self.penalty_scale(data), shaping.for_r(penalty, plain)
        precision, first = reweighted.fit_precision(*asked)
        pilot = first if self._has_pilot and not plain else None
        return self._as_fit(data, penalty, precision, pilot, Convergence())

    @property
    def _has_pilot(self) -> bool:
        """Whether one earlier estimate fixes the weights."""
        return self.shape == "adaptive" or self.one_step

    def _convex_stage(
        self, data: Data, penalty: float, pilot: Matrix | None, start: Solution | None
    ) -> Solution:
        shape: Shape = "lasso" if pilot is None else "adaptive"
        weights = self._slopes(data, penalty, shape, pilot, data.correlation)
        is_pilot = self._has_pilot and pilot is None
        tol = max(self.tol * PILOT_ACCURACY, 1e-12) if is_pilot else self.tol
        return self._lasso(data, weights, tol, start)

    def _lasso(self, data: Data, weights: Matrix, tol: float, start: Solution | None) -> Solution:
        return graphical_lasso(
            data.correlation, weights, tol=tol, max_sweeps=self.max_iter, start=start
        )

    def _reweighted(self, data: Data, penalty: float, lasso: Solution) -> ReweightedFit:
        pilot = lasso.precision() if self._has_pilot else None
        slopes = functools.partial(self._slopes, data, penalty, self.shape, pilot)
        try:
            if pilot is None:
                found = reweighted_lasso(data.correlation, slopes, lasso, self.tol, self.max_iter)
            else:
                final = self._lasso(data, slopes(pilot), self.tol, lasso)
                found = Optimum(final.precision(), final.sweeps, final.residual)
        except ConvergenceError as error:
            if data.is_invertible:
                raise
            raise TooDense(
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
        units = 1.0 if self.standardize else data.units
        concavity = concavity_in_use(shape, self.concavity)
        working = None if pilot is None else pilot / units
        weights = penalty_slope(precision / units, shape, penalty, concavity, working) / units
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
        units = data.units
        return ReweightedFit(
            data=data,
            precision=precision / units,
            penalty=penalty,
            pilot=None if pilot is None else pilot / units,
            convergence=convergence,
        )
