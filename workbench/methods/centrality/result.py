"""The centrality of a graph's nodes, and tests of the differences between nodes or edges."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Array, Matrix, Sparse
from workbench.core.drawing import Picture, drawn
from workbench.core.estimator import Fit
from workbench.core.graph_fit import NetworkFit
from workbench.errors import InputError
from workbench.runtime.settings import require_choice, require_count


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CentralityFit(Fit):
    """`centrality` has a row for each variable, and a column for each of the `measures`.

    If `estimate` is a bootstrap or a posterior, `draws` holds its graphs, with the edge i < j at
    i * p + j, `resampled` their centralities, and `lower` and `upper` the percentiles of those.
    In `resampled`, a node outside the largest component has a closeness of zero.
    """

    quantity_names = ("centrality", "lower", "upper")

    estimate: NetworkFit
    measures: tuple[str, ...]
    centrality: Matrix
    level: float
    draws: Sparse | None = None
    resampled: Array | None = None
    lower: Matrix | None = None
    upper: Matrix | None = None

    def table(self) -> pd.DataFrame:
        """Each measure, followed by the ends of its interval if there is one."""
        parts = {"": self.centrality, "_lower": self.lower, "_upper": self.upper}
        columns = {
            measure + end: values[:, at]
            for at, measure in enumerate(self.measures)
            for end, values in parts.items()
            if values is not None
        }
        return pd.DataFrame(columns, list(self.names))

    def hubs(self, count: int = 10, measure: str | None = None) -> pd.DataFrame:
        """The rows of `table` for the most central nodes, by default by strength."""
        column = self.centrality[:, self._column(measure)]
        # Rounding must not order nodes that are tied.
        order = np.argsort(-column.round(12), kind="stable")
        return self.table().iloc[order[: require_count("count", count)]]

    def differences(self, measure: str | None = None, *, most: int = 100) -> pd.DataFrame:
        """The bootstrapped difference test of each pair among the `most` central nodes.

        With `measure="edge"` it is of the strongest edges. A pair `differs` if the interval of its
        difference, by R's quantile of type 6, leaves out zero. There is no adjustment for the
        number of pairs (Epskamp, Borsboom and Fried 2018).
        """
        labels, values, drawn = self._compared(measure, require_count("most", most))
        first, second = np.triu_indices(len(labels), 1)
        tail, ends = (1 - self.level) / 2, [np.empty((2, 0))]
        for at in range(len(labels) - 1):
            gaps = drawn[:, [at]] - drawn[:, at + 1 :]
            ends.append(np.quantile(gaps, [tail, 1 - tail], axis=0, method="weibull"))
        lower, upper = np.hstack(ends)
        return pd.DataFrame(
            {
                "first": labels[first],
                "second": labels[second],
                "difference": values[first] - values[second],
                "lower": lower,
                "upper": upper,
                # Two sums of the same edges can differ by rounding.
                "differs": (lower > 1e-12) | (upper < -1e-12),
            }
        )

    def plot_differences(self, measure: str | None = None, *, most: int = 40) -> Picture:
        """A square for each pair of `differences`, which is dark where they differ."""
        labels, values, _ = self._compared(measure, require_count("most", most))
        name = measure or self.measures[self._column(None)]
        return drawn(self, "differences", name, labels, values)

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = super().tables() | {"edges": self.estimate.edges()}
        tested = () if self.draws is None else ("edge", self.measures[self._column(None)])
        return tables | {f"differences_{name}": self.differences(name) for name in tested}

    def facts(self) -> dict[str, object]:
        facts = super().facts() | self.estimate.graph.facts()
        if self.draws is None:
            return facts
        return facts | {"graphs drawn": int(self.draws.shape[0]), "level": self.level}

    def highlights(self) -> dict[str, pd.DataFrame]:
        main = self.measures[self._column(None)]
        table = self.hubs(self.data.p)
        bridges = [name for name in self.measures if name.startswith("bridge")]
        others = [name for name in self.measures if name not in bridges]
        return {
            f"Nodes, by {main.replace('_', ' ')}": table[others],
            "Bridges": table[bridges],
            "Intervals": table[[name for name in table if str(name).startswith(f"{main}_")]],
        }

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        return pd.DataFrame(value, list(self.names), list(self.measures), copy=True)

    def _column(self, measure: str | None) -> int:
        measure = measure or ("strength" if "strength" in self.measures else self.measures[0])
        return self.measures.index(str(require_choice("measure", measure, self.measures)))

    def _compared(self, measure: str | None, most: int) -> tuple[Array, Array, Array]:
        """The labels, estimates and draws of what is compared, from the largest down."""
        if self.draws is None or self.resampled is None:
            raise InputError(
                "difference tests need a wb.Bootstrap of the estimator, or a posterior"
            )
        if measure == "edge":
            graph = self.estimate.graph
            labels = [f"{self.names[i]} – {self.names[j]}" for i, j in graph.ends[:most]]
            values, drawn = graph.strengths[:most], self.draws[:, graph.positions[:most]].toarray()
        else:
            at = self._column(measure)
            labels, values, drawn = [*self.names], self.centrality[:, at], self.resampled[..., at]
        order = np.argsort(-values.round(12), kind="stable")[: min(most, np.isfinite(values).sum())]
        return np.array(labels, object)[order], values[order], drawn[:, order]
