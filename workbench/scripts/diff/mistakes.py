"""The line and the cause behind each result that differs.

This comes after the verdict, and neither makes nor removes a difference. It goes back from a result
to the first value that departs from R's, and then goes on from R's value to find the next.
"""

import ast
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from workbench.checking.values.causes import Mistake
from workbench.checking.values.differences import known_for
from workbench.scripts.diff.blame import Blame
from workbench.scripts.diff.edits import Edit, Hints, edits_of, known_edits
from workbench.scripts.diff.likeness import distance, is_rearranged, laid_out
from workbench.scripts.diff.matching import Matching
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.pool import Pool
from workbench.scripts.diff.precision import diagnosed
from workbench.scripts.diff.rewriting import Rewriter
from workbench.scripts.diff.side import Side
from workbench.scripts.diff.tolerance import TIGHT, WIDE, window_of
from workbench.scripts.diff.trail import SURE, Trail, partnership
from workbench.scripts.diff.trial import Trial, Trials
from workbench.scripts.running.instrument import RETURNED, instrumented
from workbench.scripts.running.observer import Patches
from workbench.scripts.running.options import Choices
from workbench.scripts.running.run import HANDED, Statement, Step, reach
from workbench.scripts.source import Document, Place

# Stored pickles of a diff name `Mistake` by this module.
__all__ = ["Departure", "Mistake", "departures", "given"]

_MOST_DEPARTURES, _LAST = 8, 9
# Two scripts' working often differs in these ways with no harm, as counts do from proportions.
_CONVENTIONS = ("factor", "offset", "sign", "square", "diagonal", "inverse")
_NEARLY, _LEFT_OF_A_GAP, _EXACT = 0.05, 0.03, 1e-9


@dataclass(slots=True, eq=False)
class Departure:
    """The port's first value that is not R's, the line at fault, and the results it changes."""

    ours: Piece
    theirs: Piece
    place: Place
    mistake: Mistake | None = None
    doubted: tuple[Place, ...] = ()
    changes: list[Piece] = field(default_factory=list)
    mends: set[Piece] = field(default_factory=set)  # those that match once it is undone
    free_signs: bool = False
    remarks: tuple[str, ...] = ()


def departures(trials: Trials, trial: Trial, differing: list[Piece]) -> list[Departure]:
    found: list[Departure] = []
    while waiting := _still_differing(trial, differing):
        # What R shows is a surer start than what it only ends with.
        first = min(waiting, key=lambda piece: (not piece.step.is_shown, waiting[piece].step.index))
        departure, after = _departure(trials, trial, waiting[first], first)
        passes = [
            s for s in trial.run.steps if s.place in (departure.place, departure.ours.step.place)
        ]
        later = {*passes, *reach(passes, "children")}
        rivals = {rival.step.statement for rival in waiting.values() if rival.step in later}
        departure.changes = [p for p, rival in waiting.items() if rival.step.statement in rivals]
        departure.changes = departure.changes or [first]
        known = next((d for d in found if d.place == departure.place), None)
        if known:
            # The line is at fault again once its cause is undone, so that was not the cause.
            known.mistake = None
            known.changes += [piece for piece in departure.changes if piece not in known.changes]
        else:
            found.append(departure)
        if after is None or known or len(found) >= _MOST_DEPARTURES:
            differing = [piece for piece in differing if piece not in departure.changes]
        else:
            mended = waiting.keys() - _still_differing(after, differing).keys()
            departure.mends = {p for p in mended if after.matching.findings[p].status == "matches"}
            departure.changes += [piece for piece in mended if piece not in departure.changes]
        trial = after or trial
    return found


def given(matching: Matching, ours: Piece, theirs: Piece) -> Patches:
    """R's value in the place of the port's, if it can be put there."""
    step = ours.step
    if step.how != "assigned" or ours.in_fit or theirs.is_digest or step.value is None:
        return {}
    leaves = {route: leaf.array for route, leaf in step.value.leaves()}
    entries = laid_out(ours, theirs, free_signs=theirs.step in matching.r.signed)
    fits = entries.shape == ours.entries.shape
    if ours.cut_from:
        is_table = fits and entries.ndim == 2 and not ours.route and len(leaves) == entries.shape[1]
        return {step.key: dict(zip(leaves, entries.T, strict=True))} if is_table else {}
    if (own := leaves.get(ours.route)) is None or (ours.in_table and not fits):
        return {}
    return {step.key: {ours.route: entries.reshape(own.shape) if fits else entries}}


def _still_differing(trial: Trial, pieces: list[Piece]) -> dict[Piece, Piece]:
    findings = {piece: trial.matching.findings[piece] for piece in pieces}
    return {p: f.other for p, f in findings.items() if f.status == "differs" and f.other}


def _departure(
    trials: Trials, trial: Trial, rival: Piece, result: Piece
) -> tuple[Departure, Trial | None]:
    """The departure behind one result, and the port's run once it is mended."""
    matching, trail = trial.matching, Trail(trial.matching, result)
    whole = matching.findings[result].entry or result
    ours, theirs, after = _first_pair(trials, trial, trail, rival, result) or (rival, whole, None)
    nodes = instrumented(trial.document).nodes
    mistake = _usual(matching, ours, theirs, rival, whole)
    blame = Blame(trail, nodes, rival, ours, mistake)
    before = {step.statement for step in (ours.step, *reach([ours.step], "parents"))}
    if blame.likely[0].statement not in before:
        # The two values differ before the fault, so they were not meant as the same.
        ours, theirs, after = rival, whole, None
        mistake = _usual(matching, ours, theirs, rival, whole)
        blame = Blame(trail, nodes, rival, ours, mistake)
    blamed, *others = blame.likely
    doubted = tuple(dict.fromkeys(s.place for s in others if s.place != blamed.place))
    departure = Departure(ours, theirs, blamed.place, mistake, doubted)
    departure.free_signs = theirs.step in matching.r.signed
    behind = [rival.step, *reach([rival.step], "parents")[::-1]]
    editable = [*blame.suspects, ours.step, *_other_groups(matching, rival, whole)]
    for search in ((editable, ours, theirs, True), (behind, rival, whole, False)):
        if edit := _mending_edit(trials, trial, *search):
            edited = trials.run(edit.applied(trial.document), trial.patches)
            # An edit that only adds R's value somewhere, and brings no result nearer, is no mend.
            sure = partnership(matching, *search[1:3]) >= SURE
            nearer = _is_nearer(edited.matching, rival, result, sure=sure)
            if nearer and not _spoils(matching, edited.matching):
                break
    else:
        edit = None
    if edit:
        departure.place, departure.doubted = edit.place(trial.document), ()
        departure.mistake = edit.confirmed(trial.document)
        vague = edit.id in ("constant", "extra-step", "operator")
        if mistake and not edit.remark and (mistake.id == edit.id or vague):
            departure.mistake = dataclasses.replace(mistake, mend=departure.mistake.mend)
        after = edited
    elif after is None and ours is not rival:
        # No run has shown that the two are partners, and any two values may be related by chance.
        departure.mistake = None
    return departure, None if after is None or after.run.stop else after


def _other_groups(matching: Matching, rival: Piece, result: Piece) -> list[Step]:
    """Where the port draws one mark of R's in groups, any of them may be at fault."""
    panel = rival.step.panel if rival.size < result.size else None
    beside = (step for step in matching.port.run.steps if panel and step.panel == panel)
    return [step for step in beside if step.name == rival.step.name]


def _first_pair(
    trials: Trials, trial: Trial, trail: Trail, rival: Piece, result: Piece
) -> tuple[Piece, Piece, Trial | None] | None:
    """The port's first value that is not R's, R's value, and the run that went on from that."""
    for ours, theirs in trail.first_pairs(rival):
        odds = partnership(trial.matching, ours, theirs)
        patches = given(trial.matching, ours, theirs)
        # One pass of a loop cannot mend a result by itself.
        if patches and trials.has_time and not trail.is_repeated(ours.step):
            mended = trials.run(trial.document, trial.patches | patches)
            took = any(s.key in patches and HANDED in s.traits for s in mended.run.steps)
            if took and not mended.run.stop:
                matches = mended.matching.findings[result].status == "matches"
                # Any other numbers bring a result nearer half of the time.
                if matches or (
                    odds >= SURE and _is_nearer(mended.matching, rival, result, sure=True)
                ):
                    return ours, theirs, mended
                continue
            odds -= SURE
        if odds > 0 and not is_rearranged(ours, theirs):
            return ours, theirs, None
    return None


def _usual(
    matching: Matching, ours: Piece, theirs: Piece, rival: Piece, result: Piece
) -> Mistake | None:
    """The cause that two values show by themselves, on the way to `rival` and `result`."""

    def between(own: Piece, other: Piece) -> Mistake | None:
        behind = (other.step, *reach([other.step], "parents"))
        words = frozenset(word for step in behind for word in step.statement.words)
        return None if own.is_mark or other.is_mark else matching.cause(own, other, words)

    found = between(ours, theirs)
    if found and found.id in _CONVENTIONS and not (ours.is_called(theirs) or ours is rival):
        # Without a common name, the two are meant as the same only if their results differ alike.
        there = between(rival, result)
        found = found if there and there.id == found.id else None
    return found or diagnosed(ours, theirs, matching.r)


def _spoils(before: Matching, after: Matching) -> bool:
    """Whether a result that matched no longer does."""
    was = (p for p, found in before.findings.items() if found.status == "matches")
    needed = (p for p in was if before.results[p] == "needed" and not p.optional and not p.is_whole)
    return any(after.findings[piece].status != "matches" for piece in needed)


def _is_nearer(matching: Matching, rival: Piece, result: Piece, *, sure: bool) -> bool:
    """Where the two are `sure` to be partners, another mistake may still keep the result away."""
    finding = matching.findings[result]
    if finding.status == "matches" or finding.other is None:
        return finding.status == "matches"
    before, now = (distance(p.entries, laid_out(p, result)) for p in (rival, finding.other))
    if not np.isfinite(before):
        return now < _NEARLY
    return now < 0.9 * before or (sure and 1e-6 < abs(now - before) / before < 0.2)


def _mending_edit(
    trials: Trials,
    trial: Trial,
    suspects: list[Step],
    ours: Piece,
    theirs: Piece,
    generally: bool,
) -> Edit | None:
    """Without `generally`, only the table's edits are tried."""
    if not trials.has_time:
        return None
    port, matching = trial.document, trial.matching
    statements = list(dict.fromkeys(s.statement for s in suspects if not _is_canvas(s)))
    # A result that is printed in a loop is whole only at the end.
    steps = [s for s in trial.run.steps if s.statement is ours.step.statement]
    marks = [s for s in trial.run.steps if s.panel and s.panel == ours.step.panel]
    until = frozenset([(ours.step if ours.step.how == "assigned" else (marks or steps)[-1]).key])
    making = {step.statement.id for step in (ours.step, *marks)}
    sources = [theirs.step, *reach([theirs.step], "parents")]
    written = instrumented(port).nodes
    nodes = {statement: written[statement.id] for statement in statements}
    edits: list[Edit] = []
    if generally:
        probed = frozenset(statement.id for statement in statements)
        trials.python.run(port, trials.timeout, patches=trial.patches, until=until, probed=probed)
        hints = _hints(
            trials.python.choices,
            matching.r,
            sources,
            _lookalikes(matching, ours.step, sources[1:]),
        )
        edits += (edit for s, node in nodes.items() for edit in edits_of(s, node, hints))
    # Most options of a plot change only its looks, and would use up the time.
    plots = {step.statement for step in trial.run.steps if step.how == "plotted"}
    edits = [
        dataclasses.replace(e, rank=_LAST) if e.id == "option" and e.statement in plots else e
        for e in edits
    ]
    edits += _of_the_table(port, nodes, sources)
    patience = min(trials.timeout, 5 * trial.run.seconds + 1)

    def after(edit: Edit) -> tuple[bool, float]:
        run = trials.python.run(edit.applied(port), patience, patches=trial.patches, until=until)
        return outcome(trials.of(port, {}, run).matching, edit.rank)

    def outcome(edited: Matching, rank: int) -> tuple[bool, float]:
        """Whether the statement gives R's value, and how far from it it is."""
        own = [p for p in edited.port.everything if p.step.statement.id in making]
        # Another column of the same table may have held R's value all along.
        own = [piece for piece in own if ours.in_table and piece.route == ours.route] or own
        found = edited.among(theirs, own)
        # Most of a plot's points may have been right all along.
        found = None if found and theirs.is_mark and not found.whole else found
        # A few short numbers could come out by chance, but not from the edit for R's very call.
        # One count or truth value could come from any edit.
        few = theirs.size > 1 or not theirs.is_whole
        telling = found and (found.convinces or (found.whole and rank == 0 and few))
        if found and telling and _is_in_place(found.owner, ours, theirs, matching):
            return True, found.gap
        return False, min((distance(p.entries, laid_out(p, theirs)) for p in own), default=np.inf)

    # An edit can come within the tolerance by chance, so the nearest of its rank is taken.
    mending: list[tuple[float, Edit]] = []
    # Where the statement holds R's value as it is, any edit would seem to bring that about.
    already, before = outcome(matching, 1)
    for edit in sorted(() if already else edits, key=lambda edit: edit.rank):
        if not trials.has_time or any(g < _EXACT or e.rank < edit.rank for g, e in mending):
            break
        gives, gap = after(edit)
        # A solver's tolerance is wide, so a general edit must also close nearly all of the gap.
        if gives and (edit.rank <= 0 or gap <= max(TIGHT, _LEFT_OF_A_GAP * before)):
            mending.append((gap, edit))
        elif edit.tighter and gap < _NEARLY and after(edit.tighter)[0]:
            mending.append((gap, edit.tighter))
    return min(mending, key=lambda item: item[0])[1] if mending else None


def _is_canvas(step: Step) -> bool:
    """Whether it has no numbers, and is only there to be drawn on."""
    used = {child.how for child in step.children if child.value}
    return not step.value and used == {"plotted"}


def _hints(
    choices: dict[tuple[int, ...], Choices],
    r: Side,
    sources: list[Step],
    variables: dict[str, list[str]],
) -> Hints:
    numbers = frozenset(n for step in sources for n in step.statement.numbers)
    texts = frozenset(text for step in sources for text in step.statement.texts if len(text) < 30)
    words = frozenset(word for step in sources for word in step.statement.words)
    return Hints(choices, numbers, texts, words, words & r.columns, variables)


def _of_the_table(
    port: Document, nodes: dict[Statement, ast.stmt], sources: list[Step]
) -> Iterator[Edit]:
    """The edits of the rows that are about the R statements behind a value."""
    behind = list(dict.fromkeys(step.statement for step in sources))
    rows = known_for(frozenset(word for own in behind for word in own.words))
    # A later edit can undo the effect of an earlier mistake, and would then name a false cause.
    for statement, node in sorted(nodes.items(), key=lambda item: item[0].id):
        rewriter = Rewriter(_before(port, statement))
        for row in rows:
            texts = next((own.texts for own in behind if own.words & set(row.calls)), ())
            yield from known_edits(statement, node, rewriter, row, texts)


def _before(port: Document, statement: Statement) -> Iterator[ast.stmt]:
    end = statement.place.cell or 0, statement.place.line
    for chunk in port.chunks:
        nodes = (node for node in ast.walk(ast.parse(chunk.python)) if isinstance(node, ast.stmt))
        earlier = (
            node
            for node in nodes
            if (chunk.cell or 0, node.lineno) < end or isinstance(node, ast.Import | ast.ImportFrom)
        )
        yield from sorted(earlier, key=lambda node: node.lineno)


def _is_in_place(ours: Piece, before: Piece, theirs: Piece, matching: Matching) -> bool:
    """An edit must give R's very value, and not hide the gap by order, more numbers or rounding."""
    if np.max(ours.slack) > 2 * max(np.max(before.slack), np.max(theirs.slack)) > 0:
        return False
    if ours.is_mark or ours.entries.shape != theirs.entries.shape:
        return (
            ours.is_mark
            or before.cut_from is not None
            or ours.size <= max(before.size, theirs.size)
        )
    others = laid_out(ours, theirs, free_signs=theirs.step in matching.r.signed)
    return distance(ours.entries, others) < 0.01


def _lookalikes(matching: Matching, before: Step, r_sources: list[Step]) -> dict[str, list[str]]:
    """For each variable that R's value is not made from, those of its shape that it is made from.

    Any other swap that gives R's value does so by another route, and would name a false cause.
    """
    steps = (step for step in matching.port.run.steps[: before.index] if step.how == "assigned")
    latest = {s.name: matching.port.pieces[s][0] for s in steps if matching.port.pieces[s]}
    latest.pop(RETURNED, None)
    behind = Pool(piece for step in r_sources for piece in matching.r.pieces[step])
    used = [
        name
        for name, piece in latest.items()
        if behind.find(piece, window_of(piece, matching.port, WIDE), scatter=False)
    ]
    forms = {name: (piece.route, piece.entries.shape) for name, piece in latest.items()}
    return {a: [b for b in used if forms[b] == forms[a]] for a in latest if a not in used}
