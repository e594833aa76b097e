"""Which variable of the port answers to which of R's, and which of their values go together."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.scripts.diff.lineage import Lineage, lineages
from workbench.scripts.diff.link import Link, link
from workbench.scripts.diff.parts import BOOKKEEPING, plain_name
from workbench.scripts.diff.trace import Event, Trace, reach

Variable = tuple[str, str]
How = Literal["name", "value", "request", "likeness"]

_FEW = 8
_SETTINGS = re.compile(r"tol|tolerance|maxit(er)?|seed")


@dataclass(frozen=True, slots=True, eq=False)
class Suspect:
    """The runs of one statement of the port that do not give R's values.

    A `firm` one is a departure as it stands. Any other is one only if R's value mends the port.
    """

    links: tuple[Link, ...]
    how: How
    firm: bool

    @property
    def first(self) -> Link:
        return next(found for found in self.links if not found.passes)

    @property
    def key(self) -> tuple[int, int]:
        return self.first.ours.site.id, self.first.theirs.site.id


class Pairing:
    """One run of the port against R's. `given` maps the values that were put in to R's events."""

    def __init__(
        self,
        ours: Trace,
        theirs: Trace,
        r_lineage: dict[Event, Lineage],
        requested: Mapping[Variable, Variable],
        given: Mapping[tuple[int, int], Event],
    ) -> None:
        self.ours, self.theirs, self.r_lineage = ours, theirs, r_lineage
        self.lineage = lineages(ours, {}, "Python")
        self.matches: dict[Event, tuple[Link, How]] = {}
        self.suspects: list[Suspect] = []
        self.given = {e: given[e.key] for e in ours.events if e.key in given and e.value}
        self._links: dict[tuple[Event, Event], Link] = {}
        self.pairs = self._by_name(requested)
        for variable, r_variable, how, _ in self.pairs:
            self._match(ours.variables[variable], theirs.variables[r_variable], how)
        self._by_name_only = {found.theirs for found, _ in self.matches.values()}
        self._by_value()
        self.matched = {found.theirs for found, _ in self.matches.values()}
        self.shared = self.matched | {r for event, r in self.given.items() if event.patched}
        for variable, r_variable, how, firm in self.pairs:
            self._suspect(ours.variables[variable], theirs.variables[r_variable], how, firm)
        self._doubted = {found.ours for suspect in self.suspects for found in suspect.links}
        self.suspects.sort(key=lambda suspect: suspect.first.ours.index)

    def link(self, ours: Event, theirs: Event) -> Link:
        if (ours, theirs) not in self._links:
            found = link(ours, theirs, self.lineage[ours], self.r_lineage[theirs])
            self._links[ours, theirs] = found
        return self._links[ours, theirs]

    def is_known(self, event: Event) -> bool:
        """Whether this value of the port's is R's. A fit may have parts that nobody compared."""
        whole = event.value is not None and event.value.kind != "fitted"
        return whole and (event.patched or (event in self.matches and event not in self._doubted))

    def unverified(self, event: Event) -> tuple[list[Event], list[Event]]:
        """What the port made this value from, back to the values that are known to be R's."""
        return reach([event], "parents", self.is_known)

    def _by_name(
        self, requested: Mapping[Variable, Variable]
    ) -> list[tuple[Variable, Variable, How, bool]]:
        pairs: list[tuple[Variable, Variable, How, bool]] = [
            (variable, r_variable, "request", True)
            for variable, r_variable in requested.items()
            if variable in self.ours.variables
        ]
        free = [variable for variable in self.ours.variables if variable not in requested]
        r_free = [
            variable
            for variable, events in self.theirs.variables.items()
            if variable not in requested.values() and not self.r_lineage[events[-1]].timed
        ]
        top, r_top = main_scopes(self.ours), main_scopes(self.theirs)
        candidates = []
        for variable in free:
            for r_variable in r_free:
                if plain_name(variable[1]) == plain_name(r_variable[1]):
                    both_top = variable[0] in top and r_variable[0] in r_top
                    same_scope = plain_name(variable[0]) == plain_name(r_variable[0])
                    events, r_events = (
                        self.ours.variables[variable],
                        self.theirs.variables[r_variable],
                    )
                    results = events[0].site.role == "return" and len(events) == len(r_events)
                    other_size = events[-1].size != r_events[-1].size
                    rank = not (both_top or same_scope), other_size, variable[1] != r_variable[1]
                    candidates.append((rank, variable, r_variable, both_top or results))
        for _, variable, r_variable, firm in sorted(candidates):
            if variable in free and r_variable in r_free:
                free.remove(variable)
                r_free.remove(r_variable)
                pairs.append((variable, r_variable, "name", firm))
        return pairs

    def _match(self, ours: list[Event], theirs: list[Event], how: How) -> None:
        """In any order, since a loop may run the other way and a name may be used again."""
        partners = dict(in_step(ours, theirs))
        totals = np.array([_total(event) for event in theirs])
        for event in ours:
            nearest = np.argsort(np.abs(totals - _total(event)), kind="stable")
            others = [theirs[i] for i in nearest[: _FEW if len(theirs) <= _FEW else 2]]
            for other in [*filter(None, [partners.get(event)]), *others]:
                if self.given.get(event, other) is other and self.link(event, other).passes:
                    self.matches[event] = self.link(event, other), how
                    break

    def _by_value(self) -> None:
        """Two statements are paired by their first or last values, and then run by run."""
        index: dict[int, list[tuple[float, Event]]] = defaultdict(list)
        for runs in self.theirs.runs.values():
            for other in _ends(runs) if not self.r_lineage[runs[0]].timed else ():
                for size, total in _signatures(other):
                    index[size].append((total, other))
        named = {variable: r_variable for variable, r_variable, *_ in self.pairs}
        for runs in self.ours.runs.values():
            for event in (e for e in _ends(runs) if e not in self.matches and e not in self.given):
                if event.variable in named and event.value and event.value.parts:
                    continue
                near = {
                    other: None
                    for size, total in _signatures(event)
                    for r_total, other in index[size]
                    if math.isclose(total, r_total, rel_tol=0.01)
                    if named.get(event.variable) != other.variable
                }
                ranked = sorted(
                    near, key=lambda e: (e in self._by_name_only, bool(e.value and e.value.parts))
                )
                found = next((o for o in ranked if self._same(event, o)), None)
                if found is not None:
                    self._pair_runs(runs, event, found)

    def _same(self, event: Event, other: Event) -> Link | None:
        """Under another name, a match must be too close to be chance."""
        found = self.link(event, other).only_passing()
        telling = [p for p in found.measured if p.leaf.theirs.size > 1 or p.difference.used < 0.1]
        whole = event.value is not None and (
            event.value.parts or (len(found.measured) == 1 and not found.measured[0].leaf.route)
        )
        return found if telling and whole else None

    def _pair_runs(self, runs: list[Event], event: Event, other: Event) -> None:
        r_runs = self.theirs.runs[other.site.id]
        steps = list(zip(runs, r_runs, strict=True)) if len(runs) == len(r_runs) else []
        apart = []
        for own, r_own in [(event, other), *(steps if (event, other) in steps else ())]:
            if own.value and r_own.value and own not in self.matches:
                if found := self._same(own, r_own):
                    self.matches[own] = found, "value"
                elif own not in self.given and self.link(own, r_own).measured:
                    apart.append(self.link(own, r_own))
        if apart:
            self.suspects.append(Suspect(tuple(apart), "value", firm=False))

    def _suspect(self, ours: list[Event], theirs: list[Event], how: How, firm: bool) -> None:
        couples: dict[tuple[int, int, bool], list[Link]] = defaultdict(list)
        for event, other, last in self._couples(ours, theirs):
            found = self.link(event, other)
            if found.measured and not found.passes and event not in self.given:
                hard = how == "request" or (firm and self.is_binding(found))
                couples[event.site.id, other.site.id, hard and last].append(found)
        for key, links in couples.items():
            self.suspects.append(Suspect(self._every_run(links), how, key[2]))

    def _every_run(self, links: list[Link]) -> tuple[Link, ...]:
        """A wrong run may happen to give the value of another, and must be put right as well."""
        runs = self.ours.runs[links[0].ours.site.id]
        r_runs = self.theirs.runs[links[0].theirs.site.id]
        if len(runs) != len(r_runs) or any(found.ours.run != found.theirs.run for found in links):
            return tuple(links)
        couples = zip(runs, r_runs, strict=True)
        every = (self.link(*couple) for couple in couples if couple[0].value and couple[1].value)
        return tuple(found for found in every if found.failing and found.ours not in self.given)

    def _couples(
        self, ours: list[Event], theirs: list[Event]
    ) -> Iterator[tuple[Event, Event, bool]]:
        """Values that should be the same, and whether each is the last of its updates."""
        done, r_done = ([event for event in side if event.last] for side in (ours, theirs))
        within = {self.matches[e][0].theirs for e in ours if e in self.matches} & set(theirs)
        if len(done) == len(r_done):
            couples = list(zip(done, r_done, strict=True))
            # Two values that both occur on the other side, one under this name, are not at odds.
            sites = {
                event.site.id
                for event, other in couples
                if event not in self.matches
                or other not in self.matched
                or not (self.matches[event][0].theirs in within or other in within)
            }
            yield from ((*couple, True) for couple in couples if couple[0].site.id in sites)
        else:
            left = [e for e in done if e not in self.matches and e not in self.given]
            r_left = [e for e in r_done if e not in self.shared]
            for runs, r_runs in _like_statements(left, r_left):
                # Loops that run a different number of times need not hold the same values.
                counts = self.ours.runs[runs[0].site.id], self.theirs.runs[r_runs[0].site.id]
                alike = len(counts[0]) == len(counts[1])
                yield from ((*couple, alike) for couple in zip(runs, r_runs, strict=False))
            for event in done:
                # The port stopped at a value that R went on to change, or changed R's last value.
                steps = [e for e in _chain(ours, event) if e in self.matches]
                if steps and (step := self.matches[steps[-1]][0].theirs) in within:
                    end = next((e for e in theirs if e.last and e.index >= step.index), step)
                    if event not in self.matches or end not in self.shared:
                        yield event, end, True
        for event, other in in_step(ours, theirs):
            if not event.last and event not in self.matches and other not in self.shared:
                yield event, other, False

    def is_binding(self, found: Link) -> bool:
        """Two right programs may count their steps differently, or reach one limit by two paths."""
        event, other = found.ours, found.theirs
        lineage, leaf = self.r_lineage[other], found.failing[0].leaf
        largest = max(np.abs(side).max(initial=0.0) for side in (leaf.ours, leaf.theirs))
        # Where an iteration starts, and how hard it tries, are each program's own choice.
        later = (e for e in self.ours.variables[event.variable] if e.index > event.index)
        starts = any(version.site.converging for version in itertools.islice(later, 1))
        if _SETTINGS.fullmatch(plain_name(other.site.name)):
            return False
        counts = bool(BOOKKEEPING.fullmatch(plain_name(other.site.name)))
        if largest < lineage.residual or (counts and lineage.accuracy.source):
            return False
        if not (starts or event.site.converging or other.site.converging):
            return True
        final = event is self.ours.variables[event.variable][-1]
        final &= other is self.theirs.variables[other.variable][-1]
        counter = leaf.theirs.size == 1 and leaf.theirs.item() == np.round(leaf.theirs.item())
        history = leaf.ours.shape != leaf.theirs.shape and leaf.theirs.ndim == 1
        return final and not (counter or history) and not largest < 30 * lineage.accuracy.share


def main_scopes(trace: Trace) -> set[str]:
    """The top level, and a function such as `main` that holds more of the script than it does."""
    counts: dict[str, int] = defaultdict(int)
    once: dict[str, bool] = defaultdict(bool)
    for (scope, _), events in trace.variables.items():
        counts[scope] += 1
        once[scope] |= len(events) == 1 and events[0].site.role != "return"
    return {""} | {
        s for s in once if once[s] and (s == "main" or counts[s] > 2 * counts.get("", 0))
    }


def in_step(ours: list[Event], theirs: list[Event]) -> Iterator[tuple[Event, Event]]:
    """Each run of updates goes with R's, step by step if they are as long, or else by its end."""
    for chain, r_chain in zip(_chains(ours), _chains(theirs), strict=False):
        if len(chain) == len(r_chain):
            yield from zip(chain, r_chain, strict=True)
        else:
            yield chain[-1], r_chain[-1]
            for place, event in enumerate(chain[:-1]):
                yield event, r_chain[min(place, len(r_chain) - 1)]


def _chains(events: list[Event]) -> list[list[Event]]:
    chains: list[list[Event]] = [[]]
    for event in events:
        chains[-1].append(event)
        if event.last:
            chains.append([])
    return [chain for chain in chains if chain]


def _chain(events: list[Event], end: Event) -> list[Event]:
    stop = start = events.index(end)
    while start and not events[start - 1].last:
        start -= 1
    return events[start : stop + 1]


def _like_statements(
    ours: list[Event], theirs: list[Event]
) -> Iterator[tuple[list[Event], list[Event]]]:
    groups: list[dict[int, list[Event]]] = [defaultdict(list), defaultdict(list)]
    for group, events in zip(groups, (ours, theirs), strict=True):
        for event in events:
            group[event.site.id].append(event)
    r_groups = list(groups[1].values())
    for runs in groups[0].values():
        if r_groups:
            r_runs = min(r_groups, key=lambda r: (r[0].size != runs[0].size, len(r) != len(runs)))
            r_groups.remove(r_runs)
            yield runs, r_runs


def _ends(runs: Sequence[Event]) -> list[Event]:
    valued = [event for event in runs if event.value]
    return list(dict.fromkeys(valued[:1] + valued[-1:]))


def _total(event: Event) -> float:
    return sum(total for _, total in _signatures(event))


def _signatures(event: Event) -> list[tuple[int, float]]:
    """The size and the absolute sum of each part, leaving out those that any script might hold."""
    leaves = [entries for _, entries in event.value.leaves()] if event.value else []
    telling = [a for a in leaves if a.size and not (a.flat[0] in (0, 1) and (a == a.flat[0]).all())]
    found = [(a.size, float(np.abs(a[np.isfinite(a)]).sum())) for a in telling]
    whole = (sum(a.size for a in leaves), sum(total for _, total in found))
    return [*found, whole] if len(found) > 1 else found
