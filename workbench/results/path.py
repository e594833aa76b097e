"""Fits along a sequence of penalties."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd

from workbench.arrays import Vector
from workbench.results.base import Result
from workbench.results.graphs import GraphFit
from workbench.results.summary import Summary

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

    def summary(self) -> Summary:
        title = f"Path of {type(self[0].model).__name__} over {len(self)} penalties"
        return Summary(title, tables={"Graph sizes": self.to_frame()})
