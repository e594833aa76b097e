"""Runs of one port against one run of R's: untouched at first, and then with values or edits."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.scripts.diff.draws import Handover, later_replicates, options
from workbench.scripts.diff.matching import Matching
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.side import Need, Side
from workbench.scripts.running.observer import Patches
from workbench.scripts.running.python_run import PythonProcess
from workbench.scripts.running.run import HANDED, Run, StepKey
from workbench.scripts.source import Document

_MOST_HANDOVERS = 12


@dataclass(frozen=True, slots=True, eq=False)
class Trial:
    """One run of the port, with what it was given."""

    document: Document
    patches: Patches
    matching: Matching

    @property
    def run(self) -> Run:
        return self.matching.port.run

    @property
    def worth(self) -> tuple[bool, int, int]:
        """For choosing among ways to hand over draws: whether it ran, and what then matches."""
        matching = self.matching
        statuses = [finding.status for finding in matching.findings.values()]
        first = (p for s in self.run.steps if not s.turn for p in matching.port.pieces[s][:1])
        found = (matching.in_r(piece) for piece in first if piece.step in matching.port.random)
        return (
            not self.run.stop,
            statuses.count("matches"),
            sum(bool(m and m.convinces) for m in found),
        )

    def is_settled(self) -> bool:
        findings, needs = self.matching.findings, self.matching.results
        needed = (p for p, need in needs.items() if need == "needed" and not p.optional)
        clean = all(finding.status != "differs" for finding in findings.values())
        return clean and not self.run.stop and all(findings[p].status == "matches" for p in needed)


@dataclass(slots=True)
class Trials:
    """After `end`, on the monotonic clock, no further run is started."""

    r: Side
    results: Mapping[Piece, Need]
    pairs: Mapping[str, str]
    python: PythonProcess
    timeout: float
    end: float = float("inf")
    handovers: list[Handover] = field(default_factory=list)
    # The port has shown that it computes these itself, though it is given their later entries.
    completed: set[StepKey] = field(default_factory=set)

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self.end

    def of(self, document: Document, patches: Patches, run: Run) -> Trial:
        for step in (step for step in run.steps if step.key in self.completed):
            step.traits -= {HANDED}
        side = Side(run, self.r)
        return Trial(document, patches, Matching(self.r, side, self.results, self.pairs))

    def run(self, document: Document, patches: Patches, **options: Any) -> Trial:
        return self.of(
            document, patches, self.python.run(document, self.timeout, patches=patches, **options)
        )

    def with_draws(self, first: Trial, pictures: int) -> Trial:
        """The port's run on R's random numbers, or `first` if it needs none or can take none."""
        best, runs = first, 0
        for freely in (False, False, True):
            used = frozenset().union(*(handover.used for handover in self.handovers))
            if best.is_settled() or not self.r.random or not best.matching.own_draws:
                break
            if freely and all(f.status != "random" for f in best.matching.findings.values()):
                break
            if not (ways := [w for w in options(best.matching, used, freely=freely) if w]):
                continue
            start, choice, kept = best, [0] * len(ways), None
            # The likeliest ways first, and then the next ones for one statement at a time.
            changes = sorted(
                (w[k].cost - w[0].cost, i, k)
                for i, w in enumerate(ways)
                for k in range(1, min(len(w), 4))
            )
            # One way may pay only once another statement has the right one, so all come twice.
            done: list[list[int]] = []
            for _, place, rank in [(0.0, 0, 0), *changes, *changes]:
                if runs >= _MOST_HANDOVERS or (kept and (best.is_settled() or not self.has_time)):
                    break
                if (tried := [*choice[:place], rank, *choice[place + 1 :]]) in done:
                    continue
                done.append(tried)
                chosen = _compatible(ways, tried)
                patches = dict(start.patches)
                for handover in chosen:
                    patches |= handover.patches
                trial, runs = self._on_draws(start.document, patches, pictures), runs + 1
                ran = trial.run.stop is None or start.run.stop is not None
                if ran and (kept is None or trial.worth > best.worth):
                    best, choice, kept = trial, tried, chosen
            self.handovers += kept or []
        return self._without_extra_draws(best, pictures)

    def _on_draws(self, document: Document, patches: Patches, pictures: int) -> Trial:
        """A run on these draws, and on R's later replicates where its first ones are R's."""
        draws = {key: patch for key, patch in patches.items() if key not in self.completed}
        trial = self.run(document, draws, pictures=pictures)
        if not (rest := later_replicates(trial.matching)):
            return trial
        self.completed |= rest.keys()
        return self.run(document, draws | rest, pictures=pictures)

    def _without_extra_draws(self, best: Trial, pictures: int) -> Trial:
        """A draw that no result needs is not one of R's, and may have any distribution."""
        for handover in [handover for handover in self.handovers if handover.is_unlike]:
            own = handover.patches
            patches = {key: patch for key, patch in best.patches.items() if key not in own}
            trial = self._on_draws(best.document, patches, pictures)
            if trial.worth[:2] >= best.worth[:2]:
                best = trial
                self.handovers.remove(handover)
        return best


def _compatible(ways: list[list[Handover]], ranks: list[int]) -> list[Handover]:
    """One way for each statement, from its rank on, with no value of R's given twice."""
    chosen: list[Handover] = []
    for own, rank in zip(ways, ranks, strict=True):
        used = frozenset().union(*(handover.used for handover in chosen))
        steps = {handover.step for handover in chosen}
        if own[rank].step not in steps:
            chosen += [way for way in own[rank:] if not way.used & used][:1]
    return chosen
