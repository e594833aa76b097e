"""Fits along a sequence of penalties or bandwidths."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd

from workbench.arrays import Vector
from workbench.core.estimator import Fit
from workbench.core.graph import HasGraph, graph_of
from workbench.core.result import Result
from workbench.core.summary import Summary
from workbench.core.tuned_fit import plural

F = TypeVar("F", bound=Fit)


@dataclass(frozen=True, eq=False, repr=False)
class PenaltyPath(Result, Generic[F]):
    """One fit for each of the `penalties`, which are values of `setting`, in the order given."""

    penalties: Vector
    fits: tuple[F, ...]
    setting: str = "penalty"

    def __len__(self) -> int:
        return len(self.fits)

    def __iter__(self) -> Iterator[F]:
        return iter(self.fits)

    def __getitem__(self, index: int) -> F:
        return self.fits[index]

    def to_frame(self) -> pd.DataFrame:
        """The size of each fit: its edges, or if it has no graph the numbers in its summary."""
        sizes = [
            {"edges": fit.edge_count}
            if isinstance(fit, HasGraph)
            else {name: fact for name, fact in fit.facts().items() if isinstance(fact, int)}
            for fit in self
        ]
        return pd.DataFrame({self.setting: self.penalties, **pd.DataFrame(sizes).to_dict("list")})

    def strengths(self, most: int | None = None) -> pd.DataFrame:
        """A row for each penalty and a column for each edge, or for the `most` strongest."""
        tables = [
            graph.edges().set_index(["source", "target"])[graph.strength_name]
            for graph in map(graph_of, self)
        ]
        peaks = pd.concat([table.iloc[:most] for table in tables]).abs()
        edges = peaks.sort_values(ascending=False, kind="stable").index.unique()[:most]
        rows = [table.reindex(edges, fill_value=0.0).to_numpy() for table in tables]
        return pd.DataFrame(rows, index=pd.Index(self.penalties, name=self.setting), columns=edges)

    def summary(self) -> Summary:
        title = f"Path of {type(self[0].model).__name__} over {len(self)} {plural(self.setting)}"
        return Summary(title, tables={"Sizes": self.to_frame()})
