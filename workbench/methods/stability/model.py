"""The case-dropping bootstrap."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from workbench.arrays import Indices, Mask, Matrix, Sparse, Vector
from workbench.core.estimator import Estimator, Fit, InnerEstimator, backend
from workbench.core.graph_fit import NetworkFit
from workbench.core.node_groups import OptionalNodeGroups, group_codes
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.data.base import Data
from workbench.data.inputs import require_rows
from workbench.data.observations import Observations
from workbench.methods.centrality.in_r import SCRIPT, groups_for_r, networks_for_r
from workbench.methods.centrality.measures import BRIDGES, USUAL, measured_each
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.stability.result import StabilityFit
from workbench.methods.uncertainty.refits import (
    Refits,
    as_row,
    keeping_its_rule,
    network_by,
    notes_on,
    refitted,
    require_repeatable_in_r,
    seeded,
)
from workbench.runtime.memory import require_memory
from workbench.runtime.r_random import RRandom
from workbench.runtime.settings import CountFromTwo, Share

_SHARES = np.linspace(0.05, 0.75, 10)
# With fewer subsamples of a size, one that is stable only 85% of the time often passes.
_FEW_OF_A_SIZE = 20


@dataclass(frozen=True, repr=False)
class Stability(Estimator[StabilityFit]):
    """How many cases can be dropped before a network's edges and centralities change.

    Each replicate drops one of ten proportions from 5% to 75% of the rows, fits again, tuning
    included, and correlates each statistic with that of all the rows. A statistic's coefficient is
    the largest proportion up to which it is stable (Epskamp, Borsboom and Fried 2018). A subsample
    that cannot be fitted counts as unstable.

    Parameters
    ----------
    estimator : Estimator
        The estimator of the network.
    replicates : int
        The number of subsamples, of all sizes together.
    threshold : float
        The correlation with all the rows that a subsample must exceed.
    level : float
        A statistic is stable at a size if more than this proportion of the subsamples exceed the
        threshold.
    groups : mapping or sequence, optional
        Each variable's group, by name or in the columns' order. It adds the bridge measures.
    """

    backend_aliases: ClassVar[Mapping[str, str]] = {"qgraph": OWN_SCRIPT}

    estimator: InnerEstimator = GraphicalLasso()
    _: KW_ONLY
    replicates: CountFromTwo = 1000
    threshold: Share = 0.7
    level: Share = 0.95
    groups: OptionalNodeGroups = None

    def as_input(self, data: object) -> Data:
        return self.estimator.as_input(data)

    @property
    def is_random(self) -> bool:
        return True

    @property
    def measures(self) -> tuple[str, ...]:
        return USUAL[1:] + BRIDGES * (self.groups is not None)

    def resampled_estimator(self, estimate: NetworkFit) -> Estimator[Fit]:
        return keeping_its_rule(self.estimator, estimate)

    def subsamples(self, n: int, seed: int) -> list[Indices]:
        stream, sizes = RRandom(seed), np.round((1 - _SHARES) * n).astype(int)
        drawn = sizes[stream.sample(len(sizes), self.replicates, replace=True) - 1]
        return [np.sort(np.argsort(stream.runif(n), kind="stable")[:size]) for size in drawn]

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> StabilityFit:
        rows, codes = self._rows(data), group_codes(data.names, self.groups)
        estimate = network_by(self.estimator, rows, seed, in_r=False)
        cases = self.subsamples(rows.case_count, seed)
        tasks = seeded([rows.rows_of(kept) for kept in cases], seed)
        refits = refitted(self.resampled_estimator(estimate), rows, tasks, "subsamples", in_r=False)
        dropped = 1 - np.array([len(kept) for kept in cases]) / rows.case_count
        found = _correlations(rows.p, as_row(estimate.graph), refits.draws, self.measures, codes)
        shares, passes = self._passes(dropped, found)
        largest = np.max(shares[:, None] * passes.cumprod(axis=0), axis=0)
        return self._result(estimate, refits, dropped, correlations=found, largest_drop=largest)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> StabilityFit:
        rows, codes = self._rows(data), group_codes(data.names, self.groups)
        require_repeatable_in_r(self.estimator)
        estimate = network_by(self.estimator, rows, seed, in_r=True)
        drawn = SCRIPT.call("subsamples", n=rows.case_count, replicates=self.replicates, seed=seed)
        tasks = seeded([rows.rows_of(kept - 1) for kept in drawn], seed)
        refits = refitted(self.resampled_estimator(estimate), rows, tasks, "subsamples", in_r=True)
        answer = SCRIPT.call(
            "stability",
            estimate=networks_for_r(rows.p, as_row(estimate.graph)),
            draws=networks_for_r(rows.p, refits.draws),
            sizes=[len(kept) for kept in drawn],
            n=rows.case_count,
            measures=self.measures,
            groups=groups_for_r(codes),
            threshold=self.threshold,
            level=self.level,
        )
        return self._result(estimate, refits, **answer)

    def _passes(self, dropped: Vector, correlations: Matrix) -> tuple[Vector, Mask]:
        """The shares that were dropped, and whether each statistic was stable at each."""
        shares, stable = np.unique(dropped), correlations > self.threshold
        rates = np.array([stable[dropped == share].mean(axis=0) for share in shares])
        return shares, rates > self.level

    def _rows(self, data: Data) -> Observations:
        rows = require_rows(data, "dropping cases", "pass the table itself", gaps=True)
        require_memory(
            5 * rows.p**2 + self.replicates * (rows.n + 10 * rows.p),
            f"{self.replicates:,} subsamples of {rows.p:,} variables",
        )
        return rows

    def _result(
        self, estimate: NetworkFit, refits: Refits, dropped: Vector, **found: Any
    ) -> StabilityFit:
        notes = [*notes_on(estimate)]
        if failed := int((~refits.fitted).sum()):
            notes.append(
                f"{failed} of {self.replicates} subsamples could not be fitted, and count as "
                f"unstable. In the first: {refits.first_failure}."
            )
        if not estimate.edge_count:
            notes.append("The network has no edges, so there is nothing that could be stable.")
        elif not estimate.graph.is_connected:
            notes.append("The network is not connected, so closeness is that of its largest part.")
        if self.replicates < _FEW_OF_A_SIZE * len(_SHARES):
            notes.append(
                "With under 200 replicates the coefficients are noisy, and tend to be high."
            )
        return StabilityFit(
            data=estimate.data,
            estimate=estimate,
            statistics=("edge", *self.measures),
            draws=refits.draws,
            fitted=refits.fitted,
            dropped=dropped,
            notes=tuple(notes),
            **found,
        )


def _correlations(
    p: int, whole: Sparse, draws: Sparse, measures: tuple[str, ...], codes: Indices | None
) -> Matrix:
    """A row for each subsample. The first column is for the strengths of all pairs."""
    pairs, sums = max(p * (p - 1) / 2, 1), draws.sum(axis=1)
    columns = [
        _pearson(
            (draws @ whole.T).toarray().ravel() - sums * whole.sum() / pairs,
            (draws * draws).sum(axis=1) - sums**2 / pairs,
            (whole * whole).sum() - whole.sum() ** 2 / pairs,
        )
    ]
    full, each = (measured_each(p, graphs, measures, codes) for graphs in (whole, draws))
    for at, name in enumerate(measures):
        values = np.vstack([full[..., at], each[..., at]])
        if name == "closeness":
            # A node that a subsample cuts off is infinitely far from the others.
            values[1:] = np.nan_to_num(values[1:])
        # A node outside the largest part has no closeness, and one in no group no bridge measure.
        values = values[:, ~np.isnan(values[0])]
        values = values / np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300)
        values -= values.mean(axis=1, keepdims=True)
        squares = (values**2).sum(axis=1)
        columns.append(_pearson(values[1:] @ values[0], squares[1:], squares[0]))
    return np.column_stack(columns)


def _pearson(products: Vector, squares: Vector, own_squares: float) -> Vector:
    """Zero if either side is constant but for rounding."""
    varies = (squares > 1e-15) & (own_squares > 1e-15)
    return np.where(varies, products / np.sqrt(np.where(varies, squares * own_squares, 1)), 0.0)
