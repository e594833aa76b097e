"""Fitting one graph estimator to many sets of rows."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
import scipy

from workbench.arrays import Indices, Mask, Matrix, Sparse, Vector
from workbench.core.estimator import Estimator, Fit
from workbench.core.graph import Graph, graph_of
from workbench.core.graph_fit import NetworkFit
from workbench.core.tuning.tunable import Tunable
from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.errors import ConvergenceError, InputError, UnsupportedError
from workbench.methods.graphical_lasso.bare import bare_networks, may_be_bare
from workbench.methods.graphical_lasso.batches_in_r import networks_in_r
from workbench.methods.penalized.rules import Automatic
from workbench.methods.uncertainty.inner import fit_in_r
from workbench.runtime.progress import track
from workbench.runtime.replicates import Outcome, run_replicates

# Some rows, and the seed of their fit.
Task = tuple[Indices, int]

# Small graphical lassos go in batches, of which there must be enough to share among the workers.
_LARGEST_BATCH, _FEWEST_BATCHES, _CELLS_IN_A_BATCH = 24, 16, 2**20


class Resampled(Protocol):
    """What sets of rows are taken from."""

    @property
    def p(self) -> int: ...

    def take(self, rows: Indices, /) -> Data: ...


class Edges(NamedTuple):
    """A graph's edges in order, with i < j at the position i * p + j."""

    positions: Indices
    strengths: Vector


class Refits(NamedTuple):
    """`draws` has a row for each set of rows, which is empty if that was not `fitted`."""

    draws: Sparse
    fitted: Mask
    first_failure: str


def network_by(estimator: Estimator[Fit], data: Data, seed: int, *, in_r: bool) -> NetworkFit:
    if estimator.joins_groups and not isinstance(data, Grouped):
        raise InputError(
            "an estimator that fits all the groups together got one sample. Only wb.Bootstrap "
            "passes wb.Grouped on to it; wb.Centrality.of(fit) measures its finished fit"
        )
    fit = fit_in_r(estimator, data, seed) if in_r else estimator.fit(data, seed=seed)
    if not isinstance(fit, NetworkFit):
        raise InputError(f"estimator must give a graph, and {estimator!r} gives none")
    return fit


def keeping_its_rule(estimator: Estimator[Fit], estimate: Fit) -> Estimator[Fit]:
    """For resamples: a default that chose a rule for all the rows must not choose another."""
    rule, tuning = getattr(estimator, "penalty", None), getattr(estimate, "tuning", None)
    if isinstance(rule, Automatic) and tuning and not tuning.others and not tuning.fixed:
        return replace(estimator, **{tuning.setting: rule.as_applied(tuning)})
    return estimator


def notes_on(estimate: NetworkFit) -> tuple[str, ...]:
    """Its warnings, for a result that shares its input and so has the notes on that already."""
    return estimate.all_notes[len(estimate.data.notes) :]


def require_repeatable_in_r(estimator: Estimator[Fit]) -> None:
    if (estimator.at(1.0) if isinstance(estimator, Tunable) else estimator).is_random:
        raise UnsupportedError(
            f"R cannot repeat the draws of {type(estimator).__name__}; cross-check it alone"
        )


def as_row(graph: Graph) -> Sparse:
    """The strength of the edge i < j at i * p + j."""
    return stacked([_edges_of(graph)], len(graph.names))


def _edges_of(graph: Graph) -> Edges:
    order = np.argsort(graph.positions)
    return Edges(graph.positions[order], graph.strengths[order])


def stacked(graphs: Sequence[Edges], p: int) -> Sparse:
    """A row for each graph, as `as_row` gives it."""
    positions, strengths = (np.concatenate(part) for part in zip(*graphs, strict=True))
    starts = np.cumsum([0, *(len(graph.positions) for graph in graphs)])
    return scipy.sparse.csr_array((strengths, positions, starts), (len(graphs), p * p))


def seeded(resamples: Sequence[Indices], seed: int) -> list[Task]:
    """Each resample with a seed of its own, for an estimator that needs one."""
    return [(rows, seed ^ step) for step, rows in enumerate(resamples, 1)]


def refitted(
    estimator: Estimator[Fit],
    data: Resampled,
    tasks: Sequence[Task],
    label: str,
    *,
    in_r: bool,
) -> Refits:
    outcomes = list(each_refit(estimator, data, tasks, label, in_r=in_r))
    failures = [outcome for outcome in outcomes if isinstance(outcome, str)]
    if len(failures) > len(tasks) / 2:
        raise InputError(
            f"only {len(tasks) - len(failures)} of {len(tasks)} {label} could be fitted: "
            f"{failures[0]}"
        )
    fitted = np.array([not isinstance(outcome, str) for outcome in outcomes])
    empty = Edges(np.empty(0, np.int64), np.empty(0))
    graphs = [empty if isinstance(outcome, str) else outcome for outcome in outcomes]
    return Refits(stacked(graphs, data.p), fitted, [*failures, ""][0])


def each_refit(
    estimator: Estimator[Fit], data: Resampled, tasks: Sequence[Task], label: str, *, in_r: bool
) -> Iterator[Edges | str]:
    """The graph of each set of rows, or why it has none."""
    size = 1
    if may_be_bare(estimator, data.p):
        cells = data.p * max(1, *(len(rows) for rows, _ in tasks))
        size = min(_LARGEST_BATCH, len(tasks) // _FEWEST_BATCHES, _CELLS_IN_A_BATCH // cells) or 1
    batches = [tasks[first : first + size] for first in range(0, len(tasks), size)]
    work = functools.partial(_refit_batch, estimator, data, in_r)
    if not in_r:
        return itertools.chain.from_iterable(run_replicates(work, batches, label))
    # Calls to R take turns anyway.
    return itertools.chain.from_iterable(track(map(work, batches), label, len(batches)))


def _refit_batch(
    estimator: Estimator[Fit], data: Resampled, in_r: bool, tasks: Sequence[Task]
) -> list[Edges | str]:
    samples = [_unless_refused(data.take, rows) for rows, _ in tasks]
    networks: Iterator[Matrix | None] = itertools.repeat(None)
    if may_be_bare(estimator, data.p):
        bare = networks_in_r if in_r else bare_networks
        networks = iter(bare(estimator, [s for s in samples if isinstance(s, Data)]))

    def edges(sample: Data, seed: int) -> Edges:
        if (network := next(networks)) is None:
            fit = fit_in_r(estimator, sample, seed) if in_r else estimator.fit(sample, seed=seed)
            return _edges_of(graph_of(fit))
        positions = np.flatnonzero(network)
        return Edges(positions, network.ravel()[positions])

    return [
        sample if isinstance(sample, str) else _unless_refused(edges, sample, seed)
        for sample, (_, seed) in zip(samples, tasks, strict=True)
    ]


def _unless_refused(work: Callable[..., Outcome], *arguments: object) -> Outcome | str:
    try:
        return work(*arguments)
    except UnsupportedError:
        raise
    except (InputError, ConvergenceError) as error:
        return str(error)
