"""The one runner of Markov chains.

A sampler describes itself as a `Target`, whose `start` gives a `Chain`. The runner calls the chain
for many sweeps at a time, so a compiled kernel accumulates the sums and the cost of Python is paid
per batch. Memory holds a fixed number of batch sums and trace rows, however long the run.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from workbench.arrays import Array, Indices, Matrix
from workbench.core.sampling.run import Run, batch_sizes, batches_per_chain
from workbench.errors import ConvergenceError
from workbench.runtime.memory import require_memory
from workbench.runtime.progress import Forecast, progress_bar
from workbench.runtime.replicates import inside_replicate
from workbench.runtime.threads import checkpoint, thread_map

FIRST_DRAWS = 512

_MOST_TRACE_ROWS = 2048
# Some hundredths of a second: how long Ctrl-C may have to wait, unless one sweep takes longer.
_OPERATIONS_PER_CALL = 3e7
_MOST_SWEEPS_PER_CALL = 2**14
# Where a chain stops unless told otherwise: the operations take a few minutes.
_MOST_DRAWS, _OPERATIONS_PER_CHAIN = 2**17, 5e11


class Chain(Protocol):
    """One chain's state, with its own generator."""

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        """Make `len(trace)` sweeps.

        After each, fill that row of `trace`, and add each quantity (or its conditional mean, which
        has less noise) to its C-contiguous float array in `sums`. Those hold earlier sweeps too.
        """

    def current(self) -> Mapping[str, Array]:
        """The present state, for intervals and export. Its names need not be those of the sums."""


@dataclass(frozen=True, slots=True)
class Target:
    """A posterior, as the runner sees it.

    `start` makes a chain from its generator; chains should start apart, or R-hat sees nothing.
    `shapes` names the averaged quantities; a name that ends in "probability" is treated as one.
    `traces` names the trace's columns. `cost` is a rough count of operations in one sweep. `units`
    holds the factors that take sums and states to the input's units. `first_draws` is the length at
    which an open-ended run is first judged. Chains that call R are not `threaded`.
    """

    start: Callable[[np.random.Generator], Chain]
    shapes: Mapping[str, tuple[int, ...]]
    traces: tuple[str, ...]
    cost: float
    units: Mapping[str, Array | float] = field(default_factory=dict)
    first_draws: int = FIRST_DRAWS
    threaded: bool = True

    @property
    def affordable_draws(self) -> int:
        """Counted in operations, not seconds, so that the seed alone decides the run."""
        affordable = max(_OPERATIONS_PER_CHAIN / (self.cost + 1), self.first_draws)
        return int(min(affordable, _MOST_DRAWS))


@dataclass(frozen=True, slots=True)
class Plan:
    """How long to run, in sweeps of each chain.

    With no `draws`, the run doubles until it has no `Run.doubts(tol)`, or would pass `max_draws`,
    by default the target's `affordable_draws`. With no `burn_in`, that is a quarter of the draws,
    and grows with them. Whole states are kept at every `keep_every`-th draw, or never at 0.
    """

    chains: int = 4
    draws: int | None = None
    burn_in: int | None = None
    tol: float = 0.01
    max_draws: int | None = None
    keep_every: int = 0


def run_chains(target: Target, plan: Plan, seed: int) -> Run:
    """The result depends on the seed and the plan, never on the number of threads."""
    # Equal batches are what lets an open-ended run merge them.
    count, most = batches_per_chain(plan.chains), plan.max_draws or target.affordable_draws
    draws = plan.draws or min(count * math.ceil(target.first_draws / count), most)
    burn_in = draws // 4 if plan.burn_in is None else plan.burn_in
    sizes = batch_sizes(draws, plan.chains)
    entries = sum(math.prod(shape) for shape in target.shapes.values())
    require_memory(entries * (plan.chains + 3) * len(sizes), "the chains' running sums")
    sums = {n: np.zeros((plan.chains, len(sizes), *shape)) for n, shape in target.shapes.items()}

    forecast = Forecast("sampling", plan.chains * (burn_in + draws), _advice(plan, draws, most))

    def report(sweeps: int) -> None:
        bar.update(sweeps)
        forecast.update(sweeps)

    with progress_bar("sampling", plan.chains * (burn_in + draws)) as bar:
        generators = np.random.default_rng(seed).spawn(plan.chains)
        walkers = [
            _Walker(target, rng, {name: sums[name][index] for name in sums}, report)
            for index, rng in enumerate(generators)
        ]
        filled = 0
        while True:
            stage = _Stage(burn_in, sizes, filled, plan.keep_every)
            if plan.keep_every:
                states = 3 * entries * plan.chains * draws / plan.keep_every
                require_memory(states, "keeping the draws", "ask for fewer")
            _run_stage(walkers, stage, target)
            run = _gathered(target, walkers, sums, stage)
            if plan.draws or 2 * draws > most or run.is_settled(plan.tol):
                return run.in_units(target.units) if target.units else run
            dropped = len(sizes) // 4 if plan.burn_in is None else 0
            burn_in += int(sizes[:dropped].sum())
            sizes, filled = _pair_up(sums, sizes, dropped)
            draws = int(sizes.sum())
            bar.total = plan.chains * (burn_in + draws)
            forecast.total = bar.total * _further_growth(run, plan.tol, most)


def _advice(plan: Plan, draws: int, most: int) -> str:
    # A replicate's wait is told by the loop around it.
    if inside_replicate():
        return ""
    if plan.draws or 2 * draws > most:
        return f"To shorten it, set draws below {draws:,}."
    return "Chains that mix slowly take longer. To shorten it, raise tol, or set draws."


def _further_growth(run: Run, tol: float, most: int) -> int:
    """How far the run will outgrow its next stage, if errors fall as the root of its length."""
    needed, growth = run.draws * (run.largest_error / tol) ** 2, 1
    while 2 * growth * run.draws < needed and 4 * growth * run.draws <= most:
        growth *= 2
    return growth


@dataclass(frozen=True, slots=True)
class _Stage:
    """The run as it is to stand next. The first `filled` batches are there already."""

    burn_in: int
    sizes: Indices
    filled: int
    keep_every: int

    @property
    def stride(self) -> int:
        """A power of two, so that a longer run's trace rows are among a shorter one's."""
        return 1 << ((int(self.sizes.sum()) - 1) // _MOST_TRACE_ROWS).bit_length()


class _Walker:
    """A chain and its records. Trace rows and states carry their sweep's number."""

    def __init__(
        self,
        target: Target,
        rng: np.random.Generator,
        sums: Mapping[str, Array],
        report: Callable[[int], object],
    ) -> None:
        self._target, self._sums, self._report = target, sums, report
        self._chain = target.start(rng)
        self._longest = (
            int(min(_OPERATIONS_PER_CALL / (target.cost + 1), _MOST_SWEEPS_PER_CALL)) or 1
        )
        self._sweeps = 0
        self._times: Indices = np.empty(0, np.int64)
        self.trace: Matrix = np.empty((0, len(target.traces)))
        self.states: dict[int, dict[str, Array]] = {}

    def run_to(self, stage: _Stage) -> None:
        stride = stage.stride
        wanted = (self._times >= stage.burn_in) & (self._times % stride == 0)
        rows = [self.trace[wanted]]
        self.states = {t: state for t, state in self.states.items() if t >= stage.burn_in}
        discarded = {name: np.zeros(shape) for name, shape in self._target.shapes.items()}
        while self._sweeps < stage.burn_in:
            self._advance(discarded, stage.burn_in)
        for batch in range(stage.filled, len(stage.sizes)):
            sums = {name: batches[batch, ...] for name, batches in self._sums.items()}
            end = self._sweeps + int(stage.sizes[batch])
            while (begun := self._sweeps) < end:
                due = begun + 1 + -begun % stage.keep_every if stage.keep_every else end + 1
                rows.append(self._advance(sums, min(end, due))[-begun % stride :: stride].copy())
                if self._sweeps == due:
                    state = self._chain.current()
                    self.states[due - 1] = {name: np.array(state[name]) for name in state}
        self.trace = np.concatenate(rows)
        self._times = np.arange(stage.burn_in + -stage.burn_in % stride, self._sweeps, stride)

    def _advance(self, sums: Mapping[str, Array], until: int) -> Matrix:
        checkpoint()
        trace = np.empty((min(until - self._sweeps, self._longest), len(self._target.traces)))
        self._chain.advance(sums, trace)
        if not math.isfinite(trace[-1].sum()):
            raise ConvergenceError(
                "a chain left the range of floating-point numbers; the data are too close to "
                "singular, or too far from the prior's scale"
            )
        self._sweeps += len(trace)
        self._report(len(trace))
        return trace


def _run_stage(walkers: list[_Walker], stage: _Stage, target: Target) -> None:
    # On a short stage, starting threads would cost more than they save.
    if target.threaded and target.cost * stage.sizes.sum() > _OPERATIONS_PER_CALL:
        thread_map(lambda walker: walker.run_to(stage), walkers)
    else:
        for walker in walkers:
            walker.run_to(stage)


def _gathered(
    target: Target, walkers: list[_Walker], sums: Mapping[str, Array], stage: _Stage
) -> Run:
    traces = np.array([walker.trace for walker in walkers])
    kept = {
        name: np.array([[state[name] for state in walker.states.values()] for walker in walkers])
        for name in next(iter(walkers[0].states.values()), ())
    }
    return dataclasses.replace(
        Run.of_batches(sums, stage.sizes),
        traces={name: traces[:, :, column] for column, name in enumerate(target.traces)},
        kept=kept,
        burn_in=stage.burn_in,
        stride=stage.stride,
    )


def _pair_up(sums: Mapping[str, Array], sizes: Indices, dropped: int) -> tuple[Indices, int]:
    """Drop the first batches and merge the rest in pairs, to make room for twice the draws."""
    filled = (len(sizes) - dropped) // 2
    firsts, seconds = (slice(dropped + k, dropped + 2 * filled, 2) for k in (0, 1))
    for batches in sums.values():
        for chain in batches:
            chain[:filled] = chain[firsts] + chain[seconds]
            chain[filled:] = 0
    doubled = 2 * sizes
    doubled[:filled] = sizes[firsts] + sizes[seconds]
    return doubled, filled
