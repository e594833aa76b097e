"""Graphs read off each variable's regression on the others. They are held sparsely."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Indices, Matrix, Sparse, Vector, locked
from workbench.core.graph import Graph
from workbench.core.graph_fit import GraphFit, PrecisionFit
from workbench.core.inverse import HasPrecision
from workbench.core.result import Convergence
from workbench.core.sparse import MOST_EXPORTED
from workbench.core.tuned_fit import PenalizedFit
from workbench.errors import InputError
from workbench.methods.known_graph.model import KnownGraph
from workbench.runtime.memory import require_memory

EdgeRule = Literal["or", "and"]

# Past this many variables, exports list the entries in place of p by p matrices.
_ENTRY = ("response", "predictor", "coefficient")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NeighborhoodFit(PenalizedFit, GraphFit):
    """Variable `responses[i]` has the standardised coefficient `values[i]` on `predictors[i]`.

    `rule` joins two variables if either selects the other ("or"), or if both do ("and").
    `residual_shares` are the residual variances over the variables' own. An adaptive fit whose
    pilot was the lasso keeps it as `pilot`. Dense matrices are built only when asked for.
    """

    quantity_names: ClassVar[tuple[str, ...]] = ("coefficients", "adjacency", "residual_variances")

    responses: Indices
    predictors: Indices
    values: Vector
    residual_shares: Vector
    rule: EdgeRule
    pilot: "NeighborhoodFit | None" = None
    convergence: Convergence = field(default_factory=Convergence)

    @property
    def sparse_coefficients(self) -> Sparse:
        """Row j holds variable j's regression, in the input's units."""

        return scipy.sparse.csr_array(
            (self._in_units(), (self.responses, self.predictors)), (self.data.p,) * 2
        )

    @property
    def sparse_adjacency(self) -> Sparse:
        return self.graph.sparse_adjacency

    @cached_property
    def coefficients(self) -> Matrix:
        """Row j holds variable j's regression, in the input's units."""
        return self._dense(self._in_units())

    @cached_property
    def standardized_coefficients(self) -> Matrix:
        return self._dense(self.values)

    @property
    def residual_variances(self) -> Vector:
        return locked(self.residual_shares * self.data.scale**2)

    def _graph(self) -> Graph:
        ends, forward, backward = self._pairs()
        mean = (forward + backward) / 2
        return Graph.of_edges(
            self.names, "conditional", ends, "mean_coefficient", mean_coefficient=mean
        )

    @property
    def edge_positions(self) -> Indices:
        first, second = self._pairs()[0].T
        return np.asarray(first * self.data.p + second)

    def refit(self) -> PrecisionFit:
        """The maximum likelihood estimate on this graph, by `wb.KnownGraph`."""
        return KnownGraph(self).fit(self.data)

    def quantities(self) -> dict[str, Any]:
        if self.data.p <= MOST_EXPORTED:
            return super().quantities()
        entries = zip(_ENTRY, (self.responses, self.predictors, self._in_units()), strict=True)
        ends = self.graph.ends
        return {**dict(entries), "edge_ends": ends, "residual_variances": self.residual_variances}

    def tables(self) -> dict[str, pd.DataFrame]:
        if self.data.p <= MOST_EXPORTED:
            return super().tables()
        names = np.array(self.names, dtype=object)
        entries = names[self.responses], names[self.predictors], self._in_units()
        return {
            "coefficients": pd.DataFrame(dict(zip(_ENTRY, entries, strict=True))),
            "residual_variances": self.to_frame("residual_variances"),
            "edges": self.edges(),
            **self._curve_table(),
        }

    def facts(self) -> dict[str, object]:
        return super().facts() | self.convergence.facts()

    def _pairs(self) -> tuple[Indices, Vector, Vector]:
        """Each edge's ends i < j, the coefficient of i on j, and that of j on i."""
        p, ahead = self.data.p, self.responses < self.predictors
        low = np.minimum(self.responses, self.predictors)
        high = np.maximum(self.responses, self.predictors)
        keys, pair, count = np.unique(low * p + high, return_inverse=True, return_counts=True)
        forward, backward = np.zeros((2, len(keys)))
        forward[pair[ahead]], backward[pair[~ahead]] = self.values[ahead], self.values[~ahead]
        kept = count >= (2 if self.rule == "and" else 1)
        return np.column_stack(np.divmod(keys[kept], p)), forward[kept], backward[kept]

    def _in_units(self) -> Vector:
        scale = self.data.scale
        return self.values * scale[self.responses] / scale[self.predictors]

    def _dense(self, values: Vector) -> Matrix:
        p, advice = self.data.p, "use edges(), sparse_adjacency or sparse_coefficients"
        require_memory(p * p, f"a dense matrix over {p:,} variables", advice)
        matrix = np.zeros((p, p))
        matrix[self.responses, self.predictors] = values
        return locked(matrix)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TigerFit(NeighborhoodFit, HasPrecision):
    """Square-root lasso regressions, and the precision matrix assembled from them.

    Each pair has two estimates: "or" takes their mean and "and" the smaller. The matrix need not be
    positive definite; `refit()` gives one that is.
    """

    quantity_names = ("precision", "partial_correlation", *NeighborhoodFit.quantity_names)

    @cached_property
    def precision(self) -> Matrix:
        precision = self.graph.matrix(self.graph.values["precision"]).copy()
        np.fill_diagonal(precision, 1 / self.residual_variances)
        return locked(precision)

    @cached_property
    def covariance(self) -> Matrix:
        if np.linalg.eigvalsh(2 * np.eye(self.data.p) - self.partial_correlation)[0] <= 0:
            raise InputError(
                "this TIGER estimate is not positive definite, so it has no covariance matrix; "
                "refit() gives one on the same graph"
            )
        return PrecisionFit(data=self.data, precision=self.precision).covariance

    def _graph(self) -> Graph:
        ends, forward, backward = self._pairs()
        first, second = ends.T
        shares, scale = self.residual_shares, self.data.scale
        one, other = -forward / shares[first], -backward / shares[second]
        smaller = np.where(np.abs(one) <= np.abs(other), one, other)
        entries = smaller if self.rule == "and" else (one + other) / 2
        return Graph.of_edges(
            self.names,
            "conditional",
            ends,
            "partial_correlation",
            partial_correlation=-entries * np.sqrt(shares[first] * shares[second]),
            precision=entries / (scale[first] * scale[second]),
        )
