"""Which mark of the port's is meant as a mark of R's that it does not match.

Panels are paired first, one to one. A mark of R's then differs if the port's panel has a mark of
its kind that R did not draw. If that panel has nothing of its own, the mark is only missing.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from workbench.arrays import Array
from workbench.scripts.diff.likeness import distance
from workbench.scripts.diff.lookup import Lookup, Open
from workbench.scripts.diff.marks import (
    SURFACES,
    Marks,
    is_curve,
    is_near_surface,
    is_profile,
    is_turned_surface,
)
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.pool import Match, Window
from workbench.scripts.diff.side import Need
from workbench.scripts.diff.tolerance import TIGHT
from workbench.scripts.running.run import Panel

Panels = dict[Panel | None, list[Piece]]

# The kinds of the port's marks that can stand for each kind of R's.
_STANDS_FOR = {
    "points": {"points"},
    "line": {"line", "shapes"},
    "straight": {"line"},
    "bars": {"bars"},
    "boxes": {"line", "shapes"},
    "levels": {"line", "shapes"},
    "shapes": {"line", "shapes", "points"},
    "surface": SURFACES,
}
_MOST_COMPARED = 12


class Plots:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._r = _by_panel(piece for piece in lookup.r.everything if piece.is_drawn)
        self._port = _by_panel(piece for piece in lookup.port_results if piece.is_drawn)

    def rivals(self, doubtful: Open) -> dict[Piece, Piece]:
        wanting = _by_panel(p for p in doubtful if p.step.name != "shapes" or self._is_read(p))
        found = {}
        for theirs, ours in self._paired(wanting).items():
            shared = self._shared(theirs, ours)
            for mark in wanting[theirs]:
                grouped = shared or self._has_in_groups(ours, mark)
                own = (p for p in self._own[ours] if _may_rival(p, mark, *doubtful[mark], grouped))
                place = self._r[theirs].index(mark)
                ranks = {
                    p: (
                        p in self._lookup.answering,
                        _apart(p, mark) + 1e-6 * abs(self._port[ours].index(p) - place),
                    )
                    for p in own
                }
                if ranks:
                    found[mark] = min(ranks, key=ranks.__getitem__)
        lacking = (mark for mark, (_, match) in doubtful.items() if not (match and match.whole))
        parts = ((mark, self._part_of(mark)) for mark in lacking if mark not in found)
        return found | {mark: part for mark, part in parts if part}

    def _part_of(self, mark: Piece) -> Piece | None:
        """The port's mark where one panel has most of R's points, and has lost the others."""
        lookup = self._lookup
        if not lookup.r.plots_data(mark) or (is_curve(mark) and not is_profile(mark)):
            return None
        whole, count = Marks([mark]), len(np.unique(mark.visible, axis=0))
        for panel in self._port.values():
            own = (p for p in panel if p.step.name == mark.step.name and p.size < mark.size)
            free = [p for p in own if _signature(p) not in self._r_counts][:_MOST_COMPARED]
            parts = [p for p in free if whole.find(p, lookup.port, Window(TIGHT))]
            drawn = len(np.unique(np.vstack([p.entries for p in parts]), axis=0)) if parts else 0
            if count / 2 < drawn < count:
                return max(parts, key=lambda part: part.size)
        return None

    @cached_property
    def _r_counts(self) -> Counter[tuple[int, str]]:
        return Counter(_signature(mark) for panel in self._r.values() for mark in panel)

    def has_more(self, owner: Piece) -> bool:
        """Whether these points of the port's, among which R's are, include some that R lacks."""
        return owner.is_mark and owner.step.name == "points" and not self._lookup.in_r(owner)

    def _is_read(self, shapes: Piece) -> bool:
        """Shapes are numbers only against a scale. A tree's or a pie's are a layout."""
        panel = shapes.step.panel
        return bool(panel and panel.scale) and self._lookup.results[shapes] == "needed"

    @cached_property
    def _own(self) -> Panels:
        """What the port draws and R does not, or what it draws more often than R."""
        lookup, marks = self._lookup, [p for panel in self._port.values() for p in panel]

        def drawing(mark: Piece) -> tuple[int, str]:
            """A line counts as R's own, whatever its grid."""
            found = lookup.in_r(mark) if mark.step.name == "line" else None
            return _signature(found.owner if found and found.whole else mark)

        counts = Counter(drawing(mark) for mark in marks if mark.size > 10)

        def is_own(mark: Piece) -> bool:
            if mark.is_mark and all(lookup.port.is_layout(mark, c) for c in mark.columns()):
                return False
            repeated = mark.size > 10 and counts[key := drawing(mark)] > self._r_counts[key] > 0
            return repeated or not lookup.is_drawn_in_r(mark)

        return _by_panel(filter(is_own, marks))

    def _paired(self, wanting: Panels) -> dict[Panel | None, Panel | None]:
        """Each of R's open panels with the likeliest open one of the port's."""
        if not wanting or not self._own:
            return {}
        from scipy.optimize import linear_sum_assignment

        theirs, ours = list(wanting), list(self._own)
        scores = np.array([[self._likeness(a, b, wanting[a]) for b in ours] for a in theirs])
        pairs = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
        return {theirs[i]: ours[j] for i, j in pairs if scores[i, j] >= 1}

    def _likeness(self, theirs: Panel | None, ours: Panel | None, marks: list[Piece]) -> float:
        """Marks in common, marks of one size, a like range and the same place each count 1."""
        own = self._own[ours][:_MOST_COMPARED]
        pairs = [(a, b) for a in own for b in marks[:_MOST_COMPARED] if _is_of_kind(a, b)]
        if not pairs:
            return 0.0
        alike = max(_like_in_size(a, b) + (_overlap(a, b) > 0.5) for a, b in pairs)
        alike = max(alike, any(self._has_in_groups(ours, mark) for mark in marks[:_MOST_COMPARED]))
        moved = abs(list(self._r).index(theirs) - list(self._port).index(ours))
        in_place = not moved and len(self._r) == len(self._port)
        nearness = 0.4 / (1 + min(_apart(a, b) for a, b in pairs)) + 0.1 / (1 + moved)
        return float(self._shared(theirs, ours) + alike + in_place + nearness)

    def _has_in_groups(self, panel: Panel | None, mark: Piece) -> bool:
        """Whether the panel's groups of points are together about as many as these of R's."""
        groups = [len(p.entries) for p in self._port[panel] if p.step.name == "points"]
        several = mark.step.name == "points" and len(groups) > 1 and len(mark.entries) > 4
        return several and _is_about(sum(groups), len(mark.entries))

    def _shared(self, theirs: Panel | None, ours: Panel | None) -> bool:
        """Whether one of the port's marks in this panel is in that one of R's."""
        marks, window = self._marks[theirs], Window(TIGHT, free_signs=bool(self._lookup.r.signed))
        own = [p for p in self._port[ours] if p.is_mark and len(p.entries) > 2][:_MOST_COMPARED]
        found = (marks.find(p, self._lookup.port, window) for p in own if self._lookup.in_r(p))
        return any(match and match.convinces for match in found)

    @cached_property
    def _marks(self) -> dict[Panel | None, Marks]:
        return {panel: Marks(marks) for panel, marks in self._r.items()}


def _by_panel(marks: Iterable[Piece]) -> Panels:
    found: Panels = {}
    for mark in (mark for mark in marks if mark.size):
        found.setdefault(mark.step.panel, []).append(mark)
    return found


def _is_of_kind(ours: Piece, theirs: Piece) -> bool:
    if SURFACES & {ours.step.name, theirs.step.name}:
        return {ours.step.name, theirs.step.name} <= SURFACES
    count = len(ours.entries)
    # One or two corners are the place of a label.
    is_label = ours.step.name == "shapes" and count == 1
    same_count = count == len(theirs.entries) > 2
    curves = is_curve(ours) and is_curve(theirs) and theirs.step.name in ("points", "line")
    return (
        same_count or curves or (ours.step.name in _STANDS_FOR[theirs.step.name] and not is_label)
    )


def _may_rival(ours: Piece, theirs: Piece, need: Need, match: Match | None, shared: bool) -> bool:
    """A plot of the data, or one whose numbers the port holds, needs a rival that is like it."""
    if not _is_of_kind(ours, theirs) or is_near_surface(ours, theirs):
        return False
    if (need == "needed" and not match) or is_turned_surface(ours, theirs):
        return True
    kinds = ("points", "line") if need == "needed" else ("points",)
    kind = "line" if theirs.step.name == "straight" else theirs.step.name
    in_groups = shared and ours.step.name == kind in kinds
    as_many = _has_about_as_many(ours, theirs) and theirs.step.name not in ("levels", "boxes")
    return in_groups or as_many


def _has_about_as_many(ours: Piece, theirs: Piece) -> bool:
    return _is_about(len(ours.entries), len(theirs.entries)) and ours.size > 4


def _is_about(count: int, other: int) -> bool:
    return 0.8 < count / other < 1.25


def _like_in_size(ours: Piece, theirs: Piece) -> float:
    same = len(ours.entries) == len(theirs.entries) > 4
    return 1.0 if same else 0.4 * _has_about_as_many(ours, theirs)


def _apart(ours: Piece, theirs: Piece) -> float:
    if ours.is_mark and len(ours.entries) == len(theirs.entries):
        # The same values along x speak for it more than like heights do.
        along_x = distance(*(np.sort(np.abs(mark.entries[:, 0])) for mark in (ours, theirs))) < 1e-9
        heights = distance(*(np.sort(np.abs(_heights(mark))) for mark in (ours, theirs)))
        return heights + 0.5 * (not along_x) + 0.2 * (ours.step.name != theirs.step.name)
    return 2 + (ours.step.name != theirs.step.name) - _overlap(ours, theirs)


def _overlap(ours: Piece, theirs: Piece) -> float:
    """The share of their joint range of heights that both cover."""
    lows, highs = ([end(_heights(m)) for m in (ours, theirs)] for end in (np.nanmin, np.nanmax))
    return float(max(min(highs) - max(lows), 0) / (max(highs) - min(lows) + 1e-300))


def _heights(mark: Piece) -> Array:
    return mark.entries[:, -1] if mark.is_mark else mark.entries.ravel()


def _signature(mark: Piece) -> tuple[int, str]:
    return mark.size, f"{np.nansum(_heights(mark) ** 2):.8g}"
