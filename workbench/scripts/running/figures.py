"""The coordinates that a port draws with matplotlib, or with any library that is built on it."""

import contextlib
import io
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.tree import Key, Value
from workbench.scripts.running.run import Panel

Mark = tuple[str, Value]

_PER_CURVE = 12


class Figures:
    def __init__(self) -> None:
        self.seen: dict[Any, int] = {}  # each figure, and the last statement that drew in it
        self._counts: dict[Any, int] = {}
        self._panels: dict[Any, Panel] = {}

    def follow(self, thing: Any) -> None:
        """Watch a figure that pyplot does not know of. plotnine draws only on request."""
        library = type(thing).__module__.partition(".")[0]
        if library == "matplotlib" and type(thing).__name__ == "Figure":
            self.seen.setdefault(thing, -1)

    def draw(self, thing: Any) -> None:
        """Draw a plot that a notebook would show."""
        if type(thing).__module__.startswith("plotnine") and hasattr(thing, "draw"):
            with contextlib.suppress(Exception):
                self.follow(thing.draw())

    def new_marks(self, statement: int) -> list[tuple[str, Value, Panel]]:
        if helpers := sys.modules.get("matplotlib._pylab_helpers"):
            for manager in helpers.Gcf.get_all_fig_managers():
                self.seen.setdefault(manager.canvas.figure, -1)
        marks: list[tuple[str, Value, Panel]] = []
        for figure in list(self.seen)[-20:]:
            for axes in figure.axes:
                drawn, done = axes._children, self._counts.get(axes, 0)
                self._counts[axes] = len(drawn)
                if (fresh := drawn[done:] if done <= len(drawn) else drawn) and not hasattr(
                    axes, "_colorbar"
                ):
                    self.seen[figure] = statement
                    panel = self._panels.setdefault(axes, Panel(len(self._panels)))
                    with contextlib.suppress(Exception):
                        marks += ((*mark, panel) for mark in _marks(fresh))
        return marks

    def pictures(self, most: int) -> Iterator[tuple[int, bytes]]:
        for figure, statement in [item for item in self.seen.items() if item[1] >= 0][:most]:
            with contextlib.suppress(Exception):
                figure.savefig(file := io.BytesIO(), format="png", dpi=760 / figure.get_figwidth())
                yield statement, file.getvalue()


def _marks(artists: list[Any]) -> Iterator[Mark]:
    bars = [bar for bar in artists if hasattr(bar, "get_bbox") and hasattr(bar, "get_height")]
    if bars:
        upright = sum(bar.get_y() == 0 for bar in bars) >= sum(bar.get_x() == 0 for bar in bars)
        sizes = [bar.get_height() if upright else bar.get_width() for bar in bars]
        yield _mark("bars", np.array(sizes, float)[:, None], "y")
    labels = (artist for artist in artists if hasattr(artist, "get_fontsize"))
    texts = [getattr(label, "xy", None) or label.get_position() for label in labels]
    with contextlib.suppress(TypeError, ValueError):
        if texts:
            yield _mark("points" if len(texts) > 2 else "shapes", np.array(texts, float))
    for artist in artists:
        if hasattr(artist, "get_data_3d"):
            yield _mark("line", np.column_stack(artist.get_data_3d()))
        elif hasattr(artist, "get_xydata"):
            dots = artist.get_linestyle() == "None"
            # The path of a line that is drawn in steps has their corners too.
            drawn = artist.get_xydata() if dots else artist.get_path().vertices
            yield _mark("points" if dots else "line", drawn)
        elif hasattr(artist, "_offsets3d"):
            yield _mark("points", np.column_stack(artist._offsets3d))
        elif hasattr(artist, "levels"):
            yield _mark("heights", _on_contours(artist))
        elif hasattr(artist, "do_3d_projection"):
            yield _mark("heights", _corners_in_space(artist))
        elif hasattr(artist, "get_segments"):
            yield from _paths("line", artist.get_segments())
        elif hasattr(artist, "get_offsets") and np.any(artist.get_offsets()):
            yield _mark("points", np.ma.filled(artist.get_offsets(), np.nan))
        elif hasattr(artist, "get_extent") or hasattr(artist, "get_coordinates"):
            yield "surface", _surface(artist.get_array())
        elif hasattr(artist, "get_paths"):
            yield from _paths("shapes", [path.vertices for path in artist.get_paths()])
        elif hasattr(artist, "get_path") and artist not in bars:
            path = artist.get_patch_transform().transform_path(artist.get_path())
            yield _mark("shapes", _outline(path))


def _outline(path: Any) -> Array:
    """The corners of a polygon, or points along a curved shape such as an ellipse."""
    if path.codes is None or not np.isin(path.codes, (path.CURVE3, path.CURVE4)).any():
        return np.asarray(path.vertices)
    along = np.linspace(0, 1, _PER_CURVE + 1)[1:]
    return np.vstack([curve(along if curve.degree > 1 else [1]) for curve, _ in path.iter_bezier()])


def _on_contours(contours: Any) -> Array:
    """Points of a surface, with their heights. Filled contours keep only the areas between."""
    lines = ((z, line) for z in contours.levels for line in _lines_at(contours, z))
    return np.vstack([np.column_stack([line, np.full(len(line), z)]) for z, line in lines])


def _lines_at(contours: Any, level: float) -> list[Array]:
    return list(contours._contour_generator.lines(level)[0])


def _corners_in_space(artist: Any) -> Array:
    """Of a mesh, whose corners matplotlib keeps under one of three names."""
    if hasattr(artist, "_vec"):
        return np.asarray(artist._vec[:3].T)
    return np.vstack(list(artist._faces if hasattr(artist, "_faces") else artist._segments3d))


def _paths(kind: str, paths: list[Array]) -> Iterator[Mark]:
    paths = [path for path in paths if len(path)]
    standing = (len(np.unique(p[:, 0])) == 2 and len(p) > 3 and 0 in p[:, 1] for p in paths)
    if kind == "shapes" and len(paths) > 1 and all(standing):
        yield _mark("bars", np.array([[np.ptp(path[:, 1])] for path in paths]), "y")
    elif paths:
        long = len(paths) <= 50 and all(len(path) > 4 for path in paths)
        yield from (_mark(kind, p) for p in paths) if long else [_mark("shapes", np.vstack(paths))]


def _mark(kind: str, points: Array, axes: str = "xyz") -> Mark:
    columns = np.array(points, float).T
    parts: dict[Key, Value] = {a: Value("numbers", c) for a, c in zip(axes, columns, strict=False)}
    return kind, Value("list", parts=parts)


def _surface(heights: Any) -> Value:
    return Value("list", parts={"z": Value("numbers", np.ma.filled(heights.astype(float), np.nan))})
