"""Covariance estimates from sparse regressions of each variable on its predecessors."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

import numpy as np

from workbench.arrays import SINGULAR, Indices, Matrix, Vector, outer
from workbench.core.estimator import backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.core.tuning.grid import Grid
from workbench.core.tuning.held_out import CrossValidation, RandomSplits
from workbench.core.tuning.tunable import (
    Bandwidth,
    Penalty,
    Search,
    Split,
    TooDense,
    Tunable,
)
from workbench.data.base import Data
from workbench.data.rows import standardized_rows
from workbench.errors import InputError, UnsupportedError
from workbench.methods.cholesky import solver as cholesky
from workbench.methods.cholesky.result import CholeskyFit
from workbench.methods.penalized.in_r import require_finished
from workbench.methods.penalized.rules import LIKELIHOOD_RULES
from workbench.r import classical as r
from workbench.r.packages.ggm.adapter import concentration_graph
from workbench.runtime.settings import number

_GGM_TOL = 1e-12


@dataclass(frozen=True, repr=False)
class BandedCholesky(Tunable[CholeskyFit]):
    """Banded precision matrix by regressing each variable on its nearest predecessors.

    This is the maximum likelihood estimate under a graph that joins columns at most `bandwidth`
    apart (Wu and Pourahmadi 2003; Bickel and Levina 2008), so the columns' order matters.

    Parameters
    ----------
    bandwidth : int or rule
        The number of predecessors in each regression. A rule minimises the held-out Gaussian loss,
        among its first `grid_size` bandwidths or those in its `grid`.
    """

    tuned_fields = ("bandwidth",)
    rules = (CrossValidation, RandomSplits)

    bandwidth: Bandwidth = CrossValidation()

    def grids(self, rule: Grid, data: Data, setting: str) -> list[Indices]:
        return [rule.bandwidths(np.arange(min(rule.grid_size, data.p)))]

    def is_densest(self, value: float, data: Data) -> bool:
        return value >= data.p - 1

    def split_losses(self, search: Search, grid: Vector) -> Callable[[Split], list[float]]:
        """They follow from the regressions, which spares forming each covariance."""
        if search.backend == "ggm":
            raise UnsupportedError("ggm does not choose a bandwidth; backend 'script' does")
        regress = _least_squares if search.backend == NATIVE else _by_script

        def losses(split: Split) -> list[float]:
            training, rows = self.parts(search, split)
            return [_loss(rows, *regress(training, bandwidth)) for bandwidth in grid.tolist()]

        return losses

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CholeskyFit:
        return self._fit_by(_least_squares, data)

    @backend("ggm")
    def _ggm(self, data: Data, seed: int) -> CholeskyFit:
        try:
            data.require_full_rank("ggm", "backend 'script' does not")
        except InputError as error:
            raise UnsupportedError(str(error)) from None
        return self._fit_by(_by_ggm, data)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> CholeskyFit:
        return self._fit_by(_by_script, data)

    def _fit_by(
        self, regress: Callable[[Data, int], tuple[Matrix, Vector]], data: Data
    ) -> CholeskyFit:
        bandwidth = int(self.penalty_on(data))
        return _in_units(data, *regress(data, bandwidth)).replaced(bandwidth=bandwidth)


@dataclass(frozen=True, repr=False)
class LassoCholesky(Tunable[CholeskyFit]):
    """Positive definite estimate by a lasso of each variable on all its predecessors.

    Row j of A minimises ``|x_j - X a|^2 / (2 n) + penalty * sum |a_k|`` over earlier columns. With
    D the residual sums of squares over n, the precision is (I - A)' D^-1 (I - A), after Huang, Liu,
    Pourahmadi and Liu (2006). The columns' order matters.

    Parameters
    ----------
    penalty : float or rule
        The lasso penalty, which all the regressions share, or a rule that chooses it.
    standardize : bool
        Whether the penalty applies to standardised columns. Results are in the input's units either
        way.
    tol : float
        The largest violation of the optimality conditions, on the correlation scale.
    """

    rules = LIKELIHOOD_RULES

    penalty: Penalty = CrossValidation()
    _: KW_ONLY
    standardize: bool = True
    tol: Annotated[float, number(at_least=1e-13, at_most=0.1)] = 1e-8

    def weights(self, data: Data) -> Matrix:
        """The penalty on each coefficient between standardised variables."""
        return self.penalty_on(data) / outer(self.penalty_scale(data))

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
            yield _in_units(data, coefficients, innovations).replaced(penalty=float(penalty))

    @backend("glmnet")
    def _glmnet(self, data: Data, seed: int) -> CholeskyFit:
        self._require_unique(data)
        # glmnet's threshold is on squared changes.
        threshold = max((self.tol / 1000) ** 2, 1e-28)
        answer = r.ask(
            "cholesky", "lasso", "glmnet",
            rows=standardized_rows(data), weights=self.weights(data), threshold=threshold,
        )  # fmt: skip
        require_finished(answer)
        return _in_units(data, **answer).replaced(penalty=self.penalty)

    def _require_unique(self, data: Data) -> None:
        if self.penalty == 0:
            data.require_full_rank("a penalty of zero", "take a positive penalty")
        if (twins := np.argwhere(np.abs(np.triu(data.correlation, 1)) > 1 - SINGULAR)).size:
            first, second = (data.names[index] for index in twins[0])
            raise InputError(
                f"columns {first!r} and {second!r} are perfectly correlated, so the lasso has no "
                "single answer; drop one"
            )


def _in_units(data: Data, coefficients: Matrix, innovations: Vector) -> CholeskyFit:
    if (exact := innovations <= SINGULAR).any():
        raise InputError(
            f"column {data.names[exact.argmax()]!r} is fitted exactly by its predecessors; "
            "raise the penalty"
        )
    scale = data.scale
    return CholeskyFit(
        data=data,
        covariance=cholesky.implied_covariance(coefficients, innovations) * outer(scale),
        coefficients=coefficients * scale[:, None] / scale,
        innovations=innovations * scale**2,
    )


def _least_squares(data: Data, bandwidth: int) -> tuple[Matrix, Vector]:
    needed = min(bandwidth + 1, data.p) + (not data.mean_known)
    advice = "take a smaller bandwidth, or wb.LassoCholesky()"
    if data.n is not None and data.n < needed:
        few = f"bandwidth {bandwidth} needs n >= {needed}, got n={data.n}; {advice}"
        raise TooDense(few, bandwidth)
    dependent = TooDense(
        f"columns within {bandwidth} of each other are linearly dependent; {advice}", bandwidth
    )
    try:
        coefficients, innovations = cholesky.banded_regressions(data.correlation, bandwidth)
    except np.linalg.LinAlgError:
        raise dependent from None
    if innovations.min() <= SINGULAR * (1 + np.sum(coefficients**2, axis=1).max()):
        raise dependent
    return coefficients, innovations


def _by_script(data: Data, bandwidth: int) -> tuple[Matrix, Vector]:
    _least_squares(data, bandwidth)  # refuses what has no answer
    answer = r.ask("cholesky", "banded", correlation=data.correlation, bandwidth=bandwidth)
    return answer["coefficients"], answer["innovations"]


def _by_ggm(data: Data, bandwidth: int) -> tuple[Matrix, Vector]:
    distance = np.abs(np.subtract.outer(np.arange(data.p), np.arange(data.p)))
    band = (distance > 0) & (distance <= bandwidth)
    fitted = concentration_graph(data.correlation, band, data.n or 1, _GGM_TOL)["covariance"]
    answer = r.ask("cholesky", "decomposed", covariance=fitted)
    return answer["coefficients"], answer["innovations"]


def _loss(rows: Matrix, coefficients: Matrix, innovations: Vector) -> float:
    errors = np.mean((rows - rows @ coefficients.T) ** 2, axis=0)
    return float(np.sum(errors / innovations + np.log(innovations)))
