"""The finding on each result of R's, from one run of each script.

A result differs if the port has a rival, and else matches if the port holds its numbers. With
neither, it is missing.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from workbench.scripts.diff.lookup import Lookup
from workbench.scripts.diff.pieces import Piece, as_matrix, entries_of
from workbench.scripts.diff.placement import is_misplaced
from workbench.scripts.diff.plots import Plots
from workbench.scripts.diff.pool import Match
from workbench.scripts.diff.rivals import Rivals
from workbench.scripts.diff.seconds import second_versions
from workbench.scripts.diff.side import Need, Side
from workbench.scripts.running.run import DREW, SOLVED, Step, reach

# A result is "random" if each side computed it from random numbers of its own. It is
# "doubtful" if the port has its numbers, and also a result that may be meant in their place.
Status = Literal["matches", "differs", "missing", "random", "doubtful"]
_FEW = 12


@dataclass(frozen=True, slots=True)
class Finding:
    """`other` is the port's piece that holds the result's numbers, or else its rival.

    A rival may be of another cut, `entry`: one number of a few, or the whole of a table.
    """

    status: Status
    other: Piece | None = None
    match: Match | None = None
    entry: Piece | None = None


class Matching(Lookup):
    def __init__(
        self, r: Side, port: Side, results: Mapping[Piece, Need], pairs: Mapping[str, str]
    ) -> None:
        super().__init__(r, port, results)
        self.rivals, self._plots = Rivals(self, pairs), Plots(self)

    @cached_property
    def findings(self) -> dict[Piece, Finding]:
        found = self._judged(self.results)
        needed = (p for p, need in self.results.items() if need == "needed" and not p.optional)
        lacking = [piece for piece in needed if found[piece].status == "missing"]
        entries = {entry: piece for piece in lacking for entry in entries_of(piece)}
        for cuts in (dict(self._tables(found)), entries):
            for cut, finding in self._judged(dict.fromkeys(cuts, "needed")).items():
                if finding.status == "differs" and found[cuts[cut]].status != "differs":
                    found[cuts[cut]] = Finding("differs", finding.other, entry=cut)
        matches = {p: f.match for p, f in found.items() if f.match}
        answers = {finding.other for piece, finding in found.items() if not piece.optional}
        doubts = second_versions(self, matches, answers)
        return found | {piece: Finding("doubtful", other) for piece, other in doubts.items()}

    def _tables(self, found: Mapping[Piece, Finding]) -> Iterator[tuple[Piece, Piece]]:
        """R's tables as matrices, where the port's results do not hold their columns one by one."""
        tables: dict[object, list[Piece]] = {}
        for piece in (p for p, need in self.results.items() if need == "needed" and p.in_table):
            tables.setdefault((piece.step, piece.route[:-1]), []).append(piece)
        for columns in tables.values():
            findings = [found[piece] for piece in columns]
            given = all(
                f.other in self.port_results and f.match and f.match.whole for f in findings
            )
            if not given and all(f.status in ("matches", "missing") for f in findings):
                wholes = (whole for whole in as_matrix(columns) if whole.entries.ndim == 2)
                yield from ((whole, columns[0]) for whole in wholes if not columns[0].optional)

    def _judged(self, needs: Mapping[Piece, Need]) -> dict[Piece, Finding]:
        # A count that equals the number of rows or columns may still have been computed.
        odd = self.rivals.showings.odd_counts[1]
        needs = {piece: "needed" if piece in odd else need for piece, need in needs.items()}
        matches = {piece: (need, self.answer_to(piece, need)) for piece, need in needs.items()}
        doubtful = {p: found for p, found in matches.items() if not self._is_settled(p, *found)}
        drawn = {piece: doubtful.pop(piece) for piece in list(doubtful) if piece.is_drawn}
        rivals = (self.rivals.paired(doubtful) if doubtful else {}) | self._plots.rivals(drawn)
        return {p: self._concluded(p, match, rivals.get(p)) for p, (_, match) in matches.items()}

    def _is_settled(self, piece: Piece, need: Need, found: Match | None) -> bool:
        """Whether one of the port's own results is plainly this one."""
        if found is None or self.rivals.is_named(piece):
            return False
        if piece.is_drawn:
            drawn = found.owner.step.how == "plotted"
            return found.whole and drawn and not self._plots.has_more(found.owner)
        if found.convinces and (need == "working" or piece.optional):
            return True
        counted = piece.size == 1 and piece.is_whole and found.owner.step.is_shown
        counted &= found.owner.is_called(piece) or not any(map(piece.is_called, self.port_results))
        plainly = found.whole and (found.convinces or counted) and found.owner in self.port_results
        twice = self.rivals.showings.is_wanted_twice
        given = found.owner.step.is_shown or not piece.step.is_shown
        return plainly and given and not twice(piece) and not is_misplaced(found.owner, piece, self)

    def _concluded(self, piece: Piece, match: Match | None, rival: Piece | None) -> Finding:
        if rival:
            by_chance = rival.step in self.own_draws and piece.step in self.r.random
            sampled = rival.step in self.port.sampled and piece.step in self._left_to_chance
            return Finding("random" if by_chance or sampled else "differs", rival)
        if (other := self.rivals.doubts.get(piece)) and self.results.get(piece) == "needed":
            return Finding("doubtful", other)
        if match and (match.convinces or self._is_meant(piece, match)):
            return Finding("matches", match.owner, match)
        return Finding("missing")

    @cached_property
    def _left_to_chance(self) -> set[Step]:
        """R's steps that rest on a random search whose outcome the port did not reach."""

        def is_reached(step: Step) -> bool:
            found = [self.in_port(piece) for piece in self.r.pieces[step] if not piece.optional]
            return bool(found) and all(match and match.convinces for match in found)

        searches = (s for s in self.r.sampled if {DREW, SOLVED} <= s.traits)
        missed = [step for step in searches if not is_reached(step)]
        return {*missed, *reach(missed, "children")}

    def _is_meant(self, piece: Piece, match: Match) -> bool:
        """Small whole numbers match by chance, so they need a name, a place or a source."""
        holder = match.owner
        if np.any(holder.slack) and piece.step.parents and not holder.step.parents:
            # A short number that the port only typed is near many a result.
            return False
        placed = match.whole or (not holder.is_drawn and holder.size <= _FEW * piece.size)
        if (placed and holder in self.port_results) or holder.is_called(piece) or piece.is_mark:
            return True
        own_variable = match.whole and holder not in self.port.literals
        return (own_variable or holder.in_fit) and self.sources.are_shared(holder, piece)
