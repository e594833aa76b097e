"""Fits along a sequence of penalties."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

import pandas as pd

from workbench.arrays import Vector
from workbench.results.base import Result
from workbench.results.graphs import GraphFit
from workbench.results.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

G = TypeVar("G", bound=GraphFit)


@dataclass(frozen=True, eq=False, repr=False)
class PenaltyPath(Result, Generic[G]):
    """One fit for each penalty, in the order the penalties were given."""

    penalties: Vector
    fits: tuple[G, ...]

    def __len__(self) -> int:
        return len(self.fits)

    def __iter__(self) -> Iterator[G]:
        return iter(self.fits)

    def __getitem__(self, index: int) -> G:
        return self.fits[index]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"penalty": self.penalties, "edges": [f.edge_count for f in self]})

    def strengths(self, most: int | None = None) -> pd.DataFrame:
        """A row for each penalty and a column for each edge, or for the `most` strongest."""
        tables = [fit.edges().set_index(["source", "target"]).iloc[:, 0] for fit in self]
        peaks = pd.concat([table.iloc[:most] for table in tables]).abs()
        edges = peaks.sort_values(ascending=False, kind="stable").index.unique()[:most]
        rows = [table.reindex(edges, fill_value=0.0).to_numpy() for table in tables]
        return pd.DataFrame(rows, index=pd.Index(self.penalties, name="penalty"), columns=edges)

    def plot(self) -> "Figure":
        """The edges' strengths, and their number, against the penalty."""
        from workbench.report.plots.tuning import plot_path

        return plot_path(self)

    def summary(self) -> Summary:
        title = f"Path of {type(self[0].model).__name__} over {len(self)} penalties"
        return Summary(title, tables={"Graph sizes": self.to_frame()})
