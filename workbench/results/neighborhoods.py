"""Graphs read off each variable's regression on the others. They are held sparsely."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import pandas as pd

from workbench.arrays import Array, Indices, Mask, Matrix, Vector, locked
from workbench.errors import InputError
from workbench.results.base import Convergence
from workbench.results.graphs import GraphFit, PrecisionFit
from workbench.results.inverse import partial_correlation
from workbench.results.tuning import PenalizedFit
from workbench.runtime.memory import require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array

EdgeRule = Literal["or", "and"]

# Past this many variables, exports list the entries in place of p by p matrices.
_MOST_DENSE = 2000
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
    def sparse_coefficients(self) -> "csr_array":
        """Row j holds variable j's regression, in the input's units."""
        return self._sparse(self.responses, self.predictors, self._in_units())

    @property
    def sparse_adjacency(self) -> "csr_array":
        first, second = self.edge_ends
        upper = self._sparse(first, second, np.ones(len(first), bool))
        return upper + upper.T

    @cached_property
    def coefficients(self) -> Matrix:
        """Row j holds variable j's regression, in the input's units."""
        return self._dense(self.responses, self.predictors, self._in_units())

    @cached_property
    def standardized_coefficients(self) -> Matrix:
        return self._dense(self.responses, self.predictors, self.values)

    @property
    def residual_variances(self) -> Vector:
        return locked(self.residual_shares * self.data.scale**2)

    @cached_property
    def adjacency(self) -> Mask:
        return self._symmetric(np.ones(self.edge_count, bool))

    @property
    def edge_ends(self) -> tuple[Indices, Indices]:
        """The positions i < j of each edge."""
        return self._pairs[:2]

    @property
    def edge_count(self) -> int:
        return len(self.edge_ends[0])

    def edge_values(self) -> dict[str, Matrix]:
        return {name: self._symmetric(values) for name, values in self._edge_columns().items()}

    def edges(self) -> pd.DataFrame:
        names, (first, second) = np.array(self.names, dtype=object), self.edge_ends
        columns = self._edge_columns()
        table = pd.DataFrame({"source": names[first], "target": names[second], **columns})
        strongest = next(iter(columns))
        return table.sort_values(
            strongest, key=abs, ascending=False, kind="stable", ignore_index=True
        )

    def refit(self) -> PrecisionFit:
        """The maximum likelihood estimate on this graph, by `wb.KnownGraph`."""
        model: Any = self.model
        refitted: PrecisionFit = model.on_graph_of(self).fit(self.data)
        return refitted

    def quantities(self) -> dict[str, Any]:
        if self.data.p <= _MOST_DENSE:
            return super().quantities()
        entries = zip(_ENTRY, (self.responses, self.predictors, self._in_units()), strict=True)
        ends = np.column_stack(self.edge_ends)
        return {**dict(entries), "edge_ends": ends, "residual_variances": self.residual_variances}

    def tables(self) -> dict[str, pd.DataFrame]:
        if self.data.p <= _MOST_DENSE:
            return super().tables()
        names = np.array(self.names, dtype=object)
        entries = names[self.responses], names[self.predictors], self._in_units()
        curve = {} if self.tuning is None else {"tuning": self.tuning.to_frame()}
        return {
            "coefficients": pd.DataFrame(dict(zip(_ENTRY, entries, strict=True))),
            "residual_variances": self.to_frame("residual_variances"),
            "edges": self.edges(),
            **curve,
        }

    def facts(self) -> dict[str, object]:
        facts = super().facts()
        if self.convergence.residual is not None:
            facts["optimality residual"] = f"at most {self.convergence.residual:.1e}"
        return facts

    def _edge_columns(self) -> dict[str, Vector]:
        _, _, forward, backward = self._pairs
        return {"mean_coefficient": (forward + backward) / 2}

    @cached_property
    def _pairs(self) -> tuple[Indices, Indices, Vector, Vector]:
        """Each edge's ends i < j, the coefficient of i on j, and that of j on i."""
        p, ahead = self.data.p, self.responses < self.predictors
        low = np.minimum(self.responses, self.predictors)
        high = np.maximum(self.responses, self.predictors)
        keys, pair, count = np.unique(low * p + high, return_inverse=True, return_counts=True)
        forward, backward = np.zeros((2, len(keys)))
        forward[pair[ahead]], backward[pair[~ahead]] = self.values[ahead], self.values[~ahead]
        kept = count >= (2 if self.rule == "and" else 1)
        return locked(keys[kept] // p), locked(keys[kept] % p), forward[kept], backward[kept]

    def _in_units(self) -> Vector:
        scale = self.data.scale
        return self.values * scale[self.responses] / scale[self.predictors]

    def _sparse(self, rows: Indices, columns: Indices, values: Array) -> "csr_array":
        from scipy.sparse import csr_array

        return csr_array((values, (rows, columns)), shape=(self.data.p,) * 2)

    def _dense(self, rows: Indices, columns: Indices, values: Array) -> Array:
        p = self.data.p
        require_memory(
            p * p * values.itemsize / 8,
            f"a dense matrix over {p:,} variables",
            "use edges(), sparse_adjacency or sparse_coefficients",
        )
        matrix = np.zeros((p, p), values.dtype)
        matrix[rows, columns] = values
        return locked(matrix)

    def _symmetric(self, values: Array) -> Array:
        first, second = self.edge_ends
        return self._dense(np.r_[first, second], np.r_[second, first], np.r_[values, values])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TigerFit(NeighborhoodFit):
    """Square-root lasso regressions, and the precision matrix assembled from them.

    Each pair has two estimates: "or" takes their mean and "and" the smaller. The matrix need not be
    positive definite; `refit()` gives one that is.
    """

    quantity_names = ("precision", "partial_correlation", *NeighborhoodFit.quantity_names)

    @cached_property
    def precision(self) -> Matrix:
        precision = self._symmetric(self._edge_columns()["precision"]).copy()
        np.fill_diagonal(precision, 1 / self.residual_variances)
        return locked(precision)

    @cached_property
    def partial_correlation(self) -> Matrix:
        return partial_correlation(self.precision)

    @cached_property
    def covariance(self) -> Matrix:
        if np.linalg.eigvalsh(2 * np.eye(self.data.p) - self.partial_correlation)[0] <= 0:
            raise InputError(
                "this TIGER estimate is not positive definite, so it has no covariance matrix; "
                "refit() gives one on the same graph"
            )
        return PrecisionFit(data=self.data, precision=self.precision).covariance

    def _edge_columns(self) -> dict[str, Vector]:
        first, second, forward, backward = self._pairs
        shares, scale = self.residual_shares, self.data.scale
        one, other = -forward / shares[first], -backward / shares[second]
        smaller = np.where(np.abs(one) <= np.abs(other), one, other)
        entries = smaller if self.rule == "and" else (one + other) / 2
        return {
            "partial_correlation": -entries * np.sqrt(shares[first] * shares[second]),
            "precision": entries / (scale[first] * scale[second]),
        }
