"""The networks of several groups, and what they share."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Array, Mask, Matrix, to_correlation
from workbench.core.graph import Graph
from workbench.core.graph_fit import GraphFit, PrecisionFit
from workbench.core.result import Convergence
from workbench.core.tuned_fit import PenalizedFit
from workbench.core.tuning.chance import tail_factor
from workbench.data.grouped import Grouped
from workbench.data.tables import listed
from workbench.errors import InputError

# The level of the tests behind `differing`, for all pairs together.
_LEVEL = 0.05
_STACKED = ("precision", "covariance", "partial_correlation")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JointFit(PenalizedFit, GraphFit):
    """`fit["women"]` is one group's fit, and `precisions` stacks them in the order of the labels.

    `graph` has the edges of any group, and `shared` those of all. `differing` holds each group's
    other edges, where its data differ from the rest by a test at the 5% level over all pairs.
    `edges()` gives every group's partial correlation, and their mean.
    """

    quantity_names = ("precisions", "adjacency")

    data: Grouped
    precisions: Array
    similarity: float
    convergence: Convergence = field(default_factory=Convergence)

    @cached_property
    def fits(self) -> Mapping[Hashable, PrecisionFit]:
        common: dict[str, Any] = {
            name: getattr(self, name) for name in ("model", "provenance", "penalty", "convergence")
        }
        return {
            label: PrecisionFit(data=sample, precision=precision, **common)
            for (label, sample), precision in zip(
                self.data.samples.items(), self.precisions, strict=True
            )
        }

    def __getitem__(self, label: Hashable) -> PrecisionFit:
        if label not in self.fits:
            raise InputError(f"there is no group {label!r}; there are {listed(self.fits)}")
        return self.fits[label]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.fits)

    @cached_property
    def shared(self) -> Graph:
        return self._across(np.asarray(self.precisions.all(axis=0)))

    @cached_property
    def differing(self) -> Mapping[Hashable, Graph]:
        unshared = ~self.precisions.all(axis=0)
        return {
            label: self._conditional(
                fit.adjacency & unshared & self._stands_apart(label),
                partial_correlation=fit.partial_correlation,
            )
            for label, fit in self.fits.items()
        }

    def _stands_apart(self, label: Hashable) -> Mask:
        """A small group gets edges of its own from noise alone, so a difference must pass a test.

        Under the groups' mean precision K, the residuals of two variables have the covariance
        K R K. Fisher's z compares this group's correlation of them with the others'.
        """
        samples, p = self.data.samples, self.data.p
        common = np.mean([fit.precision * fit.data.units for fit in self.fits.values()], axis=0)
        sides = [samples[label]], [sample for name, sample in samples.items() if name != label]
        scores, variance = [], 0.0
        for side in sides:
            sizes = [sample.effective_n for sample in side]
            pooled = np.average([sample.correlation for sample in side], axis=0, weights=sizes)
            residual = to_correlation(common @ pooled @ common)
            scores.append(np.arctanh(residual.clip(-1 + 1e-12, 1 - 1e-12)))
            variance += max(map(tail_factor, side)) / max(sum(sizes) - 2 - len(side), 1)
        tail = _LEVEL / max(math.comb(p, 2), 1)
        limit = -NormalDist().inv_cdf(tail / 2) * math.sqrt(variance)
        return np.asarray(np.abs(scores[0] - scores[1]) > limit)

    def _graph(self) -> Graph:
        return self._across(np.asarray(self.precisions.any(axis=0)))

    def _across(self, joined: Mask) -> Graph:
        each = {f"in {label}": fit.partial_correlation for label, fit in self.fits.items()}
        mean = np.mean(list(each.values()), axis=0)
        return self._conditional(joined, mean_partial_correlation=mean, **each)

    def _conditional(self, joined: Mask, **values: Matrix) -> Graph:
        graph = Graph.of_matrices(self.names, "conditional", joined, next(iter(values)), **values)
        return graph.replaced(chosen_on=self.data.fingerprint)

    def to_frame(self, quantity: str | None = None) -> pd.DataFrame:
        """Each group's precision, covariance or partial_correlation, one under another."""
        if quantity == "adjacency":
            return super().to_frame(quantity)
        name = None if quantity == "precisions" else quantity
        frames = {label: fit.to_frame(name) for label, fit in self.fits.items()}
        return pd.concat(frames, names=["group", "variable"])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: self.to_frame(name) for name in _STACKED} | super().tables()

    def facts(self) -> dict[str, object]:
        sizes = (f"{label} ({fit.edge_count:,})" for label, fit in self.fits.items())
        return super().facts() | {
            "similarity": self.similarity,
            "shared edges": self.shared.edge_count,
            "edges by group": ", ".join(sizes),
            **self.convergence.facts(),
        }

    @property
    def all_notes(self) -> tuple[str, ...]:
        dropped = self.data.pooled.dropped_rows
        parts = (
            f"Group {label!r}: {note}" for label, fit in self.fits.items() for note in fit.all_notes
        )
        left_out = [f"Rows left out for missing values: {dropped}."] * bool(dropped)
        return (*left_out, *parts, *self.notes)
