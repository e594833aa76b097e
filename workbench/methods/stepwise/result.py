"""The graph that a stepwise search ends at."""

from dataclasses import dataclass

from workbench.arrays import Indices, Mask
from workbench.core.graph_fit import PrecisionFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StepwiseFit(PrecisionFit):
    """The maximum likelihood estimate on the graph that was found, and its `criterion`.

    The search began at the graph `start`. `steps` holds the positions of each pair that it added or
    removed, in order; qgraph does not report them.
    """

    criterion: float
    start: Mask
    steps: Indices | None = None

    def facts(self) -> dict[str, object]:
        return super().facts() | {
            "criterion": self.criterion,
            "edges at the start": int(self.start.sum()) // 2,
            "steps taken": None if self.steps is None else len(self.steps),
        }
