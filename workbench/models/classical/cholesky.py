"""Covariance estimates from sparse regressions of each variable on its predecessors."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.data.base import Data
from workbench.data.factors import SINGULAR_PIVOT
from workbench.data.inputs import require_rows
from workbench.data.observations import Observations
from workbench.errors import InputError, UnsupportedError
from workbench.models.base import Estimator, backend
from workbench.models.tuning.penalized import PenalizedEstimator
from workbench.models.tuning.rows import held_out_rows, usable_folds
from workbench.models.tuning.rules import CrossValidation, Rule, checked_penalty
from workbench.native.covariance import cholesky
from workbench.native.covariance.multivariate import square_root
from workbench.r import classical as r
from workbench.r.reweighted import require_finished
from workbench.results.base import NATIVE, OWN_SCRIPT
from workbench.results.cholesky import CholeskyFit
from workbench.results.sparse_covariance import BandwidthTuning
from workbench.runtime.settings import require_count, require_flag, require_number

# A and D on the correlation scale, at a bandwidth.
Solver = Callable[[Data, int], tuple[Matrix, Vector]]

_GGM_TOL = 1e-12


@dataclass(frozen=True, repr=False)
class BandedCholesky(Estimator[CholeskyFit]):
    """Banded precision matrix by regressing each variable on its nearest predecessors.

    This is the maximum likelihood estimate under a graph that joins columns at most `bandwidth`
    apart (Wu and Pourahmadi 2003; Bickel and Levina 2008), so the columns' order matters. By
    default the bandwidth minimises the held-out Gaussian loss, among the first `grid_size` of the
    rule or those in its `grid`.
    """

    bandwidth: int | CrossValidation = dataclasses.field(default=CrossValidation())

    def __post_init__(self) -> None:
        if not isinstance(self.bandwidth, CrossValidation):
            self.normalize(bandwidth=require_count("bandwidth", self.bandwidth, at_least=0))
        elif self.bandwidth.grid is not None and (np.array(self.bandwidth.grid) % 1).any():
            raise InputError("a grid of bandwidths must hold whole numbers")

    @property
    def is_random(self) -> bool:
        return isinstance(self.bandwidth, CrossValidation) and self.bandwidth.random_state is None

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CholeskyFit:
        return self._fit_by(_least_squares, data, seed)

    @backend("ggm")
    def _ggm(self, data: Data, seed: int) -> CholeskyFit:
        if isinstance(self.bandwidth, CrossValidation):
            raise UnsupportedError("ggm does not choose a bandwidth; backend 'script' does")
        try:
            data.require_full_rank("ggm", "backend 'script' does not")
        except InputError as error:
            raise UnsupportedError(str(error)) from None
        return self._fit_by(_by_ggm, data, seed)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> CholeskyFit:
        return self._fit_by(_by_script, data, seed)

    def _fit_by(self, solve: Solver, data: Data, seed: int) -> CholeskyFit:
        rule = self.bandwidth
        if not isinstance(rule, CrossValidation):
            return dataclasses.replace(_in_units(data, *solve(data, rule)), bandwidth=rule)
        rows = require_rows(data, "cross-validation", "give the bandwidth as a number", gaps=True)
        tuning = _cross_validate(solve, rule, rows, seed)
        chosen = int(tuning.penalty)
        fit = _in_units(data, *solve(data, chosen))
        return dataclasses.replace(fit, bandwidth=chosen, tuning=tuning, notes=tuning.notes)


@dataclass(frozen=True, repr=False)
class LassoCholesky(PenalizedEstimator[CholeskyFit]):
    """Positive definite estimate by a lasso of each variable on all its predecessors.

    Row j of A minimises |x_j - X a|^2 / (2 n) + penalty * sum |a_k| over earlier columns, which
    are standardised if `standardize` is set. With D the residual sums of squares over n, the
    precision is (I - A)' D^-1 (I - A), after Huang, Liu, Pourahmadi and Liu (2006). The columns'
    order matters. `tol` bounds the violation of the optimality conditions on the correlation scale.
    """

    penalty: float | Rule = dataclasses.field(default=CrossValidation())
    _: KW_ONLY
    standardize: bool = True
    tol: float = 1e-8

    def __post_init__(self) -> None:
        require_flag("standardize", self.standardize)
        self.normalize(
            penalty=checked_penalty(self.penalty),
            tol=require_number("tol", self.tol, at_least=1e-13, at_most=0.1),
        )

    def weights(self, data: Data) -> Matrix:
        """The penalty on each coefficient between standardised variables."""
        assert isinstance(self.penalty, float)
        return self.penalty / np.outer(self.penalty_scale(data), self.penalty_scale(data))

    def parameter_count(self, fit: CholeskyFit) -> int:
        return int(np.count_nonzero(fit.coefficients))

    def descend(self, data: Data, penalties: Vector) -> Iterator[CholeskyFit]:
        coefficients = None
        for penalty in penalties:
            model = self.at(penalty)
            model._require_unique(data)
            coefficients = cholesky.lasso_regressions(
                data.correlation, model.weights(data), self.tol, coefficients
            )
            innovations = cholesky.residual_variances(data.correlation, coefficients)
            yield dataclasses.replace(
                _in_units(data, coefficients, innovations), penalty=float(penalty)
            )

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CholeskyFit:
        return next(self.descend(data, np.array([self.penalty])))

    @backend("glmnet")
    def _glmnet(self, data: Data, seed: int) -> CholeskyFit:
        self._require_unique(data)
        assert isinstance(self.penalty, float)
        # glmnet's threshold is on squared changes.
        threshold = max((self.tol / 1000) ** 2, 1e-28)
        answer = r.ask(
            "cholesky", "lasso", "glmnet",
            rows=_standardized_rows(data), weights=self.weights(data), threshold=threshold,
        )  # fmt: skip
        require_finished(answer)
        return dataclasses.replace(_in_units(data, **answer), penalty=self.penalty)

    def _require_unique(self, data: Data) -> None:
        if self.penalty == 0:
            data.require_full_rank("a penalty of zero", "take a positive penalty")
        if (twins := np.argwhere(np.abs(np.triu(data.correlation, 1)) > 1 - SINGULAR_PIVOT)).size:
            first, second = (data.names[index] for index in twins[0])
            raise InputError(
                f"columns {first!r} and {second!r} are perfectly correlated, so the lasso has no "
                "single answer; drop one"
            )


def _standardized_rows(data: Data) -> Matrix:
    """The data's, or else any with the same correlation matrix and a mean of zero."""
    if isinstance(data, Observations) and data.has_plain_rows and not data.mean_known:
        return data.standardized()
    root = square_root(data.correlation).T
    rows: Matrix = np.vstack([root, -root]) * np.sqrt(len(root))
    return rows


def _in_units(data: Data, coefficients: Matrix, innovations: Vector) -> CholeskyFit:
    if (exact := innovations <= SINGULAR_PIVOT).any():
        raise InputError(
            f"column {data.names[exact.argmax()]!r} is fitted exactly by its predecessors; "
            "raise the penalty"
        )
    scale = data.scale
    return CholeskyFit(
        data=data,
        covariance=cholesky.covariance_of(coefficients, innovations) * np.outer(scale, scale),
        coefficients=coefficients * scale[:, None] / scale,
        innovations=innovations * scale**2,
    )


def _least_squares(data: Data, bandwidth: int) -> tuple[Matrix, Vector]:
    needed = min(bandwidth + 1, data.p) + (not data.mean_known)
    advice = "take a smaller bandwidth, or wb.LassoCholesky()"
    if data.n is not None and data.n < needed:
        raise InputError(f"bandwidth {bandwidth} needs n >= {needed}, got n={data.n}; {advice}")
    dependent = InputError(
        f"columns within {bandwidth} of each other are linearly dependent; {advice}"
    )
    try:
        coefficients, innovations = cholesky.banded_regressions(data.correlation, bandwidth)
    except np.linalg.LinAlgError:
        raise dependent from None
    if innovations.min() <= SINGULAR_PIVOT * (1 + np.sum(coefficients**2, axis=1).max()):
        raise dependent
    return coefficients, innovations


def _by_script(data: Data, bandwidth: int) -> tuple[Matrix, Vector]:
    _least_squares(data, bandwidth)  # refuses what has no answer
    answer = r.ask("cholesky", "banded", correlation=data.correlation, bandwidth=bandwidth)
    return answer["coefficients"], answer["innovations"]


def _by_ggm(data: Data, bandwidth: int) -> tuple[Matrix, Vector]:
    distance = np.abs(np.subtract.outer(np.arange(data.p), np.arange(data.p)))
    band = (distance > 0) & (distance <= bandwidth)
    fitted = r.concentration_graph(data.correlation, band, data.n or 1, _GGM_TOL)["covariance"]
    answer = r.ask("cholesky", "decomposed", covariance=fitted)
    return answer["coefficients"], answer["innovations"]


def _cross_validate(
    solve: Solver, rule: CrossValidation, data: Observations, seed: int
) -> BandwidthTuning:
    folds, notes = usable_folds(data, rule.fold_of_rows(data, seed))
    try:
        trainings = [data.take(np.delete(np.arange(data.n), fold)) for fold in folds]
        tests = [held_out_rows(data, *pair) for pair in zip(trainings, folds, strict=True)]
    except InputError as error:
        raise InputError(f"in one fold of the cross-validation, {error}") from error
    grid = np.arange(min(rule.grid_size, data.p)) if rule.grid is None else np.sort(rule.grid)
    losses = []
    for bandwidth in grid:
        try:
            fits = [solve(training, int(bandwidth)) for training in trainings]
        except InputError:
            # Every wider band is singular too.
            if rule.grid is not None:
                raise
            break
        losses.append([_loss(rows, *fit) for rows, fit in zip(tests, fits, strict=True)])
    sizes = [len(fold) for fold in folds]
    values = np.average(losses, axis=1, weights=sizes)
    variance = np.average((losses - values[:, None]) ** 2, axis=1, weights=sizes) / (len(folds) - 1)
    chosen = rule.choose(values)
    widest = chosen == len(grid) - 1 and grid[-1] < data.p - 1
    return BandwidthTuning(
        criterion=rule.criterion,
        penalties=grid[: len(values)].astype(float),
        values=values,
        chosen=chosen,
        standard_error=np.sqrt(variance),
        notes=notes
        + ("The choice is the widest band of the grid; a wider one may be better.",) * bool(widest),
    )


def _loss(rows: Matrix, coefficients: Matrix, innovations: Vector) -> float:
    errors = np.mean((rows - rows @ coefficients.T) ** 2, axis=0)
    return float(np.sum(errors / innovations + np.log(innovations)))
