"""Which of the statements behind a result that differs is likeliest to be at fault.

The weights are logarithms of odds. They were fitted together, as the manual says under "How often
the diff is right", so none should be moved to suit one pair of scripts.
"""

import ast
import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from workbench.checking.values.causes import Mistake
from workbench.checking.values.labels import plain
from workbench.checking.values.tree import FITTED
from workbench.scripts.diff.edits import OPPOSITES
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.pool import Pool
from workbench.scripts.diff.signs import Signs
from workbench.scripts.diff.trail import Trail, is_blank
from workbench.scripts.running.run import Statement, Step, reach

_WEIGHTS = {
    # What R says of its value
    "no right value lies between it and the difference": 2.7,
    "the first that is in doubt": 1.1,
    "a usual mistake gives the gap in its value": 1.7,
    "it calls what that mistake is made with": 2.2,
    "it works out numbers that R has": -1.7,
    "a result that matches rests on it": -3.3,
    "a fit whose estimates are R's rests on it": -1.7,
    "each of several results that differ rests on it": 2.8,
    # What it says that R's statements do not
    "a column that R does not use there": 1.8,
    "a function whose opposite R calls": 1.5,
    # What it does. The amount of arithmetic is the logarithm of one more than its operations.
    "arithmetic": 0.8,
    "it selects": 1.0,
    "it gives options to a fit whose estimates are R's": 1.9,
    "it only hands its arguments on": -1.1,
    "it plots": -1.5,
    "it prints": -3.3,
    "it has no numbers": -3.0,
}
_MOST_STEPS, _MOST_SUSPECTS, _MOST_PARENTS = 300, 10, 40
# Another line is worth the reader's time down to odds of 1 to 12 against the likeliest.
_WORTH_NAMING = 2.5


class Blame:
    """`ours` is the port's first value that is known to differ, on the way to the result `rival`.

    `mistake` is any usual one that gives its very gap, and `nodes` are the port's statements as
    written.
    """

    def __init__(
        self,
        trail: Trail,
        nodes: Sequence[ast.stmt],
        rival: Piece,
        ours: Piece,
        mistake: Mistake | None,
    ) -> None:
        self._trail, self._nodes, self._ours, self._mistake = trail, nodes, ours, mistake
        self._matching, self._port = trail.matching, trail.matching.port
        ends = rival.step, ours.step
        unconfirmed = (step for end in ends for step in trail.unconfirmed(end))
        doubted = dict.fromkeys(s for s in unconfirmed if s in ends or not trail.is_right(s))
        # Each statement counts by one step: one with numbers, and of those one that is in doubt.
        steps = sorted((*reach([rival.step], "parents"), *doubted), key=lambda s: bool(s.value))
        behind = {step.statement: step for step in steps}
        self._doubted = {s for s, step in behind.items() if step in doubted}
        fits = filter(self._has_rs_estimates, behind.values())
        self._behind_fits = {step.statement for step in reach(fits, "parents")}
        # What a loop ends with is the work of the statements inside it.
        own = {s: step for s, step in behind.items() if not hasattr(nodes[s.id], "orelse")}
        self.signs = {step: self._signs(step) for step in (own or behind).values()}
        self._odds = {
            step: sum(_WEIGHTS[sign] * amount for sign, amount in signs.items())
            for step, signs in self.signs.items()
        }

    @cached_property
    def suspects(self) -> list[Step]:
        """The likeliest statement, and after it the others that no comparison has cleared."""
        first, *others = sorted(self._odds, key=lambda step: (-self._odds[step], -step.index))
        return [first, *(s for s in others if s.statement in self._uncleared)][:_MOST_SUSPECTS]

    @cached_property
    def likely(self) -> list[Step]:
        least = self._odds[self.suspects[0]] - _WORTH_NAMING
        return [step for step in self.suspects if self._odds[step] >= least]

    def _signs(self, step: Step) -> Signs:
        statement, main, in_r = step.statement, self._trail.main(step), self._matching.in_r
        parts = list(ast.walk(self._nodes[statement.id]))
        arithmetic = math.log1p(
            sum(isinstance(part, ast.BinOp | ast.Compare | ast.AugAssign) for part in parts)
        )
        known = bool(main) and all((m := in_r(p)) and (m.convinces or m.whole) for p in main)
        unlike = [p for p in main if not is_blank(p) and not ((m := in_r(p)) and m.whole)]
        selects, r_words = any(isinstance(part, ast.Subscript) for part in parts), self._trail.words
        has_options = any(isinstance(part, ast.keyword) for part in parts)
        is_model = step.how == "assigned" and any(map(_is_fit, step.children))
        is_first = statement is self._ours.step.statement
        makes_it = is_first and bool(unlike) and not self._only_passes_on(step)
        return {
            "no right value lies between it and the difference": statement in self._uncleared,
            "the first that is in doubt": self._is_first_in_doubt(step),
            "a usual mistake gives the gap in its value": makes_it and bool(self._mistake),
            "it calls what that mistake is made with": bool(
                self._mistake and statement.words.intersection(self._mistake.calls)
            ),
            "it works out numbers that R has": arithmetic * known,
            "a result that matches rests on it": statement in self._behind_matches,
            "a fit whose estimates are R's rests on it": statement in self._behind_fits,
            "each of several results that differ rests on it": statement in self._behind_all,
            "a column that R does not use there": not step.is_shown
            and bool(_words_in(statement.texts) & self._unused_columns),
            "a function whose opposite R calls": any(
                r_words.intersection(group) and (statement.words - r_words).intersection(group)
                for group in OPPOSITES
            ),
            "arithmetic": arithmetic,
            "it selects": selects,
            "it gives options to a fit whose estimates are R's": has_options
            and self._has_rs_estimates(step),
            "it only hands its arguments on": not (
                arithmetic or selects or statement.texts or statement.numbers - {0}
            ),
            "it plots": step.how == "plotted",
            "it prints": step.is_shown and step.how != "plotted",
            "it has no numbers": not (step.value or is_model),
        }

    @cached_property
    def _uncleared(self) -> set[Statement]:
        found, waiting = {self._ours.step}, [self._ours.step]
        while waiting and len(found) < _MOST_STEPS:
            fresh = [p for p in waiting.pop().parents if p not in found]
            waiting += (fresh := [step for step in fresh if not self._trail.is_right(step)])
            found.update(fresh)
        return {step.statement for step in found}

    @cached_property
    def _unused_columns(self) -> set[str]:
        return _words_in(self._matching.r.columns) - _words_in(self._trail.words)

    @cached_property
    def _wrong(self) -> dict[Statement, Step]:
        """The statements that give the port's versions of the results that differ."""
        rivals = (f.other for f in self._matching.findings.values() if f.status == "differs")
        return {rival.step.statement: rival.step for rival in rivals if rival}

    @cached_property
    def _behind_all(self) -> set[Statement]:
        ends = list(self._wrong.values())[:_MOST_SUSPECTS]
        behind = [{s.statement for s in (end, *reach([end], "parents"))} for end in ends]
        return set.intersection(*behind) if len(behind) > 1 else set()

    @cached_property
    def _behind_matches(self) -> set[Statement]:
        findings, needs = self._matching.findings, self._matching.results
        # Some parts of a wrong fit or table may still be right.
        partly = {piece.step for piece, found in findings.items() if found.status == "differs"}
        wanted = (f for p, f in findings.items() if needs[p] == "needed" and p.step not in partly)
        matches = (found.match for found in wanted if found.match)
        owners = (m.owner for m in matches if m.convinces and not self._port.is_input(m.owner))
        right = [piece.step for piece in owners if piece.step.statement not in self._wrong]
        return {step.statement for step in reach(right, "parents")}

    def _has_rs_estimates(self, step: Step) -> bool:
        estimates = (p for p in self._port.pieces[step] if p.in_fit and p.role == "coefficients")
        return any(map(self._trail.is_behind_result, estimates))

    def _is_first_in_doubt(self, step: Step) -> bool:
        others = (p for p in step.parents if p.statement is not step.statement)
        doubted = (p for p in others if p.statement in self._doubted and (p.value or p.parents))
        return step.statement in self._doubted and all(map(self._only_passes_on, doubted))

    def _only_passes_on(self, step: Step) -> bool:
        """Whether each of its numbers is one that it was given, or the rounding of one."""
        given = (p for s in step.parents[-_MOST_PARENTS:] for p in self._port.pieces[s])
        main = self._trail.main(step)
        return bool(main) and all(map(Pool(given).has_each_number_of, main))


def _words_in(texts: Iterable[str]) -> set[str]:
    return {plain(word) for text in texts for word in re.findall(r"[^\W\d][\w.]*", text)}


def _is_fit(step: Step) -> bool:
    return bool(step.value and FITTED in step.value.traits)
