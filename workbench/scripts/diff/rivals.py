"""Which value of the port's is meant as a result of R's that it does not match.

A rival must answer to nothing else of R's. The evidence for it adds up from names, roles, labels,
sizes, nearness, a confirmed cause, common sources, and from being the only one left.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from workbench.checking.values.labels import plain
from workbench.scripts.diff.likeness import (
    RIVALS,
    SURE,
    distance,
    is_other_margin,
    is_rearranged,
    laid_out,
    likeness,
)
from workbench.scripts.diff.lookup import Lookup, Open
from workbench.scripts.diff.pieces import Piece, other_cuts
from workbench.scripts.diff.pool import Match, Pool, Window
from workbench.scripts.diff.side import Need, Side, is_sorted
from workbench.scripts.diff.tolerance import TIGHT, WIDE, window_of
from workbench.scripts.running.run import Step, reach

_MOST_CANDIDATES, _MOST_COUNTED, _FEW_NUMBERS = 80, 300, 12
_NEAR = 0.05
_NAMED_BY_THE_USER, _ONLY_ONE_LEFT, _IN_STEP = 100.0, 1.5, 1.5
# Of the parts of a fit that a port need not have, these mean the same in every library.
_MEASURES_OF_FIT = ("rsquared", "adjrsquared", "sigma", "fstatistic", "stderror")


class Rivals:
    """`pairs` names variables of R's and of the port's that the user says are the same."""

    def __init__(self, lookup: Lookup, pairs: Mapping[str, str]) -> None:
        self._lookup, self._pairs = lookup, pairs
        self._r, self._port, self._results = lookup.r, lookup.port, lookup.port_results
        self._sources: dict[Step, frozenset[object]] = {}
        self._own_signatures: dict[Step, frozenset[object]] = {}
        self._taken: set[Piece] = set()

    @cached_property
    def spare(self) -> list[Piece]:
        """The port's results that answer to none of R's."""
        computed = (p for p, need in self._results.items() if need != "input" and not p.optional)
        computed = (piece for piece in computed if not piece.is_drawn)
        return [
            piece
            for piece in computed
            if piece in self._repeats or not self._lookup.in_r(piece, shown=True)
        ]

    def paired(self, doubtful: Open) -> dict[Piece, Piece]:
        """The likeliest rivals first, and each piece of the port's once."""
        found = {
            piece: other
            for piece, (need, _) in doubtful.items()
            for other in self._results
            if need != "input" and not other.is_drawn
            if self.is_misplaced(other, piece)
        }
        wanting = [p for p, (need, m) in doubtful.items() if need == "needed" and not p.optional]
        unmatched = Counter(piece.size for piece in wanting if not doubtful[piece][1])
        spare = Counter(piece.size for piece in self.spare if piece not in self._taken)
        scored, in_step = [], self._in_step([p for p in wanting if not doubtful[p][1]])
        # A port that stopped may not have reached its own version of a result.
        least = SURE if self._port.run.stop else RIVALS
        for piece, (need, match) in doubtful.items():
            for other in self._candidates(piece) if piece not in found else ():
                score, form = self.score(other, piece), piece.size
                if score and piece in wanting and other in self.spare and other.size == form:
                    alone = spare[form] == unmatched[form] + bool(match)
                    score += _ONLY_ONE_LEFT * alone + _IN_STEP * (in_step.get(piece) is other)
                if score >= least and self._may_rival(other, piece, need, match, score):
                    scored.append((match is None, score, piece, other))
        self._taken.update(found.values())
        for _, _, piece, other in sorted(scored, key=lambda item: item[:2], reverse=True):
            if piece not in found and other not in self._taken:
                found[piece] = other
                self._taken.add(other)
        return found

    def score(self, ours: Piece, theirs: Piece) -> float:
        if self.is_named(theirs) and self._pairs[theirs.step.name] == ours.step.name:
            return (_NAMED_BY_THE_USER + (ours.size == theirs.size)) * ours.step.final
        free = theirs.step in self._r.signed
        own = likeness(ours, theirs, free, lambda: bool(self._lookup.cause(ours, theirs)))
        if own is None:
            return 0.0
        later = reach([ours.step], "children") if ours.in_fit else ours.step.children
        shown = self._is_result(ours) or any(step.is_shown for step in later)
        alike = ours.step.how == theirs.step.how
        # One of the many numbers in a table is near any number.
        beside = self._port.pieces[ours.step] if ours.size == 1 and ours.cut_from else []
        crowded = sum(piece.size for piece in beside) > _FEW_NUMBERS
        return own + shown + self.share_a_source(ours, theirs) + 0.5 * alike - 1.5 * crowded

    def is_named(self, piece: Piece) -> bool:
        return piece.step.final and piece.step.name in self._pairs

    def is_misplaced(self, ours: Piece, theirs: Piece) -> bool:
        """Whether the right numbers stand under the wrong labels, or in an order that matters."""
        if ours.entries.shape != theirs.entries.shape or not is_rearranged(ours, theirs):
            return False
        if (
            ours.role != theirs.role
            and ours.in_table
            and theirs.in_table
            and ours.role
            and theirs.role
        ):
            twins = [p for p in self._port.pieces[ours.step] if p.role == theirs.role]
            if twins and any(p.role == ours.role for p in self._r.pieces[theirs.step]):
                return not is_rearranged(twins[0], theirs)
        aligned = laid_out(ours, theirs)
        allowed = WIDE * window_of(theirs, self._r, WIDE).sizes(aligned)
        if not (
            np.abs(ours.entries - aligned) > allowed + np.max(ours.slack) + np.max(theirs.slack)
        ).any():
            return False
        own, others = (
            {plain(x) for axis in p.labels if axis for x in axis} for p in (ours, theirs)
        )
        if own and own == others:
            return True
        step, entries = theirs.step, theirs.entries
        eigenvalues = step in self._r.decomposed and entries.ndim == 1 and is_sorted(entries)
        # R's labels cannot say which way round a square matrix stands.
        square = entries.ndim == 2 and len(set(theirs.labels)) == 1 and len(set(entries.shape)) == 1
        labelled = own or (others and not square)
        return not (labelled or theirs.in_table or eigenvalues or step in self._r.signed)

    def is_wanted_twice(self, piece: Piece) -> bool:
        """Whether R shows these numbers more often than the port, as by a formula and by a fit."""
        drawn = any(step.how == "plotted" for step in (piece.step, *piece.step.children))
        if drawn or piece.is_digest or len(self._needed) > _MOST_COUNTED:
            return False
        entries = piece.entries[np.isfinite(piece.entries)]
        if not entries.size:
            return False
        probe = entries[np.abs(entries - entries.round(2)).argmax()]

        def count(pieces: Iterable[Piece]) -> int:
            near = (
                p.step.statement
                for p in pieces
                if not p.is_mark and p.size <= 20 * piece.size + 100
                if (
                    np.abs(p.entries - probe) <= TIGHT * abs(probe) + p.slack + np.max(piece.slack)
                ).any()
            )
            return len(list(near))

        return count(self._needed) > max(count(p for p in self._results if not p.optional), 1)

    def shown_in_place_of(self, theirs: Piece, holder: Piece) -> list[Piece]:
        """Where the port only holds a column of R's, the spare ones in its print of that table."""
        if not (theirs.in_table and theirs.step.is_shown) or holder.step.is_shown:
            return []
        columns = (p for p in self.spare if p.in_table and p.step.is_shown)
        return [p for p in columns if p.size == theirs.size > 1 and self._is_beside(p, theirs)]

    def share_a_source(self, ours: Piece, theirs: Piece) -> bool:
        return bool(self._made_from(ours.step, self._port) & self._made_from(theirs.step, self._r))

    @cached_property
    def _needed(self) -> list[Piece]:
        """A fit shows its optional parts too. What a library prints of it is no second showing."""
        needed = (piece for piece, need in self._lookup.results.items() if need == "needed")
        return [piece for piece in needed if not piece.is_mark and piece.step.how != "echoed"]

    @cached_property
    def _repeats(self) -> set[Piece]:
        """What the port shows again under another name, more often than R does."""

        wanted = Counter(_signature(piece) for piece in self._lookup.results if piece.size)
        names: dict[object, list[frozenset[str]]] = {}
        found = set()
        for piece in (p for p in self._results if p.size and p.step.is_shown and not p.is_whole):
            earlier = names.setdefault(_signature(piece), [])
            another = piece.aliases and all(earlier) and piece.aliases not in earlier
            if another and len(earlier) >= wanted[_signature(piece)] > 0:
                found.add(piece)
            earlier.append(piece.aliases)
        return found

    @cached_property
    def _pieces(self) -> list[Piece]:
        """The port's results, the last value of each statement, and other cuts of them."""
        last = {(s.statement, s.name): s for s in self._port.run.steps if self._port.pieces[s]}
        steps = dict.fromkeys([*(piece.step for piece in self._results), *reversed(last.values())])
        steps = {step: None for step in steps if step.how not in ("drawn", "plotted")}
        own = [piece for step in steps if step.how != "held" for piece in self._port.pieces[step]]
        return own + [cut for step in steps for cut in other_cuts(self._port.pieces[step])]

    def _in_step(self, lacking: list[Piece]) -> dict[Piece, Piece]:
        """What each side shows between the same two matches, where both show as many."""
        shown = [
            p for p, need in self._lookup.results.items() if p.step.is_shown and not p.optional
        ]
        if not lacking or len(shown) > _MOST_COUNTED:
            return {}
        answers = ((piece, self._lookup.answer_to(piece, "needed")) for piece in shown)
        anchors = [
            (p.step.index, m.owner.step.index) for p, m in answers if m and m.owner.step.is_shown
        ]
        last = len(self._port.run.steps)
        gaps: dict[tuple[int, int, object], list[Piece]] = {}
        for piece in (piece for piece in lacking if piece.step.is_shown):
            before = [own for index, own in anchors if index < piece.step.index][-1:] or [-1]
            after = [own for index, own in anchors if index > piece.step.index][:1] or [last]
            end = after[0] if after[0] > before[0] else last
            gaps.setdefault((before[0], end, piece.size), []).append(piece)
        found: dict[Piece, Piece] = {}
        for (start, end, form), theirs in gaps.items() if anchors else ():
            inside = (p for p in self.spare if p.step.is_shown and start <= p.step.index <= end)
            if len(ours := [p for p in inside if p.size == form]) == len(theirs):
                found |= dict(zip(theirs, ours, strict=True))
        return found

    def _is_result(self, piece: Piece) -> bool:
        return (piece.cut_from or piece) in self._results

    def _candidates(self, piece: Piece) -> list[Piece]:
        def might(other: Piece) -> bool:
            if other.cut_from:
                return other.size == piece.size and (other.size > 1 or self._is_result(other))
            named = other.names & piece.names or (other.role and other.role == piece.role)
            near = other in self._results and (
                0.5 < other.size / piece.size < 2 or is_other_margin(other, piece)
            )
            return bool(other.size == piece.size or named or near or self.is_named(piece))

        found = (other for other in self._pieces if piece.size and might(other))
        unanswered = (p for p in found if self.is_named(piece) or not self._is_answer(p, piece))
        return [other for other, _ in zip(unanswered, range(_MOST_CANDIDATES), strict=False)]

    def _is_answer(self, ours: Piece, theirs: Piece) -> bool:
        """Whether it already answers to one of R's results. A small count may only seem so."""
        places = {(piece.step.how, piece.step.name, piece.route) for piece in (ours, theirs)}
        if len(places) == 1 and ours.step.how == "written":
            return False
        found = None if ours in self._repeats else self._lookup.in_r(ours, shown=True)
        same_part = ours.in_fit and ours.role == theirs.role
        same_table = ours.entries.ndim == 2 and ours.size == theirs.size
        if found and not found.whole and (same_part or same_table):
            # That each of its numbers is somewhere in R's does not make it the right one.
            return False
        return bool(found and (found.convinces or not ours.names & theirs.names))

    def _may_rival(
        self, ours: Piece, theirs: Piece, need: Need, match: Match | None, score: float
    ) -> bool:
        if score >= _NAMED_BY_THE_USER:
            return not (match and match.owner.step is ours.step)
        if match and match.owner in (ours, ours.cut_from) and match.whole:
            return False
        if ours.cut_from and (found := self._lookup.among(theirs, [ours])) and found.whole:
            return False
        is_result, namesakes = self._is_result(ours), bool(ours.names & theirs.names)
        if need == "input" or (ours in self._port.literals and not is_result):
            return False
        if theirs.optional:
            # The port need not give it, but what it gives under that name must be right.
            given = (
                is_result
                and not ours.in_fit
                and theirs.role in ours.words
                and ours.size == theirs.size == 1
            )
            return (not match or not match.convinces) and (
                given or self._is_of_the_same_fit(ours, theirs)
            )
        if match:
            is_given = is_result or (
                ours.in_fit and any(step.is_shown for step in reach([ours.step], "children"))
            )
            return is_given and not ours.optional and self._outweighs(ours, theirs, match)
        # A value that R has too is the port's version of that one, unless it is shown for this.
        known = self._lookup.in_r(ours)
        meant = is_result and (namesakes or ours.step.is_shown or self._is_surplus(ours))
        if known and (known.convinces or not namesakes) and not meant:
            return False
        if need == "needed":
            return is_result or ours.in_fit or score >= RIVALS + 1
        shifted = (
            need == "working"
            and theirs.is_whole
            and np.array_equal(ours.entries + 1, theirs.entries)
        )
        if (
            ours.size != theirs.size
            or is_rearranged(ours, theirs)
            or shifted
            or not ours.step.final
        ):
            return False
        near = distance(ours.entries, laid_out(ours, theirs)) < _NEAR
        beyond = 0.5 if namesakes else 1.5 if near else 3
        return (not ours.optional or ours.role == theirs.role) and score >= RIVALS + beyond

    def _is_surplus(self, ours: Piece) -> bool:
        """Whether the port has worked out these numbers again, more often than R did."""

        def count(pieces: Iterable[Piece]) -> int:
            alike = (p for p in pieces if p.step.final and p.size == ours.size)
            return sum(_signature(piece) == _signature(ours) for piece in alike)

        earlier = (p for p in self._port.everything if p.step.index < ours.step.index)
        return not ours.is_whole and count(earlier) >= count(self._r.everything) > 0

    def _is_of_the_same_fit(self, ours: Piece, theirs: Piece) -> bool:
        same_measure = ours.in_fit and ours.role == theirs.role in _MEASURES_OF_FIT
        return same_measure and self._is_beside(ours, theirs)

    def _is_beside(self, ours: Piece, theirs: Piece) -> bool:
        """Whether another part of the same fit or table of the port's is one of this fit of R's."""
        main = (self._lookup.in_r(p) for p in self._port.pieces[ours.step] if not p.optional)
        return any(found and found.owner.step.statement is theirs.step.statement for found in main)

    def _outweighs(self, ours: Piece, theirs: Piece, match: Match) -> bool:
        """Whether the port gives `ours` as its answer, although it holds R's numbers somewhere."""
        holder = match.owner
        if ours in self.shown_in_place_of(theirs, holder):
            return True
        is_answer = match.whole and holder in self._results
        is_part = ours.cut_from and not (theirs.cut_from and theirs.size > 1)
        if ours.size != theirs.size or (
            is_part and match.convinces and not self.is_wanted_twice(theirs)
        ):
            return False
        if (
            is_answer
            and not self.is_wanted_twice(theirs)
            and (match.convinces or holder.is_called(theirs))
        ):
            return False
        if ours.names & theirs.names and ours.role == theirs.role:
            return True
        same_part = ours.in_table and theirs.in_fit and ours.role == theirs.role
        if same_part and self._is_beside(ours, theirs):
            return True
        if not match.convinces:
            return not is_answer or self.is_wanted_twice(theirs)
        on_purpose = holder.size == theirs.size and not holder.in_fit
        if self.is_wanted_twice(theirs):
            return not theirs.in_fit or ours.in_fit or ours.role == theirs.role or ours.in_table
        if ours.in_fit:
            return False
        if theirs.in_fit and holder.step.is_shown:
            return False
        # It took another part of what holds R's numbers, or did something more to them.
        beside = Pool(self._port.pieces[holder.step]).find(ours, Window(TIGHT))
        if beside and beside.convinces and holder.step in reach([ours.step], "parents"):
            return True
        if holder.step in ours.step.parents and (mistake := self._lookup.cause(ours, theirs)):
            return mistake.id == "divisor" or on_purpose
        sources = [step for step in ours.step.parents if step.value]
        changed_since = [step.name for step in sources] == [holder.step.name]
        return on_purpose and changed_since and holder.step in reach([ours.step], "parents")

    def _made_from(self, step: Step, side: Side) -> frozenset[object]:
        if step not in self._sources:
            steps = reach([step], "parents")[-200:]
            found = frozenset[object]().union(*(self._signatures(s, side) for s in steps))
            # A formula with no data in it is known by its constants.
            typed = (n for s in (step, *step.parents) for n in s.statement.numbers if n % 1)
            self._sources[step] = found or frozenset(typed)
        return self._sources[step]

    def _signatures(self, step: Step, side: Side) -> frozenset[object]:
        if step not in self._own_signatures:
            pieces = [piece for piece in side.pieces[step] if piece.size > 2]
            columns = [p.part(c) for p in pieces if p.entries.ndim == 2 for c in p.columns()[:20]]
            self._own_signatures[step] = frozenset(map(_signature, (*pieces, *columns)))
        return self._own_signatures[step]


def _signature(piece: Piece) -> tuple[float, str]:
    return piece.digest[0], f"{piece.digest[2]:.5g}"
