"""The default rule, and the rules for a graph that need no grid."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from workbench.arrays import Indices, Vector
from workbench.core.null_laws import tail_inflation
from workbench.core.result import NATIVE
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.chance import HEAVY, Chance, tail_factor
from workbench.core.tuning.held_out import CrossValidation, RandomSplits
from workbench.core.tuning.information import BIC, EBIC
from workbench.core.tuning.rules import RandomRule
from workbench.core.tuning.stability import StARS
from workbench.core.tuning.tunable import Rule, Search, Tunable
from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.data.observations import Observations
from workbench.data.odd_columns import odd_columns
from workbench.data.tables import listed
from workbench.data.totals import refuse_totals
from workbench.errors import InputError
from workbench.kernels.rotations import largest_rotated_product
from workbench.r.calls import RScript
from workbench.r.packages.huge.selection import huge_ric
from workbench.runtime.settings import Count, Positive

_ROWS_FOR_BIC = 3
# One edge is expected by chance, and this many come once in 270 times.
_CLEARLY_MORE_THAN_CHANCE = 5
_COLUMNS_COUNTED = 1000
_STEP_DOWN, _NARROWEST_BRACKET, _SMALLEST_SHARE, _CLOSE_COUNT = 0.85, 1.0001, 1e-4, 0.02
_AT_CHANCE = (
    "The penalty is the one at which about one pair would enter by chance. wb.EBIC(), or --penalty "
    "ebic, also tries larger ones."
)
_SCRIPT = RScript("backends/tuning")


@dataclass(frozen=True, repr=False)
class Automatic(EBIC):
    """EBIC where it works, and otherwise `ChanceLevel`. The result says when it is the second.

    EBIC needs more rows than variables, and tails like those of a normal law. With few rows to
    spare it also tends to select nothing, so it gives way where it keeps under half of five or more
    edges that stand out from chance.
    For a regression or a sparse covariance it is BIC, or EBIC with under three rows a variable.
    With two penalties it is EBIC, on a grid that starts no higher than the chance level, and with
    a higher price for each edge on heavy tails. It refuses a table in which a few columns with
    spikes or rare values would hide most of the others' edges.
    """

    threshold: bool = field(default=False, init=False)

    def choose(self, search: Search) -> Tuning:
        model, data = search.model, search.data
        n = data.require_n("choosing a penalty")
        if len(model.tuned_fields) > 1:
            # The grid itself then starts no higher than the chance level.
            tuning = super().choose(search)
            lowered = self.grid is None and tuning.penalty < model.largest_penalty(data)
            at_top = tuning.chosen == 0 and search.setting == model.tuned_fields[0]
            notes = [_AT_CHANCE] if lowered and at_top else []
            if (factor := self.price_factor(model, data)) > 1:
                notes.append(
                    f"For the rows' heavy tails, each edge costs {factor:.2g} times EBIC's price."
                )
            return tuning.replaced(notes=tuple(notes)) if notes else tuning
        if not model.finds_graph:
            grid = {name: vars(self)[name] for name in ("grid", "grid_size", "grid_ratio")}
            used = BIC(**grid) if n >= _ROWS_FOR_BIC * data.p else EBIC(self.gamma, **grid)
            return used.choose(dataclasses.replace(search, rule=used))
        by_ebic = functools.cache(functools.partial(super().choose, search))

        def edges_at(penalty: float) -> int:
            return int(model.at(penalty).solve(data, NATIVE, search.seed).edge_count)

        why = self.reason_to_give_way(model, data, lambda: by_ebic().penalty, edges_at)
        if not why:
            return by_ebic()
        note = (
            f"{why}. So the penalty is the correlation that about one pair would exceed by chance. "
            "wb.EBIC() and wb.EdgeCount(k), or --penalty ebic and edge-count:edges=K, choose "
            "otherwise."
        )
        return ChanceLevel().choose(search).replaced(notes=(note,))

    def price(self, search: Search) -> float:
        return super().price(search) * self.price_factor(search.model, search.data)

    @staticmethod
    def price_factor(model: Tunable[Any], data: Data) -> float:
        """Two penalties have no one chance level, so heavy tails raise an edge's price instead."""
        if len(model.tuned_fields) == 1:
            return 1.0
        return max(map(tail_factor, data.samples.values() if isinstance(data, Grouped) else [data]))

    @staticmethod
    def reason_to_give_way(
        model: Tunable[Any],
        data: Data,
        by_ebic: Callable[[], float],
        edges_at: Callable[[float], int],
    ) -> str:
        """Why EBIC should not choose a graph's one penalty; empty if it should.

        `by_ebic` gives EBIC's choice and `edges_at` a penalty's count of edges, each if needed.
        """
        if (n := data.require_n("choosing a penalty")) > data.p:
            refuse_totals(data, copies=True, otherwise="state the penalty")
        if not model.penalizes_correlations:
            return ""
        _refuse_spoiling_columns(data)
        if n <= data.p:
            return f"EBIC needs more rows than variables, and here n={n:,} for {data.p:,}"
        if (inflation := tail_inflation(data)) > HEAVY:
            return (
                f"The rows have heavy tails, which make correlations vary {inflation:.2g} times as "
                "much as EBIC assumes"
            )
        penalty, chance = by_ebic(), Chance.of(data, model.penalty_scale(data))
        if penalty <= chance.under_normality() or penalty <= (level := chance.level()):
            return ""
        kept, clear = edges_at(penalty), edges_at(level)
        if clear < _CLEARLY_MORE_THAN_CHANCE or 2 * kept >= clear:
            return ""
        return f"EBIC keeps only {kept:,} of the {clear:,} edges that stand out from chance"

    def as_applied(self, tuning: Tuning) -> Rule:
        """The rule that it turned out to be, for the resamples of the same rows to keep."""
        grid = {name: vars(self)[name] for name in ("grid", "grid_size", "grid_ratio")}
        rules = ChanceLevel(), EBIC(self.gamma, **grid), BIC(**grid)
        return next(rule for rule in rules if rule.criterion == tuning.criterion)


def _refuse_spoiling_columns(data: Data) -> None:
    """Raise if a few odd columns would cost the others most of their clear correlations."""
    if not (odd := odd_columns(data)).any() or (~odd).sum() < 2:
        return
    assert isinstance(data, Observations)
    rest = data.without(odd)
    level, own = (Chance.of(each, np.ones(each.p)).level() for each in (data, rest))
    if level <= own:
        return
    some = rest.without(np.arange(rest.p) % math.ceil(rest.p / _COLUMNS_COUNTED) > 0)
    kept, clear = (int(np.sum(np.triu(np.abs(some.correlation) > at, 1))) for at in (level, own))
    # Among many skewed columns, chance alone gives more than the usual few.
    if clear >= max(_CLEARLY_MORE_THAN_CHANCE, some.p / 5) and 2 * kept < clear:
        scores = 'take normal scores with transform="shrinkage" (--transform), '
        scores = "" if data.is_latent or data.transform else scores
        raise InputError(
            f"nearly all the variance of {listed(np.array(data.names)[odd])} comes from a few "
            f"cells. That raises the correlation which chance can give from {own:.2g} to "
            f"{level:.2g}, and would leave {kept:,} of {clear:,} clear correlations among "
            f"the other columns; drop those columns, {scores}or state the penalty"
        )


@dataclass(frozen=True, repr=False)
class ChanceLevel(Rule):
    """The correlation that about `false_edges` pairs would exceed if all were independent.

    It is a quantile of the correlation of independent normal variables, at a tail of at most 1%.
    Skewed or heavy-tailed columns have larger chance correlations, so it is raised to what rotating
    the rows against each other shows. Rows that are extreme in many columns at once count as
    fewer. It needs no search and no random numbers.

    Parameters
    ----------
    false_edges : float
        The number of pairs that are expected to exceed the level by chance.
    """

    criterion: ClassVar[str] = "chance correlation"

    false_edges: Positive = 1.0

    def curve(self, search: Search, grid: Vector) -> Tuning:
        chance = Chance.of(search.data, search.model.penalty_scale(search.data), self.false_edges)
        if search.backend == NATIVE:
            level = np.array([chance.level()])
        else:
            level = _SCRIPT.call("chance_level", **chance._asdict())
        return Tuning(criterion=self.criterion, penalties=level, values=level, chosen=0)

    def levels_in_r(self, model: Tunable[Any], samples: Sequence[Data]) -> list[float]:
        """Each sample's level, from one call."""
        chances = (Chance.of(each, model.penalty_scale(each), self.false_edges) for each in samples)
        columns = dict(zip(Chance._fields, zip(*chances, strict=True), strict=True))
        return list(_SCRIPT.call("chance_level", **columns).tolist())


@dataclass(frozen=True, repr=False)
class EdgeCount(Rule):
    """A penalty that gives about this many edges: within 2%, if any penalty does.

    It says nothing about whether those edges are real.

    Parameters
    ----------
    edges : int
        The number of edges to aim for.
    """

    criterion: ClassVar[str] = "distance from the edges asked for"

    edges: Count

    def choose(self, search: Search) -> Tuning:
        """The penalty falls in steps until the count is passed, and then closes in by halving."""
        model, data = search.model, search.data
        if self.edges > (pairs := math.comb(data.p, 2)):
            raise InputError(f"{data.p} variables have only {pairs:,} pairs, got {self!r}")
        largest = model.largest_penalty(data) or 1.0
        high, low, tried = largest, 0.0, []
        while high > _NARROWEST_BRACKET * max(low, _SMALLEST_SHARE * largest):
            tried.append(penalty := math.sqrt(high * low) if low else high * _STEP_DOWN)
            count = model.at(penalty).fit(data).edge_count
            if abs(count - self.edges) <= _CLOSE_COUNT * self.edges:
                break
            high, low = (penalty, low) if count < self.edges else (high, penalty)
        return self.curve(search, np.sort(tried)[::-1])

    def curve(self, search: Search, grid: Vector) -> Tuning:
        counts = np.array([fit.edge_count for fit in search.fits(search.data, grid)])
        misses = np.abs(counts - self.edges).astype(float)
        best = int(misses.argmin())
        return Tuning(
            criterion=self.criterion, penalties=grid, values=misses, chosen=best, parameters=counts
        )


@dataclass(frozen=True, repr=False)
class RIC(RandomRule):
    """The smallest penalty that removes every edge once rotating the rows has made all spurious.

    A rotation shifts one variable's rows against another's. The penalty is the least, over the
    rotations, of the largest correlation between two variables (Zhao et al. 2012).

    Parameters
    ----------
    replicates : int
        The number of random rotations. With no more rows than this, every rotation is used.
    """

    criterion: ClassVar[str] = "largest spurious correlation"

    replicates: Count = 20

    def rotations(self, n: int, seed: int) -> Indices:
        if n <= self.replicates:
            return np.arange(1, n + 1)
        return self.stream(seed).sample(n, self.replicates)

    def curve(self, search: Search, grid: Vector) -> Tuning:
        data = search.rows(gaps=False)
        rows = data.standardized() * search.model.penalty_scale(data)
        if search.backend == NATIVE:
            rotations = self.rotations(data.n, search.seed)
            work = functools.partial(largest_rotated_product, rows)
            values = np.array(list(search.each(work, rotations.tolist())))
        else:
            drawn = {"replicates": self.replicates, "state": self.stream(search.seed).state * 1.0}
            if search.backend == "huge":
                answer = huge_ric(data, drawn)
            else:
                answer = _SCRIPT.call("plain_ric", rows=rows, **drawn)
            rotations, values = answer["rotations"], answer["values"]
        best = int(values.argmin())
        return Tuning(
            criterion=self.criterion,
            penalties=values,
            values=values,
            chosen=best,
            rotations=rotations,
        )


# BIC and the default rule are kinds of EBIC.
LIKELIHOOD_RULES: tuple[type[Rule], ...] = (EBIC, CrossValidation, RandomSplits)
RULES_WITHOUT_LIKELIHOOD: tuple[type[Rule], ...] = (StARS, RIC, ChanceLevel, EdgeCount)
GRAPH_RULES = LIKELIHOOD_RULES + RULES_WITHOUT_LIKELIHOOD
