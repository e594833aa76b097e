"""Results that differ although the port is right.

An excuse is a value of the port's that is known to be right although it is not R's. It explains a
result only if the port, once given R's value in that place, gives R's result.
"""

from collections.abc import Callable, Iterator

from workbench.checking.causes import Cause
from workbench.scripts.diff.likeness import distance, laid_out
from workbench.scripts.diff.matching import Matching
from workbench.scripts.diff.mistakes import given
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.pool import Pool
from workbench.scripts.diff.tolerance import WIDE, window_of
from workbench.scripts.diff.trial import Trial, Trials
from workbench.scripts.running.run import SOLVED, Step, reach

# For a line of R's whose call is wrong by the referee: the cause, and the right values.
Referee = Callable[[Step], tuple[Cause, list[Piece]] | None]

_PLAINLY_APART, _MOST_STEPS = 1e-3, 200

LAST_DIGITS = Cause(
    "a solver's last digits",
    "the two solutions match within their accuracy, and from R's the port gives R's result.",
    ("solver-accuracy",),
)


def excused(
    trials: Trials, trial: Trial, differing: list[Piece], referee: Referee
) -> dict[Piece, Cause]:
    found: dict[Piece, Cause] = {}
    matching = trial.matching
    # What passes only by a solver's loose threshold is put to the referee too.
    for piece, finding in matching.findings.items():
        if finding.match and finding.match.gap > _PLAINLY_APART:
            rulings = filter(None, map(referee, [piece.step, *reach([piece.step], "parents")]))
            if ruling := next(rulings, None):
                found[piece] = ruling[0]
    for cause, pairs in (
        *_last_digits(matching, differing),
        *_faults_of_r(matching, differing, referee),
    ):
        found |= {theirs: cause for _, theirs in pairs if theirs in differing}
        patches = {key: p for pair in pairs for key, p in given(matching, *pair).items()}
        if patches and any(piece not in found for piece in differing):
            after = trials.run(trial.document, trial.patches | patches).matching.findings
            found |= {
                p: cause for p in differing if p not in found and after[p].status == "matches"
            }
    return found


def _last_digits(
    matching: Matching, differing: list[Piece]
) -> Iterator[tuple[Cause, list[tuple[Piece, Piece]]]]:
    """A count of edges, or a choice among penalties, can turn on less than a solver's accuracy."""
    rivals = [rival.step for piece in differing if (rival := matching.findings[piece].other)]
    pairs = [
        (piece, match.owner)
        for step in reach(rivals, "parents")[-_MOST_STEPS:]
        if matching.r.solved or step in matching.port.solved
        for piece in matching.port.pieces[step]
        if not piece.is_whole and (match := matching.in_r(piece)) and match.whole and match.gap
        if SOLVED in step.traits | match.owner.step.traits
        and _is_near(piece, match.owner, 10 * WIDE)
    ]
    if pairs:
        yield LAST_DIGITS, pairs


def _faults_of_r(
    matching: Matching, differing: list[Piece], referee: Referee
) -> Iterator[tuple[Cause, list[tuple[Piece, Piece]]]]:
    """The port's value is the one that the referee passes, where it fails R's."""
    own, everything = [piece.step for piece in differing], matching.port.everything
    rivals = {piece: matching.findings[piece].other for piece in differing}
    for step in dict.fromkeys([*reach(own, "parents"), *own]):
        if not (ruling := referee(step)):
            continue
        cause, right = ruling[0], Pool(ruling[1])
        later = [s for s in (step, *reach([step], "children")) if s is step or step in s.parents]
        pairs = []
        for theirs in (p for s in later for p in matching.r.pieces[s] if not matching.in_port(p)):
            for ours in (p for p in (*rivals.values(), *everything) if p and p.size == theirs.size):
                found = right.find(ours, window_of(ours, matching.port, WIDE / 30))
                if found and found.convinces and _is_near(ours, theirs, 0.5):
                    pairs.append((ours, theirs))
        yield cause, [(a, b) for a, b in pairs if b not in rivals or a.has_numbers_of(rivals[b])]


def _is_near(ours: Piece, theirs: Piece, share: float) -> bool:
    return distance(ours.entries, laid_out(ours, theirs)) < share
