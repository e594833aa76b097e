"""Going back from a result that differs, as far as the values that R has too."""

from collections.abc import Iterator

import numpy as np

from workbench.arrays import Array
from workbench.scripts.diff.likeness import distance, is_rearranged, laid_out
from workbench.scripts.diff.matching import Matching
from workbench.scripts.diff.pieces import ERRORS, Piece, as_matrix
from workbench.scripts.diff.pool import Match, Pool
from workbench.scripts.diff.selections import is_nearly, selections_of
from workbench.scripts.diff.side import Side
from workbench.scripts.diff.signs import weight_of
from workbench.scripts.running.run import HANDED, LIMITS, Statement, Step, reach

_MOST_STEPS, _MOST_PIECES, _MOST_PARTNERS, _MOST_PAIRS = 60, 30, 40, 4
# A run on R's value confirms a partner or rules it out, so long odds are enough to try one.
_WORTH_A_TRIAL, SURE = -2.5, 2.0
_IN_PROPORTION = 3.0


def partnership(matching: Matching, ours: Piece, theirs: Piece) -> float:
    """The logarithm of the odds that two values behind a result that differs are partners.

    There a common source and a common size tell more than they do among unrelated results, and a
    whole table goes before any one of its columns.
    """
    if (signs := matching.likeness(ours, theirs)) is None:
        return -np.inf
    sized = ours.size == theirs.size >= 3
    tables = ours.entries.ndim == theirs.entries.ndim == 2
    odds = weight_of(signs) + matching.sources.are_shared(ours, theirs) + sized + tables
    return odds + _IN_PROPORTION * (tables and _are_in_proportion(ours.entries, theirs.entries))


def _are_in_proportion(ours: Array, theirs: Array) -> bool:
    """Whether most columns are the other table's, but for their centres and scales."""
    if ours.shape != theirs.shape or len(ours) < 5:
        return False
    own, others = (side - side.mean(0) for side in (ours, theirs))
    cosines = np.abs((own * others).sum(0)) / np.sqrt((own**2).sum(0) * (others**2).sum(0))
    return bool(np.median(np.nan_to_num(cosines)) > 0.99)


class Trail:
    """A statement in a loop or a function counts by the first of its passes that is not R's."""

    def __init__(self, matching: Matching, result: Piece) -> None:
        self.matching, self._passes = matching, _passes(matching.port)
        self._first: dict[tuple[Statement, str], Step | None] = {}
        behind, r_passes = reach([result.step], "parents")[::-1], _passes(matching.r)
        used = [p for s in (result.step, *behind) for p in matching.r.pieces[s] if not p.optional]
        self._behind, self._right = Pool(used), dict[tuple[Statement, str], bool]()
        self._namesakes: dict[frozenset[str], Pool] = {}
        statements = {step.statement for step in (result.step, *behind)}
        self._typed = {number for statement in statements for number in statement.numbers}
        self.words = frozenset(word for s in statements for word in (*s.words, *s.texts))
        self._selections, in_r = selections_of(matching.port), selections_of(matching.r)
        self._r_selections = {in_r[step] for step in behind if step in in_r}
        held = set(self._selections.values())
        self._lacking = {s: in_r[s] for s in behind if s in in_r and in_r[s] not in held}
        self._made_in_r = set(in_r.values())
        self._variables: dict[tuple[frozenset[str], int], list[Piece]] = {}
        for piece in matching.port.everything:
            if piece.step.how == "assigned" and not piece.route and not piece.is_digest:
                self._variables.setdefault((piece.names, piece.size), []).append(piece)
        sites = map(_site, behind)
        unheld = [self._unheld(r_passes[site]) for site in dict.fromkeys(sites)]
        nearly = (
            s for s, theirs in self._lacking.items() if any(is_nearly(own, theirs) for own in held)
        )
        tables = [*(matching.r.pieces[step] for step in nearly), *unheld]
        whole = [matrix for pieces in tables for matrix in _matrices(pieces)]
        self._partners = [*whole, *(piece for pieces in unheld for piece in pieces[:8])][
            :_MOST_PARTNERS
        ]

    def main(self, step: Step) -> list[Piece]:
        pieces = self.matching.port.pieces[step]
        return [piece for piece in pieces if not piece.optional and not piece.spelt][:_MOST_PIECES]

    def is_right(self, step: Step) -> bool:
        """Whether each of its passes gives R's namesake, or a value that R's result is made from.

        That is more than having numbers which R has somewhere, as the wrong variable does too.
        """

        def is_used_by_r(piece: Piece) -> bool:
            typed = piece in self.matching.port.literals and piece.size == 1
            if (typed and piece.entries[0] in self._typed) or self._is_turned_over(piece):
                return True
            if self._is_its_namesake(piece):
                return True
            found = self.matching.within(piece, self._behind)
            if not found or found.scattered or not (found.whole or found.convinces):
                return False
            return piece.size > 1 or not piece.is_whole or piece.is_called(found.owner)

        if (site := _site(step)) not in self._right:
            passes = [self.main(own) for own in self._passes[site][: LIMITS["passes"]]]
            errors = (p for p in self.matching.port.pieces[step] if p.in_fit and p.role in ERRORS)
            used = all(main and all(map(is_used_by_r, main)) for main in passes)
            self._right[site] = used and all(map(self.matching.in_r, errors))
        return self._right[site]

    def is_behind_result(self, ours: Piece) -> bool:
        """Whether R's result is made from these numbers."""
        return bool(self.matching.within(ours, self._behind))

    def is_repeated(self, step: Step) -> bool:
        return len(self._passes[_site(step)]) > 1

    def first_pairs(self, rival: Piece) -> Iterator[tuple[Piece, Piece]]:
        """The port's values behind `rival` with a partner behind R's result, earliest first."""
        matching, count = self.matching, 0
        for step in (step for step in self.unconfirmed(rival.step) if step is not rival.step):
            pieces = matching.port.pieces[step]
            own = [p for p in self.main(step) if not (is_blank(p) or self._is_confirmed(p))][:10]
            if own or self._is_another_selection(step):
                own += _matrices(pieces)
            scored = [
                (partnership(matching, ours, theirs), ours, theirs)
                for ours in own
                for theirs in self._partners
                if not ours.has_numbers_of(theirs)
                and (ours.entries.shape == theirs.entries.shape or not is_rearranged(ours, theirs))
            ]
            score, ours, theirs = max(scored, key=lambda item: item[0], default=(0, rival, rival))
            if (
                score > (0 if self.is_repeated(step) else _WORTH_A_TRIAL)
                and scored
                and count < _MOST_PAIRS
            ):
                count += 1
                yield ours, theirs

    def _is_drawn_as_in_r(self, step: Step) -> bool:
        """Whether its one vector gives the heights of one of R's curves, on whatever grid."""
        pieces, answering = self.matching.port.pieces, self.matching.answering
        marks = (p for child in step.children[:20] for p in pieces[child] if p in answering)
        heights = (mark.entries[:, -1] for mark in marks if mark.is_mark)
        own = pieces[step]
        return len(own) == 1 and any(np.array_equal(own[0].entries, each) for each in heights)

    def unconfirmed(self, start: Step) -> list[Step]:
        found, waiting = {_site(start): start}, [start, self._passes[_site(start)][0]]
        while waiting and len(found) < _MOST_STEPS:
            for parent in waiting.pop(0).parents:
                if _site(parent) not in found and (first := self._departing(parent)):
                    found[_site(parent)] = first
                    waiting += [first, parent]
        return sorted(found.values(), key=lambda step: step.index)

    def _departing(self, step: Step) -> Step | None:
        if (site := _site(step)) not in self._first:
            passes = self._passes[site][: LIMITS["passes"]]
            self._first[site] = next((s for s in passes if not self._is_cleared(s)), None)
        return self._first[site]

    def _is_cleared(self, step: Step) -> bool:
        port = self.matching.port
        main = [piece for piece in port.pieces[step] if not piece.optional]
        if HANDED in step.traits or "empty" in step.statement.words:
            return True
        if self._is_a_good_grid(step) or self._is_drawn_as_in_r(step):
            return True
        if self._selections.get(step) in self._r_selections and all(map(port.is_input, main)):
            return True
        confirmed = bool(main) and all(map(self._is_confirmed, main[:30]))
        return confirmed and not self._is_another_selection(step)

    def _is_another_selection(self, step: Step) -> bool:
        """Whether R never has these columns together, but nearly has, and the port lacks those."""
        own = self._selections.get(step)
        if own is None or own in self._made_in_r or _is_raw(step):
            return False
        before = (self._selections.get(p, ()) for p in step.parents if p.name == step.name)
        if any(len(columns) == len(own) for columns in before):
            # A table that is worked on column by column is half done for a while.
            return False
        return any(is_nearly(own, theirs) for theirs in self._lacking.values())

    def _is_a_good_grid(self, step: Step) -> bool:
        """A grid need not be R's, if some curve that is drawn on it is."""
        port, pieces = self.matching.port, self.matching.port.pieces[step]
        if len(pieces) != 1 or pieces[0].entries.ndim != 1 or not port.is_input(pieces[0]):
            return False
        curves = (p for child in step.children[:20] for p in port.pieces[child] if p.is_mark)
        drawn = (p for p in curves if np.array_equal(p.entries[:, 0], pieces[0].entries))
        return any(mark in self.matching.answering or self.matching.in_r(mark) for mark in drawn)

    def _is_confirmed(self, piece: Piece) -> bool:
        found = self.matching.in_r(piece)
        if piece.is_whole and piece.size > 2 and not piece.is_mark and not (found and found.whole):
            # Positions count from 0 in Python.
            shifted = self.matching.in_r(piece.part(piece.entries + 1))
            if shifted and shifted.whole and shifted.convinces:
                return True
        if found and piece.size == 1 and piece.is_whole and not found.owner.is_called(piece):
            # Any script has some small count or truth value that is the same.
            return found.convinces and found.whole and not found.owner.step.turn
        if self._is_turned_over(piece):
            return True
        # It may be another of R's values, where its namesake is the one that it should be.
        namesakes = (p for p in self._partners if p.names & piece.names and p.size == piece.size)
        if found and not found.owner.names & piece.names and any(namesakes):
            return self._is_its_namesake(piece)
        if found and _is_raw(found.owner.step):
            # That a selection is somewhere in R's data does not make it the right one.
            cut = not found.whole and any(p.size == piece.size for p in self._partners)
            if self.matching.port.is_input(piece) and (cut or not _is_raw(piece.step)):
                return False
        return bool(found and _is_the_same(piece, found.owner, found))

    def _is_its_namesake(self, ours: Piece) -> bool:
        """Whether R has these very numbers under the same name."""
        if (names := ours.names) not in self._namesakes:
            self._namesakes[names] = Pool(p for p in self.matching.r.everything if p.names & names)
        return bool((found := self.matching.within(ours, self._namesakes[names])) and found.whole)

    def _is_turned_over(self, ours: Piece) -> bool:
        """Whether only signs differ, in a matrix that R computed from eigenvectors."""
        signed = (p.entries for p in self._partners if p.step in self.matching.r.decomposed)
        alike = (theirs for theirs in signed if theirs.shape == ours.entries.shape)
        same = (np.allclose(np.abs(ours.entries), np.abs(theirs), 1e-6, 1e-9) for theirs in alike)
        return ours.entries.ndim == 2 and any(same)

    def _unheld(self, passes: list[Step]) -> list[Piece]:
        """The main pieces of the first pass that the port does not have."""
        for step in passes[: LIMITS["passes"]]:
            main = [p for p in self.matching.r.pieces[step] if not p.optional and not is_blank(p)]
            found = ((piece, self.matching.in_port(piece)) for piece in main[:30])
            left = [
                p
                for p, m in found
                if not (m and _is_the_same(m.owner, p, m))
                or (_is_data(m.owner, self.matching.port) and not _is_raw(step))
                or self._has_another_namesake(p)
            ]
            if left:
                return left
        return []

    def _has_another_namesake(self, theirs: Piece) -> bool:
        """Whether the port's variable of this name and size never has R's numbers.

        They may still be elsewhere in the port, if it has taken the wrong part of something.
        """
        own = self._variables.get((theirs.names, theirs.size), [])
        free = theirs.step in self.matching.r.signed
        apart = (distance(p.entries, laid_out(p, theirs, free_signs=free)) > 0.01 for p in own)
        return bool(own) and all(apart)


def _matrices(pieces: list[Piece]) -> list[Piece]:
    """One step's matrix, or its table as a matrix."""
    return [p for p in (*pieces[:1], *as_matrix(pieces)) if p.entries.ndim == 2 and not p.in_fit]


def _is_raw(step: Step) -> bool:
    return not any(parent.value and parent.how == "assigned" for parent in step.parents)


def _is_data(piece: Piece, side: Side) -> bool:
    return _is_raw(piece.step) and side.is_input(piece)


def is_blank(piece: Piece) -> bool:
    """Whether it is only room for values to come."""
    return piece.size > 1 and not piece.is_digest and not np.nan_to_num(piece.entries).any()


def _site(step: Step) -> tuple[Statement, str]:
    return step.statement, step.name


def _passes(side: Side) -> dict[tuple[Statement, str], list[Step]]:
    found: dict[tuple[Statement, str], list[Step]] = {}
    for step in side.run.steps:
        found.setdefault(_site(step), []).append(step)
    return found


def _is_the_same(ours: Piece, theirs: Piece, match: Match) -> bool:
    """A square matrix that is only turned, or numbers in another order, may be the mistake."""
    alike = ours.entries.shape == theirs.entries.shape and not (ours.in_table or theirs.in_table)
    if alike and not ours.is_mark and (match.whole or is_rearranged(ours, theirs)):
        return distance(np.abs(ours.entries), np.abs(laid_out(ours, theirs))) < 0.01
    # Many numbers that are only strewn among others may be any wrong part of them.
    return match.whole or (
        match.convinces and (not match.scattered or min(ours.size, theirs.size) <= 30)
    )
