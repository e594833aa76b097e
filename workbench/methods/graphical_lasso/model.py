"""The graphical lasso."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, cast

import numpy as np
import scipy
from numpy.typing import ArrayLike

from workbench.arrays import Array, Matrix, Vector, locked, symmetrized
from workbench.core.answers import traced
from workbench.core.estimator import backend
from workbench.core.graph_fit import PrecisionFit
from workbench.core.graph_setting import AnyGraph, edges_over
from workbench.core.result import NATIVE, Convergence
from workbench.core.scaling import Scaling
from workbench.core.sparse import SMALLEST_SPARSE
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.information import EBIC
from workbench.core.tuning.rules import ALWAYS_WHOLE
from workbench.core.tuning.tunable import Rule, Search, Tunable, checked_penalty
from workbench.data.base import Data
from workbench.data.factors import root_or_none
from workbench.data.inputs import as_data
from workbench.data.observations import Observations
from workbench.data.square import MatrixSetting, aligned, as_square_table, is_matrix, matrix_over
from workbench.errors import InputError, RecordError, UnsupportedError
from workbench.methods.graphical_lasso.path import Solve, swept, tracked
from workbench.methods.graphical_lasso.solver import Solution, graphical_lasso
from workbench.methods.graphical_lasso.sparse_solver import FEWEST_FROM_ROWS, lasso_from_rows
from workbench.methods.graphical_lasso.tracking import (
    EDGES,
    LOSS,
    MOST_FROM_COLD,
    MOST_TRACKED,
    RESIDUAL,
    STEPS,
    Optimum,
    polished,
)
from workbench.methods.penalized.rules import GRAPH_RULES, Automatic
from workbench.r.packages.glasso import adapter as r_glasso
from workbench.r.packages.huge import adapter as huge_glasso
from workbench.r.packages.huge.defects import wrongly_isolated
from workbench.r.packages.huge.selection import huge_curve, huge_path_fits
from workbench.r.packages.qgraph.adapter import QgraphTuning, qgraph_ebic
from workbench.runtime.settings import Count, NonNegative, Tolerance

# qgraph solves its whole grid in one call, which takes hours at a few hundred variables.
_QGRAPH_LIMIT = 150
_QGRAPH_ONLY = "qgraph only chooses by EBIC or BIC on its own grid; backend 'glasso' does the rest"


def _checked_penalty(name: str, penalty: object) -> float | Rule | MatrixSetting:
    if not is_matrix(penalty):
        return checked_penalty(name, penalty)
    matrix = MatrixSetting(penalty, "the penalty matrix")
    if (matrix.values < 0).any():
        raise InputError(f"the penalty matrix must not be negative, got {matrix.values.min():g}")
    return matrix


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CutFit(PrecisionFit):
    """`uncut_precision` is the lasso's optimum, before its entries below `cutoff` became zero."""

    uncut_precision: Matrix
    cutoff: float

    def facts(self) -> dict[str, object]:
        return super().facts() | {"cutoff": self.cutoff}


@dataclass(frozen=True, repr=False)
class GraphicalLasso(Tunable[PrecisionFit], Scaling):
    """Sparse precision matrix by lasso-penalised likelihood.

    Minimise ``tr(S K) - log det K + sum penalty_ij |K_ij|`` over K > 0 (Friedman, Hastie and
    Tibshirani 2008). S divides by n.

    Parameters
    ----------
    penalty : float, matrix or rule
        The lasso penalty: a number, a symmetric matrix, or a rule that chooses the number. A larger
        one gives fewer edges. The default rule is EBIC, or the chance level if rows are few or
        their tails heavy.
    penalize_diagonal : bool
        Whether the sum includes i = j, as it does by default in R's glasso.
    standardize : bool
        Whether S is the correlation matrix, and not the covariance. Results are in the input's
        units either way.
    zeros : graph, optional
        The entries of K to hold at zero: pairs of names or positions, or a boolean matrix.
    cutoff : float
        Entries of K that are smaller than this on the correlation scale are set to zero after the
        fit.
    tol : float
        The largest violation of the optimality conditions, on the correlation scale.
    max_iter : int
        The most sweeps over the variables. A fit that needs more is an error.

    Returns
    -------
    PrecisionFit
        From `fit`. It holds the matrices `precision`, `covariance`, `partial_correlation` and
        `adjacency`, and the `penalty`. If a rule chose that, `tuning` has its curve. `edges()`
        lists the edges, and `plot()` draws them.

    Examples
    --------
    >>> data = wb.BandDesign(5).sample(500, seed=1).data
    >>> fit = wb.GraphicalLasso(0.2).fit(data)
    >>> fit.edge_count, fit.precision.shape
    (4, (5, 5))
    """

    rules = GRAPH_RULES
    finds_graph = True

    penalty: Annotated[float | Rule | MatrixSetting | ArrayLike, _checked_penalty] = Automatic()
    _: KW_ONLY
    penalize_diagonal: bool = False
    standardize: bool = True
    zeros: AnyGraph | None = None
    cutoff: NonNegative = 0.0
    tol: Tolerance = 1e-6
    max_iter: Count = 10_000

    def fit(
        self, data: object, *, backend: str = NATIVE, seed: int | None = None, start: object = None
    ) -> PrecisionFit:
        """`start`, the fit or precision of a nearby problem, warm-starts the native solver."""
        if start is None:
            return super().fit(data, backend=backend, seed=seed)
        if backend != NATIVE:
            raise UnsupportedError(
                "only the native backend takes a warm start; R's can hang on one"
            )
        if self.tuning_rule is not None:
            raise InputError("start goes with a given penalty; a rule makes its own warm starts")
        checked = as_data(data)
        warm = _warm_start(start, checked)
        return self.answered(lambda: self._as_fit(checked, self._solve(checked, warm)), NATIVE)

    def descend(self, data: Data, penalties: Vector) -> Iterator[PrecisionFit]:
        models = (self.at(penalty) for penalty in penalties)
        if data.p > MOST_TRACKED:
            for solution in swept(self._solver(data), penalties, data.p):
                yield next(models)._as_fit(data, solution)
            return
        for precisions, outcomes in self.tracked_along(data, penalties):
            for precision, outcome in zip(precisions, outcomes.tolist(), strict=True):
                convergence = Convergence(int(outcome[STEPS]), outcome[RESIDUAL])
                yield next(models)._fit_of(data, precision / data.units, convergence)

    def scores_along(self, data: Data, penalties: Vector) -> Iterator[tuple[float, int]]:
        if data.p > MOST_TRACKED or self.cutoff:
            yield from super().scores_along(data, penalties)
            return
        for _, outcomes in self.tracked_along(data, penalties):
            deviances = data.require_n("EBIC") * outcomes[:, LOSS]
            counts = outcomes[:, EDGES].astype(np.int64)
            yield from zip(deviances.tolist(), counts.tolist(), strict=True)

    def _solver(self, data: Data) -> Solve:
        return lambda penalty, start: self.at(penalty)._solve(data, start)

    def tracked_along(self, data: Data, penalties: Vector) -> Iterator[tuple[Array, Matrix]]:
        """Stretches of a small problem's path, as `tracked` gives them."""
        problem = data.correlation, self.limits(data, 1.0), penalties
        return tracked(self._solver(data), *problem, self.tol, self.max_iter)

    def limits(self, data: Data, penalty: float) -> Matrix:
        """The weights at this penalty, on the correlation scale."""
        return self.weights(data, penalty) / (1.0 if self.standardize else data.units)

    def by_newton(self, data: Data, penalty: float) -> Optimum | None:
        """A small problem's optimum on the correlation scale, unless it needs the sweeps."""
        # The margin leaves room for the rounding in anyone else's check.
        margin = 0.9 * self.tol
        return polished(data.correlation, self.limits(data, penalty), None, margin, self.max_iter)

    def by_glasso(self, samples: Sequence[Data], penalties: list[float]) -> Array:
        """R's precisions on the working scale, with a sample for each penalty or one for all."""
        covs = np.dstack([self.working_matrix(sample) for sample in samples])
        weights = self.weights(samples[0], 1.0)
        return r_glasso.fit_precisions(covs, weights, penalties, self.tol, self.max_iter)

    def deviance_floor(self, data: Data, smallest_penalty: float) -> float:
        """The deviance is n (tr(S K) + log det W), and W has the largest feasible determinant.

        S shrunk towards its diagonal is feasible. Nor does any fit beat the unpenalised one.
        """
        if self.cutoff:
            return -np.inf
        eigenvalues = np.maximum(np.linalg.eigvalsh(data.correlation), 0)
        share = smallest_penalty / max(self.largest_penalty(data), smallest_penalty)
        with np.errstate(divide="ignore"):
            shrunk = np.log((1 - share) * eigenvalues + share).sum()
            unpenalized = data.p + np.log(eigenvalues).sum()
        return data.require_n("EBIC") * float(max(shrunk, unpenalized))

    def search(self, data: Data, backend: str, seed: int) -> Search:
        search = super().search(data, backend, seed)
        at_once = backend == "glasso" and data.p <= ALWAYS_WHOLE
        return GlassoSearch(self, search.rule, data, backend, seed) if at_once else search

    def package_curve(self, search: Search, grid: Vector) -> Tuning | None:
        if search.backend not in ("huge", "qgraph"):
            return None
        if not self.standardize or self.zeros is not None:
            raise UnsupportedError(
                f"{search.backend} tunes only on correlations and without forced zeros; "
                "backend 'glasso' does both"
            )
        if search.backend == "qgraph":
            return self._qgraph_curve(search, grid)
        if self.cutoff:
            raise UnsupportedError("huge.select has no cutoff; backend 'glasso' does")
        if not self.penalize_diagonal:
            raise UnsupportedError(
                "huge.select always penalises the diagonal: set penalize_diagonal=True "
                "(--penalize-diagonal), or use backend 'glasso'"
            )
        return huge_curve(search, grid, method="glasso", scr=False)

    def package_fits(self, data: Data, grid: Vector, backend: str) -> Iterable[PrecisionFit]:
        if backend != "huge":
            # qgraph takes its fits from glasso.
            yield from super().package_fits(data, grid, "glasso")
            return
        path, origin = traced(
            lambda: huge_path_fits(data, grid, method="glasso", scr=False), backend
        )
        for model, precision in zip(map(self.at, grid), path, strict=True):
            fit = model.from_working_scale(data, symmetrized(precision))
            yield fit.replaced(model=model, provenance=origin)

    def chosen_fit(self, search: Search, tuning: Tuning) -> PrecisionFit:
        if not isinstance(tuning, QgraphTuning):
            return super().chosen_fit(search, tuning)
        fit = self.settled(tuning).from_working_scale(search.data, tuning.precision)
        return fit.replaced(tuning=tuning.curve())

    def adopt(self, result: object, data: Data) -> PrecisionFit:
        """With a rule, the matrix is judged at the penalty that the rule chooses natively."""
        if self.tuning_rule is not None and not self.is_random:
            return self.at(self.fit(data).penalty).adopt(result, data)  # type: ignore[arg-type]
        precision = matrix_over(result, data.names, "the precision matrix")
        if self.cutoff:
            raise InputError("a matrix whose small entries were cut is no optimum to be judged")
        return self._fit_of(data, precision, Convergence())

    def works_from_rows(self, data: Observations) -> bool:
        """Whether the problem is large, and plain enough to be solved with no dense matrix."""
        plain = self.standardize and self.zeros is None and not self.cutoff
        one_number = isinstance(self.penalty, float) and self.penalty > 0
        return data.p >= FEWEST_FROM_ROWS and data.has_plain_rows and plain and one_number

    def weights(self, data: Data, penalty: float | None = None) -> Matrix:
        """The objective's penalty on every entry; infinite where a zero is forced.

        `penalty` takes the place of this question's own.
        """
        weights = np.full(
            (data.p, data.p), self._penalty_over(data) if penalty is None else penalty
        )
        if not self.penalize_diagonal:
            np.fill_diagonal(weights, 0.0)
        if self.zeros is not None:
            weights[edges_over(self.zeros, data.names)] = np.inf
        return weights

    def from_working_scale(
        self, data: Data, precision: Matrix, iterations: int | None = None
    ) -> PrecisionFit:
        return self._fit_of(data, precision / self.working_units(data), Convergence(iterations))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> PrecisionFit:
        if isinstance(data, Observations) and self.works_from_rows(data):
            penalty, columns = (
                self.penalty_on(data),
                np.subtract(data.values.T, data.mean[:, None], order="C"),
            )
            columns /= (data.scale * np.sqrt(data.n))[:, None]
            diagonal = penalty * self.penalize_diagonal
            found = lasso_from_rows(columns, penalty, diagonal, self.tol, self.max_iter)
            units = scipy.sparse.diags_array(1 / data.scale)
            convergence = Convergence(found.steps, found.residual)
            return self._fit_of(data, (units @ found.precision @ units).tocsr(), convergence)
        small = data.p <= MOST_FROM_COLD and isinstance(self.penalty, float) and self.penalty > 0
        if small and (optimum := self.by_newton(data, self.penalty_on(data))):
            convergence = Convergence(optimum.steps, optimum.residual)
            fit = self._fit_of(data, optimum.precision / data.units, convergence)
        else:
            fit = self._as_fit(data, self._solve(data, None))
        if self.cutoff and root_or_none(fit.precision) is None:
            raise InputError(
                f"with a cutoff of {self.cutoff:.3g} the estimate is not positive definite; "
                "lower the cutoff or raise the penalty"
            )
        return fit

    @backend("glasso")
    def _glasso(self, data: Data, seed: int) -> PrecisionFit:
        self._require_optimum(data)
        answer = r_glasso.fit_precision(
            self.working_matrix(data), self.weights(data), self.tol, self.max_iter
        )
        return self.from_working_scale(data, *answer)

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> PrecisionFit:
        if not isinstance(self.penalty, float) or self.zeros is not None:
            raise UnsupportedError(
                "huge takes no penalty matrix or forced zeros; backend 'glasso' does"
            )
        self._require_optimum(data)
        handed = huge_glasso.handed_matrix(
            self.working_matrix(data), self.penalty, penalize_diagonal=self.penalize_diagonal
        )
        at_risk = not self.penalize_diagonal and wrongly_isolated(handed, self.penalty).any()
        if at_risk and huge_glasso.drops_edges():
            raise UnsupportedError(
                "this huge loses edges with an unpenalised diagonal once the penalty reaches half "
                "a variance. It can check the fit with penalize_diagonal=True "
                "(--penalize-diagonal), and backend 'glasso' can check this one"
            )
        return self.from_working_scale(data, huge_glasso.fit_precision(handed, self.penalty))

    @backend("qgraph")
    def _qgraph(self, data: Data, seed: int) -> PrecisionFit:
        raise UnsupportedError(_QGRAPH_ONLY)

    def _qgraph_curve(self, search: Search, grid: Vector) -> Tuning:
        rule, data = search.rule, search.data
        if (
            not isinstance(rule, EBIC)
            or rule.grid is not None
            or (self.cutoff and not rule.threshold)
        ):
            raise UnsupportedError(_QGRAPH_ONLY)
        usable = data.p <= _QGRAPH_LIMIT and self.largest_penalty(data) > 0
        if not usable or not data.is_invertible:
            raise UnsupportedError(
                f"qgraph needs an invertible correlation matrix of 2 to {_QGRAPH_LIMIT} variables "
                "that is not diagonal; backend 'glasso' does not"
            )
        return qgraph_ebic(
            data.correlation,
            data.require_n(rule.criterion),
            grid,
            criterion=rule.criterion,
            gamma=rule.gamma,
            penalize_diagonal=self.penalize_diagonal,
            tol=self.tol,
            max_iter=self.max_iter,
            cut=rule.threshold,
        )

    def _solve(self, data: Data, start: Solution | None) -> Solution:
        self._require_optimum(data)
        weights: float | Matrix
        diagonal: float | Vector
        unit_scale = self.standardize or (data.scale == 1).all()
        if isinstance(self.penalty, float) and self.zeros is None and unit_scale:
            weights, diagonal = self.penalty, self.penalty * self.penalize_diagonal
        else:
            weights = self.weights(data) / (1.0 if unit_scale else data.units)
            diagonal = np.diag(weights)
        return graphical_lasso(
            data.correlation, weights, diagonal, tol=self.tol, max_sweeps=self.max_iter, start=start
        )

    def _as_fit(self, data: Data, solution: Solution) -> PrecisionFit:
        sparse = data.p >= SMALLEST_SPARSE and not self.cutoff
        precision = solution.precision(data.scale, sparse=sparse)
        return self._fit_of(data, precision, Convergence(solution.sweeps, solution.residual))

    def _fit_of(self, data: Data, optimum: Matrix, convergence: Convergence) -> PrecisionFit:
        penalty = self._penalty_over(data)
        if not self.cutoff:
            return PrecisionFit(
                data=data, precision=optimum, penalty=penalty, convergence=convergence
            )
        kept = (np.abs(optimum * data.units) >= self.cutoff) | np.eye(data.p, dtype=bool)
        return CutFit(
            data=data,
            precision=np.where(kept, optimum, 0.0),
            uncut_precision=optimum,
            cutoff=self.cutoff,
            penalty=penalty,
            convergence=convergence,
        )

    def _penalty_over(self, data: Data) -> float | Matrix:
        if isinstance(self.penalty, MatrixSetting):
            return locked(self.penalty.over(data.names))
        if self.searched:
            raise InputError(
                f"a bare matrix does not say which penalty {self.penalty!r} chose: give the "
                "number, or let wb.diagnose find it"
            )
        return self.penalty_on(data)

    def _require_optimum(self, data: Data) -> None:
        if not np.any(self._penalty_over(data)) and self.zeros is None:
            data.require_full_rank("a penalty of zero", "any positive penalty has an optimum")


def _warm_start(start: object, data: Data) -> Solution:
    given = start.to_frame() if isinstance(start, PrecisionFit) else start
    table = as_square_table(given, "start")
    precision = symmetrized(aligned(table, data.names, "start") * data.units)
    if np.linalg.eigvalsh(precision)[0] <= 0:
        raise InputError("start must be a positive definite precision matrix")
    return Solution.of_precision(precision)


@dataclass(frozen=True)
class GlassoSearch(Search):
    """Has glasso fit a grid in one call, and of a longer grid only the part that is new."""

    scored: dict[float, tuple[float, int]] = field(default_factory=dict, init=False)

    def scores(self, grid: Vector) -> Iterator[tuple[float, int]]:
        model, data = cast(GraphicalLasso, self.model), self.data
        if model.cutoff or not grid.all():
            return super().scores(grid)
        if new := [penalty for penalty in grid.tolist() if penalty not in self.scored]:
            try:
                stack = model.by_glasso([data], new) * (data.units / model.working_units(data))
                roots = np.linalg.cholesky(stack).diagonal(axis1=1, axis2=2)
            except (RecordError, np.linalg.LinAlgError):
                # An older record holds a call for each penalty, and a fit may be indefinite.
                return super().scores(grid)
            losses = np.tensordot(stack, data.correlation) - 2 * np.log(roots).sum(axis=1)
            counts = np.count_nonzero(np.triu(stack, 1), axis=(1, 2))
            scores = zip((data.require_n("EBIC") * losses).tolist(), counts.tolist(), strict=True)
            self.scored.update(zip(new, scores, strict=True))
        return map(self.scored.__getitem__, grid.tolist())
