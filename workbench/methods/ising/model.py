"""The Ising model, by a logistic lasso of each item on the others."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.core.estimator import Estimator, backend
from workbench.core.result import NATIVE, Convergence
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.tables import listed
from workbench.data.totals import refuse_totals
from workbench.errors import InputError, UnsupportedError
from workbench.kernels.gram_lasso import workspace
from workbench.methods.ising.result import IsingFit
from workbench.methods.ising.solver import Regression, follow, least_ebic, newton_shift
from workbench.r.calls import RScript
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import Count, NonNegative, Tolerance
from workbench.runtime.threads import checkpoint, thread_map

_GLMNET = RScript("backends/ising", ("glmnet",))
# Where an item is nearly determined by others, a small residual leaves much room in the slopes.
_POLISH, _TIGHTEST = 1e-4, 1e-14
_WORTH_THREADS = 50_000


@dataclass(frozen=True, repr=False)
class Ising(Estimator[IsingFit]):
    """Network of binary items, by a logistic lasso of each on the others.

    P(x) is proportional to ``exp(sum t_i x_i + sum_{i < j} w_ij x_i x_j)``, with each item's lower
    value taken as 0 and its higher as 1. Each regression minimises ``deviance / 2n + penalty sum
    |b|``, on standardised predictors and with a free intercept. A weight is the mean of its two
    slopes.

    Parameters
    ----------
    penalty : float, optional
        The penalty of every regression. By default each item takes the one on glmnet's default path
        with the least deviance + slopes (log n + 2 gamma log(p - 1)), as in IsingFit (van Borkulo
        et al. 2014).
    gamma : float
        The gamma of that criterion. It has no effect if the penalty is given.
    rule : {"and", "or"}
        Whether an edge needs both of its slopes to differ from zero, or either.
    tol : float
        The largest violation of each regression's optimality conditions.
    max_iter : int
        The limit on the solver's steps at each penalty.
    """

    reads_levels = True

    penalty: NonNegative | None = None
    _: KW_ONLY
    gamma: NonNegative = 0.25
    rule: Literal["and", "or"] = "and"
    tol: Tolerance = 1e-6
    max_iter: Count = 1000

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> IsingFit:
        items = self._items(data)
        mean, scale = items.mean(axis=0), items.std(axis=0)
        standardized = np.ascontiguousarray(((items - mean) / scale).T)

        def regress(own: int) -> tuple[float, Vector, float]:
            checkpoint()
            design = standardized.copy()
            design[own] = 1.0
            return self._regress(Regression(design, items[:, own].copy(), own), data.names[own])

        each = thread_map if items.size > _WORTH_THREADS else map
        penalties, betas, residuals = map(np.array, zip(*each(regress, range(data.p)), strict=True))
        slopes = np.where(np.eye(data.p), 0.0, betas / scale)
        thresholds = np.diag(betas) - slopes @ mean
        return self._as_fit(data, slopes, thresholds, penalties, float(residuals.max()))

    @backend("glmnet")
    def _glmnet(self, data: Data, seed: int) -> IsingFit:
        items = self._items(data)
        if self.penalty == 0:
            # Where there is no optimum, glmnet would answer all the same.
            self._native(data, seed)
        answer = _GLMNET.call(
            "fit_ising",
            items=items,
            penalty=self.penalty,
            gamma=self.gamma,
            thresh=self.tol**2,
        )
        if answer is None:
            raise UnsupportedError(
                "glmnet does not finish where some items so nearly determine another; raise the "
                "penalty or tol"
            )
        return self._as_fit(data, answer["slopes"], answer["thresholds"], answer["penalties"])

    def _regress(self, problem: Regression, name: str) -> tuple[float, Vector, float]:
        work = workspace(len(problem.design))
        if self.penalty is None:
            penalty, start = least_ebic(problem, self.gamma, self.tol, self.max_iter, work)
        else:
            penalty, start = self.penalty, problem.null_fit()
        tol = max(self.tol * _POLISH, _TIGHTEST)
        (beta,), _, residual = follow(problem, np.array([penalty]), start, tol, self.max_iter, work)
        # Under separation the likelihood keeps rising, however small its slope has become.
        if self.penalty == 0 and not np.abs(newton_shift(problem, beta)[1]).max() < 0.1:
            raise InputError(
                f"other items predict some answers to {name!r} perfectly, so a penalty of zero has "
                "no optimum; any positive penalty has one"
            )
        return penalty, beta, residual

    def _items(self, data: Data) -> Matrix:
        """The table as zeros and ones."""
        if not isinstance(data, Observations) or data.is_latent or data.transform:
            raise InputError(
                "the Ising model needs the binary rows as they are, not a covariance matrix, a "
                "transform or another kind of correlation"
            )
        if data.has_gaps:
            raise InputError('the Ising model needs complete rows: choose missing="complete"')
        require_memory(8 * data.p**2 + 6 * data.raw.size, f"an Ising model of {data.p:,} items")
        high, names = data.raw == data.raw.max(axis=0), np.array(data.names, object)
        if (wrong := ~(high | (data.raw == data.raw.min(axis=0))).all(axis=0)).any():
            raise InputError(
                f"items must be binary, but these have more than two values: {listed(names[wrong])}"
                '; for ratings, use wb.GraphicalLasso with correlation="polychoric"'
            )
        if (rare := np.isin(high.sum(axis=0), (1, data.n - 1))).any():
            raise InputError(
                f"these items are constant but for one row, so drop them: {listed(names[rare])}"
            )
        items = np.ascontiguousarray(high, float)
        signs = 2 * items - 1
        if (copies := (np.abs(signs.T @ signs) == data.n).sum(axis=0) > 1).any():
            raise InputError(
                f"these items repeat or mirror each other, so keep one: {listed(names[copies])}"
            )
        if self.penalty is None:
            refuse_totals(data, otherwise="state the penalty")
        return items

    def _as_fit(
        self,
        data: Data,
        slopes: Matrix,
        thresholds: Vector,
        penalties: Vector,
        residual: float | None = None,
    ) -> IsingFit:
        assert isinstance(data, Observations)
        recoded = ~np.isin(data.raw, (0, 1)).all(axis=0)
        names = listed(np.array(data.names, object)[recoded])
        note = f"The lower value was taken as 0 and the higher as 1 in {names}."
        return IsingFit(
            data=data,
            coefficients=slopes,
            thresholds=thresholds,
            penalties=penalties,
            rule=self.rule,
            convergence=Convergence(residual=residual),
            notes=(note,) if recoded.any() else (),
        )
