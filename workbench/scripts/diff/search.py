"""Finding each independent mistake: put R's value in, run the port again, and see what changes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from workbench.checking.causes import STOPPED_EARLY
from workbench.scripts.diff.draws import handovers
from workbench.scripts.diff.explanation import blamed, counts_in, mistake_in
from workbench.scripts.diff.likeness import lookalikes, r_sources_of, sources_of
from workbench.scripts.diff.lineage import lineages
from workbench.scripts.diff.link import Link
from workbench.scripts.diff.mistakes import Mistake
from workbench.scripts.diff.pairing import Pairing, Suspect, Variable
from workbench.scripts.diff.parts import distance
from workbench.scripts.diff.port import Port, PortRun, run_port
from workbench.scripts.diff.r_side import RRun
from workbench.scripts.diff.repairs import repairs
from workbench.scripts.diff.tolerance import Accuracy
from workbench.scripts.diff.trace import Event, Site, reach
from workbench.scripts.diff.tracer import Patches

_MOST_RUNS = 40
_MOST_GUESSES = 6
_MOST_REPAIRS, _SECONDS_FOR_REPAIRS = 12, 60
_MOST_ROUNDS_OF_DRAWS = 4
# A port may hold these its own way, provided that it then uses them its own way.
_CONVENTIONS = ("from-zero", "cholesky", "transpose", "by-row", "order", "columns")
# Between two variables of other names, these are too particular to be chance.
_TELLING = ("divisor", "correlation", "sign", "log-base")
_TOO_NEAR_FOR_CHANCE = 0.05
# From here on a solver that stopped early is a mistake, however well it is explained.
_ONE_PER_CENT = Accuracy(0.009, "a solver")

Status = Literal["mistake", "convention", "stopped early", "namesake", "consequence"]


@dataclass(frozen=True, slots=True, eq=False)
class Departure:
    suspect: Suspect
    status: Status
    mistake: Mistake | None
    site: Site  # the statement at fault
    doubted: list[Site] = field(default_factory=list)
    proof: tuple[Link, ...] = ()  # the values that agree because of a convention, or after an edit


@dataclass(frozen=True, slots=True, eq=False)
class _State:
    patches: Patches
    given: dict[tuple[int, int], Event]
    run: PortRun
    pairing: Pairing


class Search:
    """After `finish`, `state` is the last run of the port, with R's values wherever it departed."""

    def __init__(
        self,
        r: RRun,
        port: Port,
        first_run: PortRun,
        requested: Mapping[Variable, Variable],
        timeout: float,
    ) -> None:
        self._r, self._port, self._requested, self._timeout = r, port, requested, timeout
        self._r_lineage, self._counts = lineages(r.trace, r.inputs, "R"), counts_in(r.trace)
        self.runs, self._guesses, self._repair_seconds = 1, 0, 0.0
        self.departures: list[Departure] = []
        self.handed: list[Link] = []
        self.random: set[tuple[int, int]] = set()
        self.steadied: list[Link] = []
        self._tried: set[tuple[int, int]] = set()
        self._unmended: set[int] = set()
        self.first_run, self.state = first_run, self._state({}, {}, first_run)

    def finish(self) -> None:
        self._hand_over()
        while (suspect := self._next_firm()) or self._guess():
            if suspect and not (self._steady(suspect) or self._look_upstream(suspect)):
                self._judge(suspect)
            self._hand_over()

    def _state(self, patches: Patches, given: dict[tuple[int, int], Event], run: PortRun) -> _State:
        pairing = Pairing(run.trace, self._r.trace, self._r_lineage, self._requested, given)
        return _State(patches, given, run, pairing)

    def _with(self, links: tuple[Link, ...] | list[Link], patches: Patches | None = None) -> _State:
        new = {found.ours.key: found.patch for found in links} if patches is None else patches
        given = {found.ours.key: found.theirs for found in links}
        self.runs += 1
        run = run_port(self._port, self.state.patches | new, self._timeout)
        return self._state(self.state.patches | new, self.state.given | given, run)

    def _hand_over(self) -> None:
        for _ in range(_MOST_ROUNDS_OF_DRAWS):
            found, random = handovers(self.state.pairing, self.state.run)
            self.random = {event.key for event in random}
            if not found:
                return
            self.handed += (links := [handover.link for handover in found])
            self.state = self._with(links, {h.link.ours.key: h.patch for h in found})

    def _is_open(self, suspect: Suspect) -> bool:
        event = suspect.first.ours
        settled = any(d.suspect.first.ours.site.id == event.site.id for d in self.departures)
        return not settled and event.key not in self.random

    def _next_firm(self) -> Suspect | None:
        return next((s for s in self.state.pairing.suspects if s.firm and self._is_open(s)), None)

    def _follows(self, event: Event) -> bool:
        """Whether it rests on a departure in whose place R's value could not be put."""
        return any(e.site.id in self._unmended for e in self.state.pairing.unverified(event)[0])

    def _steady(self, suspect: Suspect) -> bool:
        """A solver's last digits, or an eigenvector's sign, can tip a later count or choice."""
        pairing, event = self.state.pairing, suspect.first.ours
        sources = reach([event], "parents", lambda source: source.patched)[0]
        loose = {
            source.site.id
            for source in sources
            if source in pairing.matches and source not in pairing.given
            if not all(part.is_exact for part in pairing.matches[source][0].measured)
        }
        if not loose or suspect.key in self._tried or self.runs >= _MOST_RUNS:
            return False
        self._tried.add(suspect.key)
        links = [found for source, (found, _) in pairing.matches.items() if source.site.id in loose]
        trial = self._with(links)
        if all(_again(trial.pairing, suspect.links)) and trial.pairing.matched >= pairing.matched:
            self.state = trial
            self.steadied += links
        return True

    def _look_upstream(self, departure: Suspect) -> bool:
        """Is the first wrong value an earlier one: inside a function, or under another name?"""
        pairing = self.state.pairing
        if self._follows(departure.first.ours):
            return False
        sources = sorted(pairing.unverified(departure.first.ours)[0], key=lambda e: e.index)
        r_sources = set(reach([departure.first.theirs], "parents", lambda _: False)[0])
        r_sites = {source.site.id for source in r_sources}
        soft = {suspect.first.ours.site.id: suspect for suspect in pairing.suspects}
        firsts = {source.site.id: source for source in reversed(sources)}
        for source in sorted(firsts.values(), key=lambda e: e.index):
            if source.site.id in soft:
                candidates = [soft[source.site.id]]
            else:
                candidates = [suspect for suspect, _ in self._lookalikes(source)]
            for suspect in [s for s in candidates if s.first.theirs.site.id in r_sites][:2]:
                if suspect.key in self._tried or not self._is_open(suspect) or _is_blank(suspect):
                    continue
                if self.runs >= _MOST_RUNS:
                    return False
                self._tried.add(suspect.key)
                trial = self._with(suspect.links)
                mended = trial.pairing.matched - pairing.matched
                shown = mistake_in(suspect.first, pairing, self._counts, quick=True)
                if all(_again(trial.pairing, departure.links[:1])) or (
                    mended and shown and suspect.how != "likeness"
                ):
                    self._accept(suspect, trial, departure)
                    return True
        return False

    def _lookalikes(self, event: Event) -> Iterator[tuple[Suspect, bool]]:
        pairing = self.state.pairing
        free = event.value and event not in pairing.matches and event not in pairing.given
        if free and event.key not in self.random and not event.site.converging:
            yield from lookalikes(pairing, event, self._counts)

    def _guess(self) -> bool:
        """Look for a mistake among the variables that are still unpaired."""
        pairing = self.state.pairing
        soft = {suspect.first.ours.site.id: suspect for suspect in pairing.suspects}
        for runs in pairing.ours.runs.values():
            event = soft[runs[0].site.id].first.ours if runs[0].site.id in soft else runs[0]
            later, agreeing = reach([event], "children", pairing.matches.__contains__)
            if self._follows(event) or event.site.converging:
                continue
            candidates = list(self._lookalikes(event))[:1]
            if (suspect := soft.get(event.site.id)) and not suspect.firm:
                mistake = mistake_in(suspect.first, pairing, self._counts, quick=True)
                shown = suspect.how == "value" or (mistake and mistake.id not in _CONVENTIONS)
                shown = shown and pairing.is_binding(suspect.first)
                candidates.insert(0, (suspect, bool(shown) and event.last))
            for suspect, shown in candidates:
                other = suspect.first.theirs
                r_later, r_agreeing = reach([other], "children", pairing.matched.__contains__)
                if suspect.key in self._tried or not self._is_open(suspect) or _is_blank(suspect):
                    continue
                if agreeing or r_agreeing:
                    if shown and self._is_wrong_harmlessly(suspect):
                        return True
                    continue
                if not (shown or (later and r_later and self._guesses < _MOST_GUESSES)):
                    continue
                self._tried.add(suspect.key)
                self._guesses += not shown
                trial = self._with(suspect.links) if later and self.runs < _MOST_RUNS else None
                if (
                    trial
                    and trial.pairing.matched > pairing.matched
                    and not _echoes(trial, pairing)
                ):
                    self._accept(suspect, trial)
                    return True
                if shown and event.last and other.last:
                    self._accept(suspect, trial)
                    return True
        return False

    def _is_wrong_harmlessly(self, suspect: Suspect) -> bool:
        """Later values may agree only because they ignore a scale or a sign."""
        self._tried.add(suspect.key)
        pairing, found = self.state.pairing, suspect.first
        mistake = mistake_in(found, pairing, self._counts, quick=True)
        if not (mistake and mistake.id in _TELLING and found.ours.last and found.theirs.last):
            return False
        trial = self._with(suspect.links) if self.runs < _MOST_RUNS else None
        if trial is None or not trial.pairing.matched >= pairing.matched:
            return False
        self._accept(suspect, trial)
        return True

    def _judge(self, suspect: Suspect) -> None:
        pairing, event = self.state.pairing, suspect.first.ours
        if self._follows(event):
            self._unmended.add(event.site.id)
            self.departures.append(Departure(suspect, "consequence", None, event.site))
            return
        events = [found.ours for found in suspect.links]
        departing = {s.first.ours for s in pairing.suspects if s.firm}
        passed, reached = reach(
            events, "children", lambda e: e in pairing.matches or e in departing
        )
        matters = passed or reached or self.state.run.trace.stop
        trial = self._with(suspect.links) if matters and self.runs < _MOST_RUNS else None
        proof = tuple(
            pairing.matches[e][0]
            for e in reached
            if trial and e in pairing.matches and e not in pairing.given
            if pairing.matches[e][0].theirs not in trial.pairing.matched
        )
        mended = bool(trial and trial.pairing.matched - pairing.matched - {suspect.first.theirs})
        mistake = mistake_in(suspect.first, pairing, self._counts)
        status = self._status(suspect, mistake, bool(proof), mended, bool(departing & set(reached)))
        if status == "mistake":
            harmless = bool(proof) and not mended
            self._accept(suspect, None if harmless else trial, mistake=mistake, harmless=harmless)
        else:
            self.departures.append(Departure(suspect, status, mistake, event.site, proof=proof))

    def _status(
        self, suspect: Suspect, mistake: Mistake | None, relied_on: bool, mends: bool, spreads: bool
    ) -> Status:
        """A port that R's value breaks has relied on its own, so that one was meant."""
        pairing, found, kind = self.state.pairing, suspect.first, mistake.id if mistake else ""
        if relied_on and not mends and kind in _CONVENTIONS:
            return "convention"
        position = self.state.run.is_position(found.ours.site)
        if kind == "from-zero" and position and not mends and _is_one_less(found):
            return "convention"
        if suspect.how == "request" or mends or kind == "divisor":
            return "mistake"
        leaf = found.failing[0].leaf
        if distance(leaf.ours, leaf.theirs) < _TOO_NEAR_FOR_CHANCE:
            return "mistake"
        sources, r_sources = sources_of(pairing, found.ours), r_sources_of(pairing, found.theirs)
        unrelated = not sources & r_sources and (
            leaf.ours.ndim != leaf.theirs.ndim or sources or r_sources
        )
        unlike = leaf.ours.size != leaf.theirs.size and not mistake
        recased = found.ours.site.name.swapcase() == found.theirs.site.name
        # R's later step may be one that the port takes inside another statement.
        match = pairing.matches.get(found.ours)
        folded = bool(match and match[0].theirs.variable == found.theirs.variable)
        folded &= kind != "diagonal" and bool(
            reach([found.theirs], "children", pairing.matched.__contains__)[1]
        )
        meant = relied_on or folded or (unlike and (unrelated or recased))
        return "namesake" if meant and not spreads else "mistake"

    def _accept(
        self,
        suspect: Suspect,
        trial: _State | None,
        downstream: Suspect | None = None,
        *,
        mistake: Mistake | None = None,
        harmless: bool = False,
    ) -> None:
        pairing, event = self.state.pairing, suspect.first.ours
        for seen in filter(None, (suspect, downstream)):
            mistake = mistake or mistake_in(seen.first, pairing, self._counts)
        site, doubted = blamed(event, mistake, pairing)
        departure = Departure(suspect, "mistake", mistake, site, doubted)
        if mistake is None or mistake.id in ("other-variable", "diagonal"):
            departure = self._repaired(departure) or departure
        self.departures.append(departure)
        if trial and (trial.run.trace.stop is None or self.state.run.trace.stop):
            self.state = trial
        runs = self.state.pairing.ours.runs[event.site.id]
        if not harmless and not all(map(self.state.pairing.is_known, runs)):
            self._unmended.add(event.site.id)

    def _repaired(self, departure: Departure) -> Departure | None:
        """The departure with its cause, if one small edit makes the port give R's values."""
        suspect = departure.suspect
        parts = [part for found in suspect.links for part in found.failing]
        slight = all(_ONE_PER_CENT.holds(part.leaf.ours, part.leaf.theirs) for part in parts)
        for repair in repairs(self._port, [departure.site, *departure.doubted])[:_MOST_REPAIRS]:
            if self._repair_seconds > _SECONDS_FOR_REPAIRS:
                break
            # An edit may send a loop astray, so it gets little more time than the port took.
            run = run_port(repair.port, self.state.patches, 3 * self.state.run.seconds + 5)
            self._repair_seconds += run.seconds
            pairing = self._state(self.state.patches, self.state.given, run).pairing
            if all(links := _again(pairing, suspect.links)):
                early = slight and repair.mistake.id == STOPPED_EARLY.id
                status: Status = "stopped early" if early else "mistake"
                return Departure(
                    suspect, status, repair.mistake, repair.site, proof=tuple(filter(None, links))
                )
        return None


def _again(pairing: Pairing, links: tuple[Link, ...]) -> list[Link | None]:
    """The same comparisons in another run of the port, and None for each that does not pass."""
    events = {event.key: event for event in pairing.ours.events if event.value}
    found = [
        pairing.link(events[old.ours.key], old.theirs) if old.ours.key in events else None
        for old in links
    ]
    return [new if new and new.passes else None for new in found]


def _is_one_less(found: Link) -> bool:
    return all(np.array_equal(part.leaf.ours + 1, part.leaf.theirs) for part in found.failing)


def _is_blank(suspect: Suspect) -> bool:
    """An array that only waits to be filled."""
    blank = {"zeros", "empty", "full", "zeros_like", "empty_like"}
    return not suspect.first.ours.last and bool(suspect.first.ours.site.calls & blank)


def _echoes(trial: _State, before: Pairing) -> bool:
    """Whether all that now matches is the value that was put in, passed on unchanged."""
    return trial.pairing.matched - before.matched <= set(trial.given.values())
