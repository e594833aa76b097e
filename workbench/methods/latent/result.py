"""A sparse graph, and the hidden variables that it is conditional on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Matrix, locked
from workbench.core.graph import Graph
from workbench.core.graph_fit import GraphFit, precision_graph
from workbench.core.inverse import inverse, partial_correlation
from workbench.core.result import Convergence
from workbench.core.tuned_fit import PenalizedFit

# A hidden variable that explains less than this share of any variance is rounding.
_NEGLIGIBLE = 1e-10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LatentFit(PenalizedFit, GraphFit):
    """`precision` is `sparse` - `low_rank`, in the input's units, and `covariance` its inverse.

    `graph` and `partial_correlation` are those of `sparse`, and so hold the hidden variables fixed.
    """

    quantity_names = (
        "sparse", "low_rank", "loadings", "precision", "covariance", "partial_correlation",
        "adjacency",
    )  # fmt: skip

    sparse: Matrix
    low_rank: Matrix
    rank_penalty: float
    convergence: Convergence = field(default_factory=Convergence)

    @cached_property
    def precision(self) -> Matrix:
        return locked(self.sparse - self.low_rank)

    @cached_property
    def covariance(self) -> Matrix:
        return inverse(self.precision)

    @cached_property
    def partial_correlation(self) -> Matrix:
        return partial_correlation(self.sparse)

    @cached_property
    def loadings(self) -> Matrix:
        """Each variable's covariance with independent hidden variables of variance 1.

        `covariance` is the inverse of `sparse` plus loadings loadings'. As in factor analysis, they
        are rotated so that loadings' sparse loadings is diagonal, with the strongest first.
        """
        if not self.low_rank.any():
            return locked(np.empty((self.data.p, 0)))
        units = self.data.units
        whitening = np.linalg.inv(np.linalg.cholesky(self.sparse * units))
        shares, vectors = np.linalg.eigh(whitening @ (self.low_rank * units) @ whitening.T)
        kept = np.flatnonzero(shares > _NEGLIGIBLE)[::-1]
        standard = whitening.T @ vectors[:, kept] * np.sqrt(shares[kept] / (1 - shares[kept]))
        signs = np.where(standard.sum(axis=0) < 0, -1, 1)
        return locked(standard * signs * self.data.scale[:, None])

    @property
    def rank(self) -> int:
        """The number of hidden variables."""
        return int(self.loadings.shape[1])

    def _graph(self) -> Graph:
        return precision_graph(self.names, self.sparse, self.sparse)

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        if quantity != "loadings":
            return super()._labelled(quantity, value)
        columns = [f"hidden {number + 1}" for number in range(self.rank)]
        return pd.DataFrame(value, list(self.names), columns, copy=True)

    def facts(self) -> dict[str, object]:
        own = {"rank_penalty": self.rank_penalty, "rank": self.rank}
        return super().facts() | own | self.convergence.facts()

    def highlights(self) -> dict[str, pd.DataFrame]:
        return super().highlights() | {"Loadings": self.to_frame("loadings")}
