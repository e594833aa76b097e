"""The latent-variable graphical lasso."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Array, Matrix, Vector, outer
from workbench.core.estimator import backend
from workbench.core.inverse import inverse
from workbench.core.result import OWN_SCRIPT, Convergence
from workbench.core.tuning.chance import Chance
from workbench.core.tuning.grid import Grid
from workbench.core.tuning.tunable import Penalty
from workbench.data.base import Data
from workbench.errors import InputError, UnsupportedError
from workbench.methods.latent.result import LatentFit
from workbench.methods.latent.solver import Problem, latent_graphical_lasso
from workbench.methods.penalized.rules import Automatic
from workbench.methods.penalized.two_penalties import TwoPenalties
from workbench.r.calls import RScript
from workbench.runtime.settings import Count, Tolerance

_SCRIPT = RScript("backends/latent")
_MOST_IN_R = 200
# Only the penalties tell A from L, so the residual must be small beside them.
_SHARE_OF_PENALTY = 1e-4


@dataclass(frozen=True, repr=False)
class LatentGraphicalLasso(TwoPenalties[LatentFit]):
    """A sparse graph given a few hidden variables, whose number and loadings are estimated too.

    The precision is A - L. Minimise ``tr(S (A - L)) - log det(A - L) + penalty sum_{i != j} |A_ij|
    + rank_penalty tr L``, with L positive semidefinite (Chandrasekaran, Parrilo and Willsky 2012).
    A is the precision given the hidden variables, and the rank of L is their number. S divides by
    n. By default EBIC chooses both penalties.

    Parameters
    ----------
    penalty : float or rule
        The lasso penalty on A, or a rule that chooses it.
    rank_penalty : float or rule
        The positive penalty on the trace of L, or a rule that chooses it. A larger one leaves fewer
        hidden variables.
    standardize : bool
        Whether S is the correlation matrix. Results are in the input's units either way.
    tol : float
        The largest violation of the optimality conditions, on the correlation scale.
    max_iter : int
        The most steps of the solver.
    """

    tuned_fields = ("penalty", "rank_penalty")

    penalty: Penalty = Automatic(grid_size=12, grid_ratio=0.03)
    rank_penalty: Penalty = Automatic(grid_size=10, grid_ratio=0.02)
    _: KW_ONLY
    standardize: bool = True
    tol: Tolerance = 1e-6
    max_iter: Count = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rank_penalty == 0:
            raise InputError("rank_penalty must be above 0, or L could take over the whole graph")

    def descend(self, data: Data, penalties: Vector) -> Iterator[LatentFit]:
        if self.tuned_fields[1] in self.searched:
            yield from super().descend(data, penalties)
            return
        start = None
        for model in map(self.at, penalties):
            problem = model._problem(data)
            start = start if model.penalty else inverse(data.correlation)
            tol = min(self.tol, max(_SHARE_OF_PENALTY * problem.trace_weights.min(), 1e-11))
            solved = latent_graphical_lasso(problem, tol, self.max_iter, start)
            start = solved[0]
            yield model._as_fit(data, *solved)

    def grids(self, rule: Grid, data: Data, setting: str) -> list[Array]:
        """From S's largest eigenvalue upwards, rank_penalty leaves no hidden variable."""
        if setting == "penalty":
            return super().grids(rule, data, setting)[:1]
        covariance = data.correlation * outer(self.penalty_scale(data))
        return list(rule.grids(float(np.linalg.eigvalsh(covariance)[-1])))[:1]

    def chance_penalty(self, data: Data, setting: str) -> float:
        return Chance.of(data, self.penalty_scale(data)).level()

    def doubles_in_fit(self, data: Data) -> float:
        return 2 * data.p**2

    def parameter_count(self, fit: LatentFit) -> int:
        return fit.edge_count + fit.rank * fit.data.p - fit.rank * (fit.rank - 1) // 2

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> LatentFit:
        if data.p > _MOST_IN_R:
            raise UnsupportedError(f"the plain R script takes at most {_MOST_IN_R} variables")
        answer = _SCRIPT.call("fit_latent", **self._problem(data)._asdict(), tol=self.tol)
        if answer is None:
            raise UnsupportedError("the plain R script does not converge here; raise the penalties")
        convergence = Convergence(int(answer["iterations"].item()))
        return self._as_fit(data, answer["sparse"], answer["low_rank"], convergence)

    def _problem(self, data: Data) -> Problem:
        self.require_optimum(data)
        scale = self.penalty_scale(data)
        if self.second_penalty() < 10 * self.tol * scale.max() ** 2:
            raise InputError(
                f"rank_penalty={self.rank_penalty:g} is too small to tell the graph from the "
                f"hidden variables at tol={self.tol:g} where a variance is {scale.max() ** 2:.3g}; "
                "raise it, standardize, or lower tol"
            )
        weights = self.penalty_on(data) * (1 - np.eye(data.p)) / outer(scale)
        return Problem(data.correlation, weights, self.second_penalty() / scale**2)

    def _as_fit(
        self, data: Data, sparse: Matrix, low_rank: Matrix, convergence: Convergence
    ) -> LatentFit:
        return LatentFit(
            data=data,
            sparse=sparse / data.units,
            low_rank=low_rank / data.units,
            penalty=self.penalty_on(data),
            rank_penalty=self.second_penalty(),
            convergence=convergence,
        )
