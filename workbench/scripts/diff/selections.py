"""Which columns each table holds together.

A script's columns are all somewhere in the other's data, even where it has picked the wrong ones.
"""

import numpy as np

from workbench.arrays import Array
from workbench.scripts.diff.side import Side
from workbench.scripts.running.run import PARTIAL, Step

# Each column is known by its length and one weighted sum, which its sign does not change.
Selection = frozenset[tuple[int, str]]

_MOST_COLUMNS = 100


def selections_of(side: Side) -> dict[Step, Selection]:
    """The columns of each variable's first value at each statement."""
    found: dict[Step, Selection] = {}
    for step, pieces in side.pieces.items():
        if step.how == "assigned" and not step.turn and PARTIAL not in step.traits:
            plain = (p for p in pieces if not (p.in_fit or p.is_digest) and len(p.entries) > 3)
            columns = [column for piece in plain for column in piece.columns()]
            if 0 < len(columns) <= _MOST_COLUMNS:
                found[step] = frozenset(map(_known_by, columns))
    return found


def is_nearly(ours: Selection, theirs: Selection) -> bool:
    """Whether two selections differ, and yet share half of their columns."""
    return ours != theirs and 2 * len(ours & theirs) >= max(len(ours), len(theirs))


def _known_by(column: Array) -> tuple[int, str]:
    weights = np.linspace(1, 2, len(column))
    return len(column), f"{np.abs(np.nan_to_num(column)) @ weights:.7g}"
