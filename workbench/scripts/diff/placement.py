"""The right numbers under the wrong labels, or in an order that matters."""

from dataclasses import replace

import numpy as np

from workbench.checking.values.labels import plain
from workbench.scripts.diff.likeness import is_rearranged, laid_out
from workbench.scripts.diff.lookup import Lookup
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.side import is_sorted
from workbench.scripts.diff.tolerance import WIDE, window_of


def is_misplaced(ours: Piece, theirs: Piece, lookup: Lookup) -> bool:
    r, step = lookup.r, theirs.step
    if ours.entries.shape != theirs.entries.shape:
        return False
    if step in r.signed:
        ours, theirs = (replace(piece, entries=np.abs(piece.entries)) for piece in (ours, theirs))
    if not is_rearranged(ours, theirs):
        return False
    if step in r.sampled:
        # A search from random starts numbers its groups as it comes upon them.
        return False
    if ours.in_table and theirs.in_table and ours.role and theirs.role not in ("", ours.role):
        twins = [piece for piece in lookup.port.pieces[ours.step] if piece.role == theirs.role]
        if twins and any(piece.role == ours.role for piece in r.pieces[step]):
            return not is_rearranged(twins[0], theirs)
    aligned = laid_out(ours, theirs)
    slack = np.max(ours.slack) + np.max(theirs.slack)
    allowed = WIDE * window_of(theirs, r, WIDE).sizes(aligned) + slack
    if not (np.abs(ours.entries - aligned) > allowed).any():
        return False
    own, others = ({plain(x) for axis in p.labels if axis for x in axis} for p in (ours, theirs))
    if own and own == others:
        return True
    entries = theirs.entries
    # The order of eigenvalues, or of what R only sorts to show it, says nothing.
    sorts = step in r.decomposed or (step.is_shown and "sort" in step.statement.words)
    by_size = sorts and entries.ndim == 1 and is_sorted(entries)
    # R's labels cannot say which way round a square matrix stands.
    square = entries.ndim == 2 and len(set(theirs.labels)) == 1 and len(set(entries.shape)) == 1
    labelled = own or (others and not square)
    return not (labelled or theirs.in_table or by_size or step in r.signed)
