"""How well estimated graphs recover a true one. Each unordered pair counts once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Array, Indices, Mask, Vector, locked
from workbench.core.result import Result
from workbench.core.summary import Summary


def rates(hits: ArrayLike, false: ArrayLike, edges: int, gaps: int) -> dict[str, Array]:
    """Scores from true and false positives, out of `edges` and `gaps`. 0/0 counts as 0."""
    tp, fp = np.asarray(hits, np.float64), np.asarray(false, np.float64)
    fn, tn = edges - tp, gaps - fp
    fractions: dict[str, tuple[Array, Array | int]] = {
        "precision": (tp, tp + fp),
        "recall": (tp, edges),
        "false_positive_rate": (fp, gaps),
        "f1": (2 * tp, 2 * tp + fp + fn),
        "mcc": (tp * tn - fp * fn, np.sqrt((tp + fp) * (tn + fn) * edges * gaps)),
    }
    return {name: top / np.maximum(bottom, 1) for name, (top, bottom) in fractions.items()}


@dataclass(frozen=True, eq=False, repr=False)
class GraphScores(Result):
    """One graph against the truth. A ratio with nothing to divide by is 0."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    precision: float
    recall: float
    false_positive_rate: float
    f1: float
    mcc: float

    def to_dict(self) -> dict[str, Any]:
        return self.__getstate__()

    def summary(self) -> Summary:
        facts = {name.replace("_", " "): value for name, value in self.to_dict().items()}
        return Summary("Recovery of the true graph", facts)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ROC(Result):
    """A sequence of graphs against the truth.

    `truth` marks the true edges among the pairs i < j, row by row. `evidence` is over the same
    pairs: a row of selections for each graph, or one score each, to be cut at the `thresholds`.
    """

    names: tuple[str, ...]
    truth: Mask
    evidence: Array
    thresholds: Vector
    threshold_name: str
    true_positives: Indices
    false_positives: Indices

    def __len__(self) -> int:
        return len(self.thresholds)

    def selected(self, point: int) -> Mask:
        """The pairs that are edges at one point of the curve."""
        if self.evidence.ndim == 2:
            return np.asarray(self.evidence[point])
        return np.asarray(self.evidence >= self.thresholds[point])

    @property
    def true_positive_rate(self) -> Vector:
        return self._rates["recall"]

    @property
    def false_positive_rate(self) -> Vector:
        return self._rates["false_positive_rate"]

    @property
    def precision(self) -> Vector:
        return self._rates["precision"]

    @property
    def f1(self) -> Vector:
        return self._rates["f1"]

    @property
    def mcc(self) -> Vector:
        return self._rates["mcc"]

    @property
    def order(self) -> Indices:
        """The points from left to right, and upwards where they tie."""
        return np.lexsort((self.true_positives, self.false_positives))

    def curve(self) -> tuple[Vector, Vector]:
        """False and true positive rates in order, from (0, 0) to (1, 1)."""
        across, up = self.false_positive_rate[self.order], self.true_positive_rate[self.order]
        return np.r_[0.0, across, 1.0], np.r_[0.0, up, 1.0]

    @property
    def auc(self) -> float:
        """The area under the whole curve, with straight lines to the two corners."""
        across, up = self.curve()
        return float(np.trapezoid(up, across))

    @property
    def observed_auc(self) -> float:
        """The area between the first and last points only, which is what huge reports."""
        across, up = self.curve()
        return float(np.trapezoid(up[1:-1], across[1:-1]))

    def to_frame(self) -> pd.DataFrame:
        edges = self.true_positives + self.false_positives
        return pd.DataFrame({self.threshold_name: self.thresholds, "edges": edges, **self._rates})

    def summary(self) -> Summary:
        best = int(self.f1.argmax())
        facts = {
            "true edges": f"{self.truth.sum():,} of {self.truth.size:,} possible",
            "AUC": self.auc,
            "best F1": f"{self.f1[best]:.4g}, at {self.threshold_name} {self.thresholds[best]:.4g}",
        }
        furthest, notes = self.false_positive_rate.max(), []
        if furthest < 1:
            notes.append(
                f"The points stop at a false positive rate of {furthest:.3g}; beyond that, the AUC "
                "takes a straight line to (1, 1)."
            )
        return Summary(f"ROC over {len(self):,} graphs", facts, {"Points": self.to_frame()}, notes)

    @cached_property
    def _rates(self) -> dict[str, Vector]:
        edges = int(self.truth.sum())
        found = rates(self.true_positives, self.false_positives, edges, self.truth.size - edges)
        return {name: locked(values) for name, values in found.items()}
