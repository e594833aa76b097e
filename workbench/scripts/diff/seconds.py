"""What a port prints that may be a second, wrong version of a result that it has."""

from collections.abc import Collection, Mapping

from workbench.scripts.diff.lookup import Lookup
from workbench.scripts.diff.pieces import ERRORS, Piece
from workbench.scripts.diff.pool import Match

_MOST_COMPARED = 60
# A number is not shown by itself if more than so many others stand around it.
_FEW_OTHERS = 12
# The grade of nearness for values that are within a tenth of each other.
_NEAR = 2


def second_versions(
    lookup: Lookup, matches: Mapping[Piece, Match], answers: Collection[Piece | None]
) -> dict[Piece, Piece]:
    """For results that R prints and the port has, any printed value that stands in their way.

    `answers` are the port's pieces that already answer to a result.
    """
    wanted, printed = (
        [piece for piece, need in results.items() if need == "needed" and _is_printed(piece)]
        for results in (lookup.results, lookup.port_results)
    )
    free = [p for p in printed if p not in answers and not (p.in_table and p.size > 1)]
    return {
        theirs: ours
        for theirs in wanted
        for ours in free[:_MOST_COMPARED]
        if theirs in matches and not theirs.is_whole
        if _may_stand_for(ours, theirs, matches[theirs].owner, lookup)
    }


def _may_stand_for(ours: Piece, theirs: Piece, holder: Piece, lookup: Lookup) -> bool:
    """Where R's numbers are only held, any spare value of their size may. Else it must be near."""
    if ours.size != theirs.size or lookup.among(theirs, [ours]):
        return False
    if (signs := lookup.likeness(ours, theirs)) is None:
        return False
    known = lookup.in_r(ours, shown=True)
    if holder.step.is_shown and not holder.optional and holder.size <= theirs.size + _FEW_OTHERS:
        return not known and (signs.get("near", 0) >= _NEAR or bool(signs.get("a usual mistake")))
    if known and known.owner.optional:
        # R may have printed any optional part of a fit but these, which would then be needed.
        return known.owner.role in ERRORS
    return not ours.is_whole and (not known or known.whole)


def _is_printed(piece: Piece) -> bool:
    return piece.step.how == "printed" and not (piece.optional or piece.spelt)
