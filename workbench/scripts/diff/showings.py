"""What is left over on each side, once each value that is shown has answered for one other."""

from collections import Counter
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from workbench.scripts.diff.lookup import Lookup, Open
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.tolerance import TIGHT
from workbench.scripts.running.run import Step

_MOST_COUNTED = 300

Partners = dict[Piece, Piece]


class Showings:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup, self._results = lookup, lookup.port_results
        self._wanted_twice: dict[Piece, bool] = {}

    @cached_property
    def spare(self) -> dict[Piece, None]:
        """The port's results that answer to none of R's, in their order."""
        computed = (p for p, need in self._results.items() if need != "input" and not p.optional)
        shown = {piece.signature for piece in self._results if piece.step.how == "printed"}
        return {
            piece: None
            for piece in computed
            if not (piece.is_drawn or piece.spelt)
            and (piece.step.is_shown or piece.signature not in shown)
            and (piece in self.repeats or not self._lookup.in_r(piece, shown=True))
        }

    @cached_property
    def repeats(self) -> set[Piece]:
        """What the port shows, or ends with, under more names than R does."""
        lookup = self._lookup
        wanted = Counter[object](
            (True, p.signature) for p, need in lookup.results.items() if need == "needed"
        )
        wanted.update((False, p.signature) for p in lookup.r.everything if p.step.final)
        kept = (p for p in lookup.port.everything if p.step.is_shown or p.step.final)
        names: dict[object, set[object]] = {}
        found = set()
        for piece in (piece for piece in kept if not piece.is_mark):
            key = piece.step.is_shown, self._signature_in_r(piece)
            earlier = names.setdefault(key, set())
            own = _occasion(piece)
            if own and own not in earlier and not piece.is_whole:
                found.update([piece] if len(earlier) >= wanted[key] > 0 else [])
                earlier.add(own)
        # A whole table that is shown again stands for nothing new.
        others = lookup.port.pieces
        return self.odd_counts[0] | {
            piece
            for piece in found
            if not piece.in_table
            or any(p not in found and not p.is_whole for p in others[piece.step])
        }

    @cached_property
    def odd_counts(self) -> tuple[set[Piece], set[Piece]]:
        """The port's and R's single whole numbers that are left once each has answered for one.

        A count or a truth value is met by chance in any table, so it needs a showing of its own.
        """
        own, others = (
            [p for p in pieces if p.size == 1 and p.is_whole and p.step.how == "printed"]
            for pieces in (self._results, self._lookup.results)
        )
        ours, theirs = _unanswered(own, others)
        ours = {p for p in ours if self._results[p] == "needed" and not p.in_fit}
        theirs = {p for p in theirs if not p.in_fit and p not in self._lookup.r.literals}
        return (ours, theirs) if ours and theirs else (set(), set())

    def _signature_in_r(self, piece: Piece) -> object:
        """What is shown may have been rounded, so it goes by the result that it answers to."""
        found = self._lookup.in_r(piece, shown=True) if piece.step.is_shown else None
        whole = found and found.convinces and found.owner.size == piece.signature[0]
        return (found.owner if found and whole else piece).signature

    def is_wanted_twice(self, piece: Piece) -> bool:
        """Whether R shows these numbers more often than the port, as by a formula and by a fit."""
        if piece not in self._wanted_twice:
            self._wanted_twice[piece] = self._is_shown_more_by_r(piece)
        return self._wanted_twice[piece]

    def _is_shown_more_by_r(self, piece: Piece) -> bool:
        drawn = any(step.how == "plotted" for step in (piece.step, *piece.step.children))
        if drawn or piece.is_digest or piece.is_whole or len(self._needed) > _MOST_COUNTED:
            return piece in self.odd_counts[1]
        entries = piece.entries[np.isfinite(piece.entries)]
        probe = entries[np.abs(entries - entries.round(2)).argmax()]
        margin = TIGHT * abs(probe) + np.max(piece.slack)

        def holding(pieces: Iterable[Piece]) -> list[Piece]:
            small = (p for p in pieces if not p.is_mark and p.size <= 20 * piece.size + 100)
            return [p for p in small if (np.abs(p.entries - probe) <= margin + p.slack).any()]

        def origin(step: Step) -> Step:
            """A variable that is shown again was computed once."""
            return next((s for s in step.parents if holding(self._lookup.r.pieces[s])), step)

        computed = {origin(own.step) for own in holding(self._needed)}
        return len(computed) > max(len(holding(p for p in self._results if not p.optional)), 1)

    def left_over(
        self, doubtful: Open, taken: Collection[Piece]
    ) -> tuple[dict[Piece, list[Piece]], Partners]:
        """For R's results: the spare ones of their size if as many lack, and the one in step.

        Neither says anything of a port that stopped, which may not have reached its own.
        """
        if self._lookup.port.run.stop:
            return {}, {}
        wanting = [p for p, (need, _) in doubtful.items() if need == "needed" and not p.optional]
        lacking = [piece for piece in wanting if not doubtful[piece][1]]
        sizes, free = Counter(piece.size for piece in lacking), dict[int, list[Piece]]()
        for piece in (piece for piece in self.spare if piece not in taken):
            free.setdefault(piece.size, []).append(piece)
        # Beside an answer that is shown, the variables that are left over are only working.
        free = {size: [p for p in own if p.step.is_shown] or own for size, own in free.items()}
        alone = {
            piece: free.get(piece.size, [])
            for piece in wanting
            if len(free.get(piece.size, ())) == sizes[piece.size] + bool(doubtful[piece][1])
        }
        return alone, self._in_step(lacking)

    @cached_property
    def _needed(self) -> list[Piece]:
        """A fit shows its optional parts too. What a library prints of it is no second showing."""
        needed = (piece for piece, need in self._lookup.results.items() if need == "needed")
        return [piece for piece in needed if not piece.is_mark and piece.step.how != "echoed"]

    def _in_step(self, lacking: list[Piece]) -> Partners:
        """What each side shows between the same two matches, where both show as many."""
        shown = [p for p in self._lookup.results if p.step.is_shown and not p.optional]
        if not lacking or len(shown) > _MOST_COUNTED:
            return {}
        answers = ((piece, self._lookup.answer_to(piece, "needed")) for piece in shown)
        anchors = [
            (p.step.index, m.owner.step.index) for p, m in answers if m and m.owner.step.is_shown
        ]
        last = len(self._lookup.port.run.steps)
        gaps: dict[tuple[int, int, object], list[Piece]] = {}
        for piece in (piece for piece in lacking if piece.step.is_shown):
            before = [own for index, own in anchors if index < piece.step.index][-1:] or [-1]
            after = [own for index, own in anchors if index > piece.step.index][:1] or [last]
            end = after[0] if after[0] > before[0] else last
            gaps.setdefault((before[0], end, piece.size), []).append(piece)
        found: Partners = {}
        for (start, end, form), theirs in gaps.items() if anchors else ():
            inside = (p for p in self.spare if p.step.is_shown and start <= p.step.index <= end)
            if len(ours := [p for p in inside if p.size == form]) == len(theirs):
                found |= dict(zip(theirs, ours, strict=True))
        return found


def _occasion(piece: Piece) -> object:
    """What tells one showing or variable from another with the same numbers."""
    if piece.step.is_shown and (piece.step.turn or not (piece.in_table or piece.names)):
        return piece.step.key
    return (piece.step.statement, piece.role) if piece.in_table else piece.names


def _unanswered(first: list[Piece], second: list[Piece]) -> tuple[set[Piece], set[Piece]]:
    """What is left of two lists of numbers once equal ones are paired, in their order at first."""
    numbers = [[piece.entries[0] for piece in side[:_MOST_COUNTED]] for side in (first, second)]
    changes = [
        c
        for c in SequenceMatcher(None, numbers[0], numbers[1], False).get_opcodes()
        if c[0] != "equal"
    ]
    own = [piece for _, start, end, _, _ in changes for piece in first[start:end]]
    others = [piece for _, _, _, start, end in changes for piece in second[start:end]]
    for piece in own[:]:
        if twin := next((other for other in others if other.has_numbers_of(piece)), None):
            own.remove(piece)
            others.remove(twin)
    return set(own), set(others)
