"""Results that are covariance graphs: a missing edge is a marginal independence."""

import dataclasses
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from workbench.arrays import Matrix, to_correlation
from workbench.core.covariance_fit import HasCovariance
from workbench.core.graph import Graph
from workbench.core.graph_fit import NetworkFit
from workbench.core.result import Convergence
from workbench.core.sparse import HeldSparsely
from workbench.core.tuned_fit import PenalizedFit
from workbench.data.definite import is_semidefinite
from workbench.errors import InputError

DEFAULT_FLOOR = 0.01


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SparseCovarianceFit(PenalizedFit, NetworkFit, HasCovariance):
    """An estimate with exact zeros, in the input's units.

    `estimate` may be indefinite. It is then no covariance: `covariance`, `correlation`, `precision`
    and `partial_correlation` raise, and `repaired()` gives a fit that has them.
    """

    quantity_names = ("estimate", "covariance", "adjacency")

    estimate: HeldSparsely = HeldSparsely()
    convergence: Convergence = field(default_factory=Convergence)

    @cached_property
    def is_indefinite(self) -> bool:
        if not (np.isfinite(self.estimate).all() and (np.diag(self.estimate) > 0).all()):
            return True
        return not is_semidefinite(to_correlation(self.estimate))

    @cached_property
    def smallest_eigenvalue(self) -> float:
        return float(np.linalg.eigvalsh(self.estimate)[0])

    @property
    def covariance(self) -> Matrix:
        if self.is_indefinite:
            raise InputError(self.indefiniteness())
        return self.estimate

    def _graph(self) -> Graph:
        with np.errstate(all="ignore"):
            values = {"correlation": to_correlation(self.estimate), "estimate": self.estimate}
        return Graph.of_matrices(self.names, "marginal", self.estimate, "correlation", **values)

    def repaired(self, floor: float | None = None) -> Self:
        """The same question with its estimator's `floor` set, which keeps every zero.

        By default the floor is 0.01 on the correlation scale, or 1% of the smallest variance
        without `standardize`. An estimator that is always positive definite is left as it is.
        """
        model: Any = self.model
        if not hasattr(model, "floor"):
            return self
        if floor is None:
            floor = DEFAULT_FLOOR * float(np.diag(model.working_matrix(self.data)).min())
        origin = self.provenance
        fit: Self = dataclasses.replace(model, floor=floor).fit(
            self.data, backend=origin.backend, seed=origin.seed
        )
        return fit

    def indefiniteness(self) -> str:
        """What is wrong with an indefinite estimate, and the remedy."""
        scaled = np.linalg.eigvalsh(self.estimate / self.data.units)[0]
        return (
            f"the estimate is indefinite (smallest eigenvalue {self.smallest_eigenvalue:.3g}, or "
            f"{scaled:.3g} on the correlation scale), so it is no covariance and has no precision; "
            "fit.repaired(), floor=0.01 or --floor 0.01 repairs it and keeps its zeros"
        )

    def quantities(self) -> dict[str, Any]:
        withheld = "covariance" if self.is_indefinite else None
        return {name: getattr(self, name) for name in self.quantity_names if name != withheld}

    def facts(self) -> dict[str, object]:
        own = {"smallest eigenvalue": self.smallest_eigenvalue, "indefinite": self.is_indefinite}
        return super().facts() | own | self.convergence.facts()
