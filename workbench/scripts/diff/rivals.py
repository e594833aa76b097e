"""Which value of the port's is meant as a result of R's that it does not match.

A rival must answer to nothing else of R's. Each sign for or against it has a weight, and it is a
rival if they add up to more than nothing. That holds too where the port has R's numbers somewhere,
since it may still show others in their place.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

import numpy as np

from workbench.scripts.diff.likeness import distance, is_other_margin, is_rearranged
from workbench.scripts.diff.lookup import Lookup, Open
from workbench.scripts.diff.pieces import Piece, in_pairs, other_cuts, side_by_side
from workbench.scripts.diff.placement import is_misplaced
from workbench.scripts.diff.pool import Match
from workbench.scripts.diff.showings import Showings
from workbench.scripts.diff.side import Need
from workbench.scripts.diff.signs import Signs, weight_of
from workbench.scripts.running.run import reach

_MOST_CANDIDATES, _FEW_NUMBERS, _NEAR = 80, 12, 0.1
# A false pass is worse than a false doubt, so odds of 1 to 6 on a rival are enough to withhold one.
_DOUBTFUL = -1.8
# Of the parts of a fit that a port need not have, these mean the same in every library.
_MEASURES_OF_FIT = ("rsquared", "adjrsquared", "sigma", "fstatistic")


class Rivals:
    """`pairs` names variables of R's and of the port's that the user says are the same."""

    def __init__(self, lookup: Lookup, pairs: Mapping[str, str]) -> None:
        self._lookup, self._pairs, self.showings = lookup, pairs, Showings(lookup)
        self._port, self._results = lookup.port, lookup.port_results
        self._taken: set[Piece] = set()
        # Results that the port has, with a value of its own that is nearly a rival.
        self.doubts: dict[Piece, Piece] = {}

    def paired(self, doubtful: Open) -> dict[Piece, Piece]:
        """The likeliest rivals first, and each piece of the port's once. It also notes `doubts`."""
        computed = {piece: state for piece, state in doubtful.items() if state[0] != "input"}
        found = {
            theirs: ours
            for theirs in computed
            for ours in (self._tables if theirs.cut_from else self._results)
            if not ours.is_drawn and is_misplaced(ours, theirs, self._lookup)
        }
        for theirs in filter(self.is_named, computed):
            found |= self._named_by_the_user(theirs)
        self._taken.update(found.values())
        rest = {
            p: state for p, state in computed.items() if p not in found and not self.is_named(p)
        }
        weighed = [
            (rest[theirs][1] is None, weight, theirs, ours)
            for theirs, ours, signs in self._with_signs(rest)
            if (weight := weight_of(signs)) > _DOUBTFUL or self._may_be_second(ours, signs)
        ]
        # A value that R has too is a rival only for want of any other.
        free = {ours: not (m := self._lookup.in_r(ours)) or not m.convinces for *_, ours in weighed}
        weighed.sort(key=lambda it: (it[1] > 0, it[0], free[it[3]], it[1]), reverse=True)
        for lacking, weight, theirs, ours in weighed:
            if theirs in found or ours in self._taken:
                continue
            if weight > 0:
                found[theirs] = ours
                self._taken.add(ours)
            elif not (lacking or theirs in self.doubts or self._is_shown(theirs, rest[theirs][1])):
                self.doubts[theirs] = ours
                self._taken.add(ours)
        return found

    def is_named(self, piece: Piece) -> bool:
        return piece.step.final and piece.step.name in self._pairs

    def _may_be_second(self, ours: Piece, signs: Signs) -> bool:
        """One showing does not pass for two of R's while the port shows a like value to spare."""
        alike = signs["shown"] and "another size" not in signs and ours in self.showings.spare
        return bool(alike and signs.get("shown by R more often"))

    def _named_by_the_user(self, theirs: Piece) -> dict[Piece, Piece]:
        name = self._pairs[theirs.step.name]
        own = [piece for piece in self._pieces if piece.step.final and piece.step.name == name]
        if not own or self._lookup.among(theirs, own):
            return {}
        return {theirs: max(own, key=lambda p: (p.size == theirs.size, p.is_called(theirs)))}

    def _with_signs(self, doubtful: Open) -> Iterator[tuple[Piece, Piece, Signs]]:
        left, in_step = self.showings.left_over(doubtful, self._taken)
        for theirs, (need, match) in doubtful.items():
            might = (ours for ours in self._pieces if self._may_rival(ours, theirs, need, match))
            for ours in islice(might, _MOST_CANDIDATES if theirs.size else 0):
                if (signs := self._lookup.likeness(ours, theirs)) is not None:
                    signs["as many left over"] = ours in left.get(theirs, ())
                    signs["in step"] = in_step.get(theirs) is ours
                    signs["only ended with by R"] = need == "ended"
                    namesakes = bool(signs["the same name"]) and ours.size == theirs.size
                    signs |= self._of_its_standing(ours, theirs, namesakes=namesakes)
                    yield theirs, ours, signs | (self._beside(match, ours, theirs) if match else {})

    def _of_its_standing(self, ours: Piece, theirs: Piece, *, namesakes: bool) -> Signs:
        """The signs in what the port does with `ours`."""
        whole, others = ours.cut_from or ours, self._port.pieces[ours.step]
        known = None if namesakes or ours in self.showings.repeats else self._lookup.in_r(ours)
        return {
            "shown": ours.step.is_shown,
            "the port stopped": self._port.run.stop is not None,
            "from the same numbers": self._lookup.sources.are_shared(ours, theirs),
            "in the same table": self._is_in_the_same_table(ours, theirs),
            "one of many": ours.size == 1 < whole.size
            and sum(piece.size for piece in others) > _FEW_NUMBERS,
            "known to R": bool(known and known.convinces),
            "perhaps known to R": bool(known and not known.convinces),
        }

    def _beside(self, match: Match, ours: Piece, theirs: Piece) -> Signs:
        """The signs where the port has R's numbers too."""
        holder = match.owner.step
        derived = holder in reach([ours.step], "parents")
        instead = not holder.is_shown and ours.step.is_shown and ours.size == theirs.size
        return {
            "held": match.whole,
            "held among other numbers": not match.whole,
            "shown by R more often": self.showings.is_wanted_twice(theirs),
            "made from the holder": derived,
            "shown in its place": instead
            and ours in self.showings.spare
            and (derived or self._is_in_the_same_table(ours, theirs)),
        }

    @cached_property
    def _pieces(self) -> list[Piece]:
        """The port's results, the last value of each statement, and other cuts of them."""
        last = {(s.statement, s.name): s for s in self._port.run.steps if self._port.pieces[s]}
        steps = dict.fromkeys([*(piece.step for piece in self._results), *reversed(last.values())])
        steps = {step: None for step in steps if step.how not in ("drawn", "plotted")}
        own = [p for s in steps for p in self._port.pieces[s] if s.how != "held" or p.in_fit]
        cuts = (cut for step in steps for cut in other_cuts(self._port.pieces[step]))
        return [*own, *side_by_side(own), *in_pairs(self.showings.spare), *cuts]

    @cached_property
    def _tables(self) -> list[Piece]:
        """The port's results that are matrices, or tables taken as matrices."""
        matrices = (piece for piece in self._pieces if piece.entries.ndim == 2)
        return [piece for piece in matrices if (piece.cut_from or piece) in self._results]

    def _may_rival(self, ours: Piece, theirs: Piece, need: Need, match: Match | None) -> bool:
        is_result = (ours.cut_from or ours) in self._results
        if ours.size != theirs.size:
            near = 0.5 < ours.size / theirs.size < 2 or is_other_margin(ours, theirs)
            if ours.cut_from or not (ours.is_called(theirs) or (is_result and near)):
                return False
        if not is_result and (ours in self._port.literals or (ours.cut_from and ours.size == 1)):
            return False
        if theirs.optional and not self._is_given_as(ours, theirs, is_result=is_result):
            return False
        if match and match.convinces and not self._may_outweigh(ours, theirs, match):
            return False
        return not (self._has_its_numbers(ours, theirs, need, match) or self._is_used(ours, theirs))

    def _is_shown(self, theirs: Piece, match: Match | None) -> bool:
        """Whether the port shows these numbers as often as R does, and not just amid a page."""
        if match is None or not match.owner.step.is_shown or self.showings.is_wanted_twice(theirs):
            return False
        amid = match.scattered and match.owner.size > _FEW_NUMBERS + theirs.size
        held = self._lookup.in_port(theirs) if amid else None
        return not (held and held.scattered)

    def _may_outweigh(self, ours: Piece, theirs: Piece, match: Match) -> bool:
        """Against R's own numbers only an answer counts, and only a namesake if they are shown."""
        if self._is_shown(theirs, match):
            return _has_its_name(ours, theirs)
        summarised = ours.in_fit and any(step.is_shown for step in ours.step.children)
        return not ours.optional and (summarised or (ours.cut_from or ours) in self._results)

    def _is_given_as(self, ours: Piece, theirs: Piece, *, is_result: bool) -> bool:
        """The port need not have an optional part, but what it gives as that part counts."""
        ends = ours.step.is_shown and ours.size == theirs.size == 2 and not ours.in_fit
        centred = ends and np.isclose(ours.entries.sum(), theirs.entries.sum(), 1e-3, 0)
        estimate = ours.step.is_shown and ours.size == 1 and theirs.route[-1:] == ("estimate",)
        if centred or estimate or (ends and distance(ours.entries, theirs.entries) < _NEAR):
            return True
        if ours.in_fit or (ours.in_table and ours.size > 1):
            comparable = theirs.role in _MEASURES_OF_FIT if ours.in_fit else is_result
            same = comparable and ours.role == theirs.role
            return same and self._is_in_the_same_table(ours, theirs)
        return is_result and theirs.role in ours.words and ours.size == theirs.size == 1

    def _has_its_numbers(self, ours: Piece, theirs: Piece, need: Need, match: Match | None) -> bool:
        """In another order or layout, in the rest of its table, or as positions from 0."""
        if match and match.whole and match.owner in (ours, ours.cut_from):
            return True
        beside = self._port.pieces[ours.step] if ours.in_table and ours.step.is_shown else []
        if match and not match.owner.step.is_shown and self._lookup.among(theirs, beside):
            return True
        again = ours.cut_from or (match and ours.size == theirs.size)
        if again and (found := self._lookup.among(theirs, [ours])) and found.whole:
            return True
        positions = need != "needed" and theirs.is_whole
        shifted = positions and np.array_equal(ours.entries + 1, theirs.entries)
        return shifted or is_rearranged(ours, theirs)

    def _is_used(self, ours: Piece, theirs: Piece) -> bool:
        """Whether it answers to another value of R's, and is not rather called like this one.

        What the port shows can answer only to one of R's results.
        """
        if ours in self.showings.repeats:
            return False
        found = self._lookup.in_r(ours, shown=ours.step.is_shown)
        if found is None:
            return False
        same_table = ours.entries.ndim > 1 and ours.size == theirs.size
        if not found.whole and (same_table or (ours.in_fit and ours.role == theirs.role)):
            # That each of its numbers is somewhere in R's does not make it the right one.
            return False
        namesakes = _has_its_name(ours, theirs)
        if found.convinces:
            return not namesakes or ours.is_called(found.owner)
        return ours.is_whole and not namesakes

    def _is_in_the_same_table(self, ours: Piece, theirs: Piece) -> bool:
        """Whether another part of the port's fit or table is a part of this one of R's."""
        if not ((ours.in_table or ours.in_fit) and (theirs.in_table or theirs.in_fit)):
            return False
        main = (self._lookup.in_r(p) for p in self._port.pieces[ours.step] if not p.optional)
        return any(found and found.owner.step.statement is theirs.step.statement for found in main)


def _has_its_name(ours: Piece, theirs: Piece) -> bool:
    """Many tables have a column of one name, but only one file has."""
    own_name = not ours.in_table or ours.step.how == theirs.step.how == "written"
    return own_name and bool(ours.names & theirs.names)
