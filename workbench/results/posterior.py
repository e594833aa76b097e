"""Results that summarise a posterior distribution."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.arrays import Array, locked
from workbench.errors import InputError
from workbench.results.base import NATIVE, Fit
from workbench.results.run import Run
from workbench.results.summary import Summary
from workbench.runtime.settings import require_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.models.bayes.sampler import Sampler

UNMIXED_NOTE = "The Markov chains have NOT MIXED, so their estimates cannot be trusted."


class Interval(NamedTuple):
    """The ends of an equal-tailed credible interval for every entry."""

    lower: Array
    upper: Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PosteriorFit(Fit):
    """A `Sampler`'s answer. Diagnostics are computed when first asked for.

    A subclass exposes `run.means[...]` as properties, and lists them in `quantity_names`. One with
    a graph derives from `(PosteriorFit, GraphFit)`, in that order.
    """

    run: Run
    model: "Sampler[Any]" = dataclasses.field(default=None)  # type: ignore[arg-type]

    @property
    def mixed(self) -> bool:
        """Whether R-hat, the effective sample size and every entry's error meet their limits."""
        return self.run.is_settled(self.model.tol)

    def diagnostics(self) -> pd.DataFrame:
        """ArviZ's R-hat, effective sample size and Monte Carlo error for each trace."""
        return self.run.diagnostics()

    def monte_carlo_error(self, quantity: str | None = None) -> Array:
        """The standard error of every entry of a posterior mean, by default the first."""
        return _chosen(self.run.errors, quantity, "Monte Carlo error")

    def draws(self, quantity: str | None = None) -> Array:
        """States as (chain, draw, ...): all of them under `keep_draws`.

        Otherwise the first call repeats the seeded run, and keeps up to 8,000 evenly spaced ones.
        """
        return _chosen(self._with_states.kept, quantity, "draws")

    def interval(self, quantity: str | None = None, *, level: float = 0.95) -> Interval:
        """Entrywise equal-tailed credible intervals, from `draws(quantity)`."""
        tail = (1 - require_number("level", level, above=0, below=1)) / 2
        values = np.asarray(self.draws(quantity), np.float64)
        return Interval(*locked(np.quantile(values, [tail, 1 - tail], axis=(0, 1))))

    def to_arviz(self) -> Any:
        """An ArviZ `DataTree` with the draws as its posterior, or else the traces."""
        from arviz_base import from_dict

        states = self._with_states.kept if self._has_states else {}
        axes = {2: [], 3: ["row"], 4: ["row", "column"]}
        labelled = {n: v for n, v in states.items() if set(v.shape[2:]) <= {self.data.p}}
        groups = {"posterior": dict(states or self.run.traces)}
        if states and self.run.traces:
            groups["traces"] = dict(self.run.traces)
        return from_dict(
            groups,
            coords={"row": list(self.names), "column": list(self.names)},
            dims={name: axes[values.ndim] for name, values in labelled.items()},
        )

    def plot(self, **options: Any) -> "Figure":
        figure = super().plot(**options)
        if not self.mixed:
            figure.suptitle("NOT MIXED", color="firebrick")
        return figure

    def plot_trace(self) -> "Figure":
        """Each trace over the draws, and its distribution in each chain."""
        from workbench.report.plots.chains import plot_trace

        return plot_trace(self)

    def plot_edge_probability(self, **options: Any) -> "Figure":
        """A heat map of the posterior edge probabilities."""
        from workbench.report.plots.chains import plot_edge_probability

        return plot_edge_probability(self, **options)

    @property
    def title(self) -> str:
        """The question, marked if the answer is not to be trusted."""
        return repr(self.model) + ("" if self.mixed else " [NOT MIXED]")

    def tables(self) -> dict[str, pd.DataFrame]:
        if not self.run.chains:
            return super().tables()
        shown = (name for name in self.run.errors if name in self.quantity_names)
        errors = {f"{name}_error": self._labelled(name, self.run.errors[name]) for name in shown}
        return {**super().tables(), **errors, "diagnostics": self.diagnostics()}

    def facts(self) -> dict[str, object]:
        facts, run = super().facts(), self.run
        if run.chains:
            facts |= {"chains": run.chains, "draws": run.draws, "burn in": run.burn_in}
            if run.traces:
                facts |= {"largest rhat": run.rhat, "smallest ess": run.ess}
            facts |= {"largest monte carlo error": run.largest_error, "mixed": self.mixed}
        return facts

    def summary(self) -> Summary:
        summary = super().summary()
        if self.mixed:
            return summary
        warning = f"This run has not mixed: {'; '.join(self.run.doubts(self.model.tol))}."
        if self.run.chains:
            open_ended = self.model.draws is None and self.provenance.backend == NATIVE
            setting = "max_iter" if open_ended else "draws"
            warning += f" It made {self.run.draws:,} draws a chain: set {setting} well above that."
        others = (note for note in summary.notes if note != UNMIXED_NOTE)
        return dataclasses.replace(summary, title=self.title, notes=(warning, *others))

    @property
    def _has_states(self) -> bool:
        return bool(self.run.kept) or self.provenance.backend == NATIVE

    @cached_property
    def _with_states(self) -> Run:
        if self.run.kept:
            return self.run
        if not self._has_states:
            raise InputError(f"backend {self.provenance.backend!r} gives no draws; 'native' does")
        return self.model.repeat_with_states(self.data, self.provenance.seed or 0, self.run)


def _chosen(arrays: Mapping[str, Array], quantity: str | None, what: str) -> Array:
    name = next(iter(arrays), "") if quantity is None else quantity
    if not isinstance(name, str) or name not in arrays:
        raise InputError(f"this result has no {what} for {name!r}; it has {', '.join(arrays)}")
    return arrays[name]
