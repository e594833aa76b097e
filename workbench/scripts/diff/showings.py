"""What is left over on each side, once each value that is shown has answered for one other."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from workbench.scripts.diff.lookup import Lookup, Open
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.tolerance import TIGHT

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
        return {
            piece: None
            for piece in computed
            if not piece.is_drawn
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
            own = (piece.step.statement, piece.role) if piece.in_table else piece.names
            if own and own not in earlier and not piece.is_whole:
                found.update([piece] if len(earlier) >= wanted[key] > 0 else [])
                earlier.add(own)
        # A whole table that is shown again stands for nothing new.
        others = lookup.port.pieces
        return {
            piece
            for piece in found
            if not piece.in_table
            or any(p not in found and not p.is_whole for p in others[piece.step])
        }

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
            return False
        entries = piece.entries[np.isfinite(piece.entries)]
        probe = entries[np.abs(entries - entries.round(2)).argmax()]
        margin = TIGHT * abs(probe) + np.max(piece.slack)

        def count(pieces: Iterable[Piece]) -> int:
            small = (p for p in pieces if not p.is_mark and p.size <= 20 * piece.size + 100)
            return sum(bool((np.abs(p.entries - probe) <= margin + p.slack).any()) for p in small)

        return count(self._needed) > max(count(p for p in self._results if not p.optional), 1)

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
