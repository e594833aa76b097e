"""What the permutation test of two networks found."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Matrix, Sparse, Vector
from workbench.core.drawing import Picture, drawn
from workbench.core.estimator import Fit
from workbench.core.graph_fit import NetworkFit
from workbench.data.tables import listed
from workbench.errors import InputError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComparisonFit(Fit):
    """`test[label]` is a group's fit. Each difference is the `first` group's minus the `second`'s.

    `structure` is the largest difference in an edge, and a global strength is the sum of the sizes
    of a network's edges. The node's quantities have a column for each of the `measures`. `pooled`
    holds the rows that were permuted. `draws` has two rows for each permutation, with the edge
    i < j at i * p + j, and `null_structure` and `null_strength` come from those that were `fitted`.
    """

    quantity_names = (
        "difference", "edge_p_value", "adjusted_edge_p_value", "structure", "structure_p_value",
        "global_strengths", "strength_p_value", "node_difference", "node_p_value",
        "adjusted_node_p_value", "null_structure", "null_strength",
    )  # fmt: skip

    labels: tuple[Hashable, ...]
    first: NetworkFit
    second: NetworkFit
    measures: tuple[str, ...]
    pooled: Matrix
    draws: Sparse
    fitted: Mask
    difference: Matrix
    edge_p_value: Matrix
    adjusted_edge_p_value: Matrix
    structure: float
    structure_p_value: float
    global_strengths: Vector
    strength_p_value: float
    node_difference: Matrix
    node_p_value: Matrix
    adjusted_node_p_value: Matrix
    null_structure: Vector
    null_strength: Vector

    def __getitem__(self, label: Hashable) -> NetworkFit:
        if label not in self.labels:
            raise InputError(f"there is no group {label!r}; there are {listed(self.labels)}")
        return (self.first, self.second)[self.labels.index(label)]

    def edges(self) -> pd.DataFrame:
        """Each pair that has an edge in either group, from the largest difference down."""
        ends = np.argwhere(np.triu(self.first.adjacency | self.second.adjacency))
        order = np.argsort(-np.abs(self.difference[*ends.T]), kind="stable")
        columns = {
            "first": self.first.graph.matrix(),
            "second": self.second.graph.matrix(),
            "difference": self.difference,
            "p_value": self.edge_p_value,
            "adjusted_p_value": self.adjusted_edge_p_value,
        }
        source, target = np.array(self.names, object)[ends[order].T]
        values = {name: matrix[*ends[order].T] for name, matrix in columns.items()}
        return pd.DataFrame({"source": source, "target": target, **values})

    def nodes(self) -> pd.DataFrame:
        """Each node's difference in each measure, from the smallest p-value up."""
        table = pd.DataFrame(
            {
                "node": np.repeat(np.array(self.names, object), len(self.measures)),
                "measure": self.measures * self.data.p,
                "difference": self.node_difference.ravel(),
                "p_value": self.node_p_value.ravel(),
                "adjusted_p_value": self.adjusted_node_p_value.ravel(),
            }
        )
        return table.sort_values(["adjusted_p_value", "p_value"], kind="stable", ignore_index=True)

    def plot_permutations(self) -> Picture:
        """The two global statistics against their permuted values; `plot` draws the networks."""
        return drawn(self, "permutations")

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {"edges": self.edges(), "nodes": self.nodes()}

    def facts(self) -> dict[str, object]:
        groups = {
            place: f"{label}: n={fit.data.n}, {fit.edge_count:,} edges, global strength {total:.4g}"
            for place, label, fit, total in zip(
                ("first group", "second group"),
                self.labels,
                (self.first, self.second),
                self.global_strengths,
                strict=True,
            )
        }
        return super().facts() | {
            **groups,
            "permutations": len(self.null_structure),
            "structure": self.structure,
            "structure p value": self.structure_p_value,
            "strength p value": self.strength_p_value,
        }

    def highlights(self) -> dict[str, pd.DataFrame]:
        return {"Edges, largest difference first": self.edges(), "Nodes": self.nodes()}

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        if "node" in quantity:
            return pd.DataFrame(value, list(self.names), list(self.measures), copy=True)
        if np.ndim(value) == 2:
            return super()._labelled(quantity, value)
        rows = list(self.labels) if quantity == "global_strengths" else None
        return pd.DataFrame({quantity: np.atleast_1d(value)}, rows)
