"""The nonparametric bootstrap of a graph estimate."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Indices, Matrix, Vector, from_pairs
from workbench.core.estimator import Estimator, Fit, InnerEstimator, backend
from workbench.core.graph_fit import GraphFit
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.core.tuned_fit import PenalizedFit
from workbench.core.tuning.tunable import Tunable
from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.data.inputs import require_rows
from workbench.data.observations import Observations
from workbench.errors import InputError
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.uncertainty.inner import fit_in_r
from workbench.methods.uncertainty.refits import (
    Edges,
    each_refit,
    keeping_its_rule,
    require_repeatable_in_r,
    seeded,
    stacked,
)
from workbench.methods.uncertainty.result import BootstrapFit
from workbench.r.calls import RScript
from workbench.runtime.memory import require_memory
from workbench.runtime.progress import track
from workbench.runtime.r_random import RRandom
from workbench.runtime.settings import (
    CountFromTwo,
    Share,
)

Percentiles = Callable[[Matrix, float], tuple[Vector, Vector, Vector]]

_SCRIPT = RScript("backends/uncertainty")
_FEWEST_FITTED = 20
_DRAWS_AT_ONCE = 2**22


@dataclass(frozen=True, repr=False)
class Bootstrap(Estimator[BootstrapFit]):
    """Percentile intervals and selection frequencies for the edges of any graph estimator.

    Resamples are R's `sample(n, replace = TRUE)`, and for the joint lasso one such draw within each
    group. A resample that cannot be fitted, because it is singular or has a constant column, is
    left out and counted. The intervals show how the shrunken estimate varies; they are not tests,
    for which there is `EdgeTests`.

    Parameters
    ----------
    estimator : Estimator
        The estimator of the graph.
    replicates : int
        The number of resamples.
    level : float
        The level of the percentile intervals.
    retune : bool
        Whether a tuning rule chooses its penalty again in each resample. Otherwise it chooses once,
        on all the rows.

    Returns
    -------
    BootstrapFit
        From `fit`. `estimate` is the fit to all the rows. The matrices `lower` and `upper` hold
        each edge's interval, and `frequency` the proportion of resamples that have the edge.

    Examples
    --------
    >>> data = wb.BandDesign(5).sample(500, seed=1).data
    >>> fit = wb.Bootstrap(wb.GraphicalLasso(0.2), replicates=20).fit(data, seed=1)
    >>> float(fit.frequency[0, 1])
    1.0
    """

    estimator: InnerEstimator = GraphicalLasso()
    _: KW_ONLY
    replicates: CountFromTwo = 200
    level: Share = 0.95
    retune: bool = True

    def as_input(self, data: object) -> Data:
        return self.estimator.as_input(data)

    @property
    def is_random(self) -> bool:
        return True

    @property
    def joins_groups(self) -> bool:  # type: ignore[override]
        return self.estimator.joins_groups

    def tasks(self, data: Observations | Grouped, seed: int) -> list[tuple[Indices, int]]:
        stream, counts = RRandom(seed), _case_counts(data)
        drawing = track(range(self.replicates), "resampling", self.replicates)
        drawn = (np.concatenate([stream.sample(n, replace=True) for n in counts]) for _ in drawing)
        return seeded([_rows_of(data, cases - 1) for cases in drawn], seed)

    def resampled_estimator(self, estimate: Fit) -> Estimator[Fit]:
        """What each resample is asked, once `estimate` has answered for all the rows."""
        inner = self.estimator
        tuning = estimate.tuning if isinstance(estimate, PenalizedFit) else None
        if isinstance(inner, Tunable) and tuning and not self.retune:
            return inner.settled(tuning)
        return keeping_its_rule(inner, estimate)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> BootstrapFit:
        rows = self._rows(data)
        estimate = _require_graph(self.estimator.fit(rows, seed=seed))
        tasks = self.tasks(rows, seed)
        draws = each_refit(self.resampled_estimator(estimate), rows, tasks, "bootstrap", in_r=False)
        return self._summarized(estimate, draws, _percentiles)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> BootstrapFit:
        rows, inner = self._rows(data), self.estimator
        require_repeatable_in_r(inner)
        estimate = _require_graph(fit_in_r(inner, rows, seed))
        counts = _case_counts(rows)
        n = counts if isinstance(rows, Grouped) else counts[0]
        drawn = _SCRIPT.call("resamples", n=n, replicates=self.replicates, seed=seed)
        tasks = seeded([_rows_of(rows, cases - 1) for cases in drawn], seed)
        draws = each_refit(self.resampled_estimator(estimate), rows, tasks, "bootstrap", in_r=True)
        return self._summarized(estimate, draws, _percentiles_in_r)

    def _rows(self, data: Data) -> Observations | Grouped:
        advice = "pass the table itself"
        grouped = data if isinstance(data, Grouped) else None
        rows = grouped or require_rows(data, "the bootstrap", advice, gaps=True)
        require_memory(
            5 * rows.p**2 + self.replicates * rows.n,
            f"a bootstrap of {rows.p:,} variables with {self.replicates:,} resamples",
        )
        return rows

    def _summarized(
        self, estimate: GraphFit, outcomes: Iterable[Edges | str], percentiles: Percentiles
    ) -> BootstrapFit:

        fitted, failures = [], []
        for outcome in outcomes:
            if isinstance(outcome, str):
                failures.append(outcome)
            else:
                fitted.append(outcome)
        if len(fitted) < max(2, min(_FEWEST_FITTED, self.replicates // 2)):
            raise InputError(
                f"only {len(fitted)} of {self.replicates} resamples could be fitted: {failures[0]}"
            )
        draws = stacked(fitted, p := estimate.data.p)
        positions = np.unique(draws.indices).astype(np.int64)
        summaries, step = np.zeros((3, len(positions))), _DRAWS_AT_ONCE // len(fitted) + 1
        for first in range(0, len(positions), step):
            block = slice(first, first + step)
            summaries[:, block] = percentiles(draws[:, positions[block]].toarray(), self.level)
        frequency, lower, upper = (from_pairs(p, divmod(positions, p), row) for row in summaries)
        notes = estimate.notes
        if failures:
            notes += (
                f"{len(failures)} of {self.replicates} resamples could not be fitted, so the "
                f"results describe the rest. In the first: {failures[0]}.",
            )
        return BootstrapFit(
            data=estimate.data,
            estimate=estimate,
            draws=draws,
            frequency=frequency,
            lower=lower,
            upper=upper,
            level=self.level,
            left_out=len(failures),
            notes=notes,
        )


def _case_counts(data: Observations | Grouped) -> list[int]:
    samples = data.samples.values() if isinstance(data, Grouped) else [data]
    return [sample.case_count for sample in samples]


def _rows_of(data: Observations | Grouped, cases: Indices) -> Indices:
    """The rows of a resample, whose cases are counted within one group after another."""
    if not isinstance(data, Grouped):
        return data.rows_of(cases)
    parts = zip(data.samples.values(), np.split(cases, np.cumsum(_case_counts(data))), strict=False)
    places = (np.flatnonzero(data.codes == code) for code in range(len(data.labels)))
    return np.concatenate(
        [at[own.rows_of(part)] for at, (own, part) in zip(places, parts, strict=True)]
    )


def _require_graph(fit: object) -> GraphFit:
    if not isinstance(fit, GraphFit):
        raise InputError(f"the bootstrap needs an estimator of a graph, not a {type(fit).__name__}")
    return fit


def _percentiles(draws: Matrix, level: float) -> tuple[Vector, Vector, Vector]:
    lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return np.mean(draws != 0, axis=0), lower, upper


def _percentiles_in_r(draws: Matrix, level: float) -> tuple[Vector, Vector, Vector]:
    answer = _SCRIPT.call("percentiles", draws=draws, level=level)
    return answer["frequency"], answer["lower"], answer["upper"]
