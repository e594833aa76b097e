"""Whether what one script plots is in the other's plots, however it is drawn and in any order."""

import itertools
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from workbench.arrays import Array
from workbench.scripts.diff.geometry import distances_from, is_same_curve, surface_gap
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.pool import CONVINCING, Match, Pool, Window
from workbench.scripts.diff.side import Side

# A "surface" is a matrix of heights, and "heights" are points on one, as along its contours.
SURFACES = {"surface", "heights"}

_FEW_POINTS, _CROWD, _MOST_CURVES = 5, 20, 20
# Heights that are this many times further off than R's grid explains may come from a coarser one.
_COARSER = 5
_SAME = 1e-6
_DIRECTION = np.array([1.0, 0.7548776662466927, 0.5698402909980532])


class Marks:
    """The marks of one script."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        drawn = [piece for piece in pieces if piece.is_drawn and piece.size]
        self._surfaces = [piece for piece in drawn if piece.step.name in SURFACES]
        self._straight = [piece for piece in drawn if piece.step.name == "straight"]
        self.marks = [p for p in drawn if p.step.name not in (*SURFACES, "straight")]
        self._flat = [mark for mark in self.marks if mark.entries.shape[1] == 2]
        self._coordinates = Pool(m.part(column) for m in self.marks for column in m.columns())
        self._stacked: dict[int, tuple[Array, list[Piece], Array]] = {}

    def _points(self, axes: int) -> tuple[Array, list[Piece], Array]:
        """The distinct points in so many dimensions, their marks, and the mark of each."""
        if axes not in self._stacked:
            marks = [mark for mark in self.marks if mark.entries.shape[1] == axes]
            points = np.vstack([np.empty((0, axes)), *(mark.entries for mark in marks)])
            owners = np.repeat(np.arange(len(marks)), [len(mark.entries) for mark in marks])
            points, first = np.unique(points, axis=0, return_index=True)
            self._stacked[axes] = points, marks, owners[first]
        return self._stacked[axes]

    @cached_property
    def _in_few(self) -> "Marks":
        few = [m for m in self.marks if m.step.name != "points" or len(m.entries) <= _CROWD]
        return self if len(few) == len(self.marks) else Marks([*few, *self._straight])

    @cached_property
    def _boxes(self) -> Pool:
        return Pool(p for p in self._coordinates.pieces if p.step.name == "boxes")

    @cached_property
    def _outlines(self) -> Pool:
        return Pool(p for p in self._coordinates.pieces if p.step.name != "points")

    @cached_property
    def _pieces_of_lines(self) -> tuple[Array, Array, Array]:
        """The two ends of each straight piece of each curve, and the number of its mark."""
        lines = {i: m.entries for i, m in enumerate(self._flat) if is_curve(m)}
        starts, ends = (
            np.vstack([np.empty((0, 2)), *(line[part] for line in lines.values())])
            for part in (slice(-1), slice(1, None))
        )
        return starts, ends, np.repeat(list(lines), [len(line) - 1 for line in lines.values()])

    def find(self, mark: Piece, side: Side, window: Window) -> Match | None:
        """`side` is the script that drew `mark`."""
        if mark.step.name in SURFACES:
            return _first(other for other in self._surfaces if _surface_gap(mark, other) <= 1)
        if mark.step.name == "straight":
            lines = (other for other in self._flat if other.step.name == "line")
            same = (other for other in self._straight if mark.has_numbers_of(other))
            return _first(same) or _first(b for b in lines if _lies_on(b, mark, window))
        if mark.step.name == "points" and len(mark.entries) == 1 and self._in_few is not self:
            # A point that is drawn alone is singled out, which its place in a crowd does not do.
            return self._in_few.find(mark, side, window)
        columns = mark.columns()
        layout = [side.is_layout(mark, column) for column in columns]
        if len(columns) == 3 and (found := self._joint(mark, layout, window)):
            return found
        if len(columns) == 2 and self._is_joined_otherwise(mark, window):
            return None
        if len(columns) == 2 and (
            found := self._joined_alike(mark, layout, window)
            or self._curve(mark, window)
            or _first(line for line in self._straight if _lies_on(mark, line, window))
        ):
            return found
        # Bars, boxes and a few points stand wherever each library puts them.
        few = len(mark.entries) <= _FEW_POINTS
        if few and (found := self._boxes.find(mark.part(columns[-1]), window)):
            return found
        shaped = mark.step.name in ("points", "line") and len(mark.entries) > 2
        if len(columns) == 2 and not any(layout) and (shaped or not few):
            return self._in_space(mark, window)
        placed = len(columns) == 1 or few or any(len(np.unique(c)) < len(c) for c in columns)
        placed &= not is_profile(mark)
        wanted = [c for c, laid in zip(columns, layout, strict=True) if not laid] or columns
        found_each = [self._coordinate(mark, column, window, placed) for column in wanted]
        if shaped and layout == [True, False] and self._has_other_places(mark, found_each[0]):
            return None
        if (
            few
            and any(found and found.convinces for found in found_each)
            and mark.step.name == "line"
        ):
            level = [f for f, c in zip(found_each, wanted, strict=True) if f and len(set(c)) == 1]
            return next(iter(level), None) or (found_each[0] if all(found_each) else None)
        return found_each[0] if all(found_each) else None

    def _has_other_places(self, mark: Piece, heights: Match | None) -> bool:
        """Whether the mark with these heights has them along x, or on another grid near this one.

        Places that only count the heights, or that are in other units, are the same places.
        """
        other = next((m for m in self._flat if heights and m.step is heights.owner.step), None)
        if other is None or heights is None or other.entries.shape != mark.entries.shape:
            return False
        own, others = mark.entries[:, 0], other.entries[:, 0]
        if np.array_equal(heights.owner.entries, others):
            return other.step.name == mark.step.name
        apart = np.abs(np.sort(own) - np.sort(others)).max() / np.ptp(own)
        return bool((own % 1).any() and _SAME < apart < 0.5)

    def _coordinate(self, mark: Piece, column: Array, window: Window, placed: bool) -> Match | None:
        # The end of a whisker is not the same thing as an outlier.
        pool = self._outlines if mark.step.name == "boxes" else self._coordinates
        found = pool.find(mark.part(column), window, scatter=placed)
        if found is None and mark.step.name == "bars":
            # Empty bins at the ends may be left out.
            found = (
                self._coordinates.find(mark.part(np.trim_zeros(column)), window)
                if column.any()
                else None
            )
        counted = mark.step.name == "bars" and len(column) > _FEW_POINTS
        if found and counted and found.scattered:
            return found if found.convinces and self._has_in_one_panel(column) else None
        return found

    def _has_in_one_panel(self, heights: Array) -> bool:
        """Several histograms between them have most small counts, so one must have them all."""
        wanted = Counter(heights[(heights > 0) & (heights % 1 == 0)].tolist())
        return any(wanted <= drawn for drawn in self._tallies)

    @cached_property
    def _tallies(self) -> list[Counter[float]]:
        """How often each panel has each coordinate."""
        panels: dict[object, Counter[float]] = {}
        for mark in self.marks:
            panels.setdefault(mark.step.panel, Counter()).update(mark.entries.ravel().tolist())
        return list(panels.values())

    def _joined_alike(self, mark: Piece, layout: list[bool], window: Window) -> Match | None:
        """Two profiles that exchange their ends have the same corners, but not the same middles."""
        found = self._joint(mark, layout, window)
        if found and is_profile(mark) and is_profile(found.owner):
            return self._middles._joint(_middles_of(mark), layout, window) and found
        return found

    def _is_joined_otherwise(self, mark: Piece, window: Window) -> bool:
        """Whether a segment's two ends are drawn, and lines too, but no line joins them."""
        if mark.step.name != "line" or len(mark.entries) != 2 or not np.ptp(mark.entries, 0).all():
            return False
        starts, ends, _ = self._pieces_of_lines
        if not len(starts) or not self._joint(mark, [False, False], Window(window.share)):
            return False
        scale = np.ptp(mark.entries, 0)
        gaps = distances_from(mark.entries.mean(0) / scale, starts / scale, ends / scale)
        return bool(gaps.min() > 0.01)

    @cached_property
    def _middles(self) -> "Marks":
        return Marks(_middles_of(mark) for mark in self._flat if mark.step.name == "line")

    def _joint(self, mark: Piece, layout: list[bool], window: Window) -> Match | None:
        points, marks, owners = self._points(len(layout))
        if not len(points):
            return None
        scale = np.maximum(np.abs(mark.entries).max(0), 1e-300)
        signs = [(1, -1) if window.free_signs and not laid else (1,) for laid in layout]
        shifts = [(0, -1, 1) if laid else (0,) for laid in layout]
        direction = _DIRECTION[: len(layout)]
        orders = list(itertools.permutations(range(len(layout))))
        # Bars and boxes may lie on their side, and a solid be turned, but y on x is not x on y.
        upright = len(layout) == 2 and not layout[1] and mark.step.name in ("points", "line")
        for order in orders[:1] if upright else orders:
            others = points[:, order] / scale
            rank = np.argsort(keys := others @ direction)
            for sign, shift in itertools.product(
                itertools.product(*signs), itertools.product(*shifts)
            ):
                wanted = (mark.visible * sign + shift) / scale
                near = np.searchsorted(keys[rank], wanted @ direction)[:, None] + np.arange(-4, 4)
                near = rank[np.clip(near, 0, len(rank) - 1)]
                distances = np.abs(others[near] - wanted[:, None]).max(2)
                if (gap := distances.min(1).max()) <= window.share:
                    owner = marks[owners[near[0, distances[0].argmin()]]]
                    return Match(owner, float(gap), 2 * CONVINCING, whole=True)
        return None

    def _curve(self, mark: Piece, window: Window) -> Match | None:
        """The same curve, drawn through other points."""
        starts, ends, owners = self._pieces_of_lines
        if not is_curve(mark) or not len(owners):
            return None
        spans = np.ptp(mark.visible, 0)
        scale = np.where(spans > 1e-9 * np.abs(mark.visible[0]), spans, np.abs(mark.visible[0]))
        scale = np.where(scale > 0, scale, 1.0)
        for sign in itertools.product((1, -1) if window.free_signs else (1,), repeat=2):
            wanted = mark.visible * sign / scale
            middle = wanted[len(wanted) // 2 - 1 : len(wanted) // 2 + 1].mean(0)
            gaps = distances_from(middle, starts / scale, ends / scale)
            near = np.flatnonzero(gaps < 0.02)
            for number in list(dict.fromkeys(owners[near[gaps[near].argsort()]]))[:_MOST_CURVES]:
                if is_same_curve(wanted, self._flat[number].entries / scale, window.share):
                    return _first([self._flat[number]])
        return None

    def _in_space(self, mark: Piece, window: Window) -> Match | None:
        """R projects points in three dimensions onto the page, which is linear in all three."""
        solid = [m.entries for m in self.marks if m.entries.shape[1] == 3]
        owner = next((m for m in self.marks if m.entries.shape[1] == 3), None)
        for points in [*solid, np.vstack(solid)] if solid else ():
            for order in (
                np.arange(len(points)),
                *(np.argsort(s * c, kind="stable") for c in points.T for s in (1, -1)),
            ):
                if owner and len(points) == len(mark.entries) > 2 * _FEW_POINTS:
                    design = np.column_stack([np.ones(len(points)), points[order]])
                    fitted = design @ np.linalg.lstsq(design, mark.entries)[0]
                    if np.abs(fitted - mark.entries).max() <= window.share * np.ptp(mark.entries):
                        return Match(owner, 0.0, 2 * CONVINCING, whole=True)
        return None


def is_near_surface(ours: Piece, theirs: Piece) -> bool:
    """Whether only the coarseness of the port's grid may keep two surfaces from matching."""
    return {ours.step.name, theirs.step.name} <= SURFACES and _surface_gap(ours, theirs) <= _COARSER


def is_turned_surface(ours: Piece, theirs: Piece) -> bool:
    """Whether the port's surface is R's only with x and y exchanged.

    R's heights have a row for each x, and matplotlib's have a column.
    """
    if (ours.step.name, theirs.step.name) != ("heights", "surface"):
        return False
    turned = replace(ours, entries=ours.entries[:, [1, 0, 2]])
    straight, exchanged = (
        any(is_near_surface(each, theirs) for each in (way, _stretched_over(way, theirs)))
        for way in (ours, turned)
    )
    return exchanged and not straight


def _stretched_over(heights: Piece, surface: Piece) -> Piece:
    """R draws a bare matrix on a grid of its own, whose ends say nothing."""
    parts, points = surface.step.value.parts if surface.step.value else {}, heights.entries.copy()
    for column, name in zip(points.T, "xy" if "x" in parts else "", strict=False):
        grid = parts[name].array
        column[:] = np.interp(column, (column.min(), column.max()), (grid.min(), grid.max()))
    return replace(heights, entries=points)


def _first(owners: Iterable[Piece]) -> Match | None:
    return next((Match(owner, 0.0, 2 * CONVINCING, whole=True) for owner in owners), None)


def is_curve(mark: Piece) -> bool:
    """Many points along an even grid trace a curve too."""
    if mark.step.name != "points":
        return len(mark.entries) > 1
    steps = np.diff(mark.entries[:, 0])
    even = len(steps) >= 20 and np.isclose(steps[1:], steps[:-1], 1e-6, 0).mean() > 0.9
    return bool(even and mark.entries.shape[1] == 2 and steps[0] % 1)


def is_profile(mark: Piece) -> bool:
    """Whether it joins a few heights at successive places, as in parallel coordinates."""
    short = mark.step.name == "line" and 2 < len(mark.entries) <= _CROWD
    return short and mark.entries.shape[1] == 2 and bool((np.diff(mark.entries[:, 0]) == 1).all())


def _middles_of(line: Piece) -> Piece:
    return replace(line, entries=(line.entries[1:] + line.entries[:-1]) / 2)


def _lies_on(mark: Piece, straight: Piece, window: Window) -> bool:
    (intercept, slope), (x, y) = straight.entries[0], mark.entries.T
    return bool(
        np.ptp(x) and np.abs(intercept + slope * x - y).max() <= window.share * abs(y).max()
    )


def _surface_gap(first: Piece, second: Piece) -> float:
    """As `surface_gap`, for a surface on a known grid and heights, in either order."""
    surface, heights = sorted((first, second), key=lambda piece: piece.is_mark)
    parts = surface.step.value.parts if surface.step.value else {}
    if not heights.is_mark or surface.is_mark or "x" not in parts:
        return np.inf
    x, y, points = parts["x"].array, parts["y"].array, heights.entries
    if (len(x), len(y)) != surface.entries.shape or min(surface.entries.shape) < 3:
        return np.inf
    return surface_gap(x, y, surface.entries, points)
