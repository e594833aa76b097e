"""Going back from a result that differs, as far as the values that R has too."""

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.tree import FITTED
from workbench.scripts.diff.likeness import distance, is_rearranged, laid_out
from workbench.scripts.diff.matching import Matching
from workbench.scripts.diff.pieces import Piece, as_matrix, entries_of
from workbench.scripts.diff.pool import Match
from workbench.scripts.diff.selections import is_nearly, selections_of
from workbench.scripts.diff.side import Side
from workbench.scripts.diff.signs import weight_of
from workbench.scripts.running.instrument import RETURNED
from workbench.scripts.running.run import DREW, HANDED, LIMITS, Statement, Step, reach

_MOST_STEPS, _MOST_SUSPECTS, _MOST_PARTNERS, _MOST_PAIRS = 60, 10, 40, 4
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
        self._matching, self._passes = matching, _passes(matching.port)
        self._first: dict[tuple[Statement, str], Step | None] = {}
        behind, r_passes = reach([result.step], "parents")[::-1], _passes(matching.r)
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

    def is_repeated(self, step: Step) -> bool:
        return len(self._passes[_site(step)]) > 1

    def first_pairs(self, rival: Piece) -> Iterator[tuple[Piece, Piece]]:
        """The port's values behind `rival` with a partner behind R's result, earliest first."""
        matching, count = self._matching, 0
        for step in (step for step in self._unconfirmed(rival.step) if step is not rival.step):
            pieces = matching.port.pieces[step]
            own = [p for p in pieces if not p.optional and not self._is_confirmed(p)][:10]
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

    def suspects(self, ours: Piece, theirs: Piece) -> list[Step]:
        """The statements that no comparison has cleared, the latest first."""

        def is_vouched_for(step: Step) -> bool:
            later = (child for child in step.children[:20] if child.value and child.value.size > 1)
            others = (c for c in later if HANDED not in c.traits and c not in unconfirmed)
            cleared = (child for child in others if self._departing(child) is None)
            found = (
                self._matching.in_r(p) for c in cleared for p in self._matching.port.pieces[c][:30]
            )
            # A model's options each change only some of what it gives.
            return not _is_model_of(step, start) and any(m and not m.scattered for m in found)

        unconfirmed = self._unconfirmed(ours.step)
        # A statement that only rounds numbers, or takes them out of a fit, is not at fault.
        # That changes where it could have taken R's numbers out of the same fit.
        holders = [step for step in unconfirmed if self._holds(step, ours)]
        with_both = [step for step in holders if self._holds(step, theirs)]
        start = next((step for step in holders if step not in with_both), ours.step)
        start = self._source_of(start, ours)
        if not set(with_both).isdisjoint(start.parents):
            return [start]
        steps = [s for s in self._unconfirmed(start)[::-1] if s is start or not is_vouched_for(s)]
        # A figure or a generator is no value, but a model that is yet to be fitted is.
        steps = [
            s
            for s in steps
            if s is start or s.value or any(p.value for p in s.parents) or _is_model_of(s, start)
        ]
        drawing = {s.statement for s in self._matching.port.run.steps if s.how == "plotted"}
        steps = [s for s in steps if s is start or s.statement not in drawing]
        steps.sort(key=lambda step: step is not start)
        own = {s.statement: s for s in steps if not s.place.source.startswith(("for ", "while "))}
        return list(own.values())[:_MOST_SUSPECTS] or [start]

    def shared(self, suspects: list[Step], rivals: Collection[Piece]) -> list[Step]:
        """The suspects that are behind the most of the other results that differ.

        One mistake that changes several results is likelier than a mistake for each. A statement
        that only takes columns from such a suspect is not at fault.
        """
        later = {step: set(reach([step], "children")) | {step} for step in suspects}
        counts = {
            step: len({rival.step.statement for rival in rivals if rival.step in later[step]})
            for step in suspects
        }
        most = [step for step in suspects if counts[step] == max(counts.values())]
        if suspects[0] in most:
            return suspects
        return [s for s in most if not any(self._only_selects(s, p) for p in most)] or most

    def _only_selects(self, step: Step, source: Step) -> bool:
        own, others = (self._selections.get(each) for each in (step, source))
        return source in step.parents and bool(own and others and own <= others)

    def _source_of(self, step: Step, ours: Piece) -> Step:
        """The variable whose numbers a statement only passes on.

        If R has that very value and the port uses it elsewhere too, the wrong variable was taken.
        """
        shown = ours.entries[:, -1] if ours.is_mark else ours.entries
        for parent in (parent for parent in step.parents if parent.how == "assigned"):
            parts = self._matching.port.pieces[parent]
            own = [p for p in parts if (len(parts) == 1 or p.in_fit) and not p.optional]
            if same := [p for p in own if np.array_equal(p.entries, shown, equal_nan=True)]:
                elsewhere = any(c.statement is not step.statement for c in parent.children)
                found = self._matching.in_r(same[0])
                is_right = (found and found.whole) or self._is_drawn_as_in_r(parent)
                return step if is_right and elsewhere else parent
        return step

    def _is_drawn_as_in_r(self, step: Step) -> bool:
        """Whether its one vector gives the heights of one of R's curves, on whatever grid."""
        pieces, answering = self._matching.port.pieces, self._matching.answering
        marks = (p for child in step.children[:20] for p in pieces[child] if p in answering)
        heights = (mark.entries[:, -1] for mark in marks if mark.is_mark)
        own = pieces[step]
        return len(own) == 1 and any(np.array_equal(own[0].entries, each) for each in heights)

    def _holds(self, step: Step, ours: Piece) -> bool:
        """Whether the very numbers of `ours` are a part of the step's value, or passed on by it."""
        parts, slack = self._matching.port.pieces[step], np.max(ours.slack)
        if ours.size == 1:
            parts = [entry for part in parts for entry in entries_of(part) or [part]]
        alike = (p for p in parts if p.entries.shape == ours.entries.shape and not ours.is_whole)
        among = len(parts) > 1 or step.how == "held"
        return among and any(np.allclose(p.entries, ours.entries, 1e-7, slack) for p in alike)

    def _unconfirmed(self, start: Step) -> list[Step]:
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
        port = self._matching.port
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
        port, pieces = self._matching.port, self._matching.port.pieces[step]
        if len(pieces) != 1 or pieces[0].entries.ndim != 1 or not port.is_input(pieces[0]):
            return False
        curves = (p for child in step.children[:20] for p in port.pieces[child] if p.is_mark)
        drawn = (p for p in curves if np.array_equal(p.entries[:, 0], pieces[0].entries))
        return any(mark in self._matching.answering or self._matching.in_r(mark) for mark in drawn)

    def _is_confirmed(self, piece: Piece) -> bool:
        found = self._matching.in_r(piece)
        if piece.is_whole and piece.size > 2 and not piece.is_mark and not (found and found.whole):
            # Positions count from 0 in Python.
            shifted = self._matching.in_r(piece.part(piece.entries + 1))
            if shifted and shifted.whole and shifted.convinces:
                return True
        if found and piece.size == 1 and piece.is_whole and not found.owner.is_called(piece):
            # Any script has some small count or truth value that is the same.
            return found.convinces and found.whole and not found.owner.step.turn
        if piece.entries.ndim == 2 and any(
            map(partial(self._is_turned_over, piece), self._partners)
        ):
            return True
        # It may be another of R's values, where its namesake is the one that it should be.
        namesakes = (p for p in self._partners if p.names & piece.names and p.size == piece.size)
        if found and not found.owner.names & piece.names and any(namesakes):
            return False
        if found and _is_raw(found.owner.step):
            # That a selection is somewhere in R's data does not make it the right one.
            cut = not found.whole and any(p.size == piece.size for p in self._partners)
            if self._matching.port.is_input(piece) and (cut or not _is_raw(piece.step)):
                return False
        return bool(found and _is_the_same(piece, found.owner, found))

    def _is_turned_over(self, ours: Piece, theirs: Piece) -> bool:
        """Whether only signs differ, in what R computed from eigenvectors."""
        alike = (
            theirs.step in self._matching.r.decomposed
            and ours.entries.shape == theirs.entries.shape
        )
        return alike and np.allclose(np.abs(ours.entries), np.abs(theirs.entries), 1e-6, 1e-9)

    def _unheld(self, passes: list[Step]) -> list[Piece]:
        """The main pieces of the first pass that the port does not have."""
        for step in passes[: LIMITS["passes"]]:
            main = [p for p in self._matching.r.pieces[step] if not p.optional and not _is_blank(p)]
            found = ((piece, self._matching.in_port(piece)) for piece in main[:30])
            left = [
                p
                for p, m in found
                if not (m and _is_the_same(m.owner, p, m))
                or (_is_data(m.owner, self._matching.port) and not _is_raw(step))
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
        free = theirs.step in self._matching.r.signed
        apart = (distance(p.entries, laid_out(p, theirs, free_signs=free)) > 0.01 for p in own)
        return bool(own) and all(apart)


def _matrices(pieces: list[Piece]) -> list[Piece]:
    """One step's matrix, or its table as a matrix."""
    return [p for p in (*pieces[:1], *as_matrix(pieces)) if p.entries.ndim == 2 and not p.in_fit]


def _is_model_of(step: Step, fit: Step) -> bool:
    """Whether it makes an object with no numbers yet, from which `fit` gets its own."""
    return (
        step in fit.parents and not step.value and fit.how == "assigned" and DREW not in fit.traits
    )


def likeliest(suspects: list[Step], ours: Piece) -> Step:
    """The latest statement that does something of its own, and does not only pass a value on.

    Estimates follow from how their model was stated, where the options of a fit set their errors.
    """
    if ours.role not in ("stderror", "pvalue", "statistic"):
        fits = (s for s in suspects[:2] if s.value and FITTED in s.value.traits)
        for model in (s for fit in fits for s in suspects if _is_model_of(s, fit)):
            return model
    for step in suspects:
        statement = step.statement
        sources = {parent.statement for parent in step.parents}
        behind = [
            s for s in suspects if s.statement in sources and s.how == "assigned" and s is not step
        ]
        called = any(s.name == RETURNED and s.value for s in behind)
        own = statement.words - {name for _, name in statement.reads} - {step.name}
        idle = not statement.numbers and not statement.texts and len(own) < 2
        passes_on = step.is_shown if any(s.value for s in behind) else idle
        if not behind or not (called or passes_on or (idle and step.name == RETURNED)):
            return step
    return suspects[0]


def _is_raw(step: Step) -> bool:
    return not any(parent.value and parent.how == "assigned" for parent in step.parents)


def _is_data(piece: Piece, side: Side) -> bool:
    return _is_raw(piece.step) and side.is_input(piece)


def _is_blank(piece: Piece) -> bool:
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
