"""The signed network of a graph estimate."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import to_hex, to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyBboxPatch, Patch
from matplotlib.text import Text

from workbench.arrays import Indices, Matrix, Vector
from workbench.core.drawing import draws
from workbench.core.estimator import Fit
from workbench.core.graph import Graph, HasGraph, graph_of
from workbench.core.graph_fit import GraphFit
from workbench.core.node_groups import group_of_each
from workbench.core.plot.canvas import (
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    figure_of,
    new_figure,
    plain_legend,
    plain_text,
    wrapped,
)
from workbench.core.plot.module_layout import CAPTION, MOST_WITHOUT_MODULES, module_layout
from workbench.core.plot.network_layout import edge_paths, positions, separated
from workbench.core.plot.node_labels import (
    LINE_SPACING,
    MOST_LABELLED,
    Labelling,
    font_size,
    node_sizes,
    node_texts,
    text_boxes,
)
from workbench.core.plot.titles import capitalized, in_words, network_name, title_of
from workbench.runtime.settings import require_flag, require_number

# Light enough to carry black text.
_FILLS = (
    "#f6c26b", "#9fd0f0", "#8fd6b4", "#f3ec82", "#e7a9cf", "#f29a7e",
    "#b9abe6", "#c3df7e", "#cdb394", "#6fc7cc", "#c9c9c9", "#ffdcd2",
)  # fmt: skip
_MOST_KEYS = 24
_NAMED_HUBS, _MOST_HUBS = 20, 40
_LARGEST_INCHES = 20
_MODULE_TYPE = 10


@draws(Graph, GraphFit)
def plot_network(
    source: Graph | HasGraph,
    *,
    groups: object = None,
    labels: object = None,
    layout: object = None,
    minimum: float = 0.0,
    modules: bool | None = None,
    strongest: float | None = None,
    title: str | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """Edges are blue where positive and red where negative, and wider where stronger.

    `groups` colours the nodes: a mapping, a Series, or one label for each variable. `layout` is
    from `wb.network_layout`, a mapping from names to (x, y), or "circle". `strongest` is the
    strength that gets the widest line. With the same `layout` and `strongest`, two fits can be
    compared by eye. `labels` replace the names, and take the forms of `groups`; long ones go into a
    key, for which the figure is widened. Edges weaker than `minimum` are hidden, but still place
    the nodes. Above 600 nodes, only the best connected are named. Above 1,000, or if `modules` is
    set, the network is drawn by its modules.
    """
    require_flag("legend", legend)
    names = (network := graph_of(source)).names
    membership, words = group_of_each(names, groups), Labelling.of(names, labels)
    shown = np.abs(network.strengths) >= require_number("minimum", minimum, at_least=0)
    ends, strength = network.ends[shown], network.strengths[shown]
    if modules is None:
        modules = layout is None and len(names) > MOST_WITHOUT_MODULES
    if require_flag("modules", modules) and network.edge_count:
        return _plot_modules(source, words, membership, title, legend, ax)
    sizes = node_sizes(names, labels)
    if strongest is None:
        strongest = float(np.abs(strength).max(initial=0.0)) or 1.0
    strongest = require_number("strongest", strongest, above=0)
    points = positions(network, layout, groups, sizes).copy()
    named, size = named_nodes(len(names), ends), font_size(len(names))
    texts = node_texts(words.texts)
    if len(names) > MOST_LABELLED:
        size = float(np.ptp(points, axis=0).max()) / 110
        sizes[named] = text_boxes([texts[node] for node in named], size)
        if len(named):
            points[named] = separated(points[named], sizes[named])

    paths = edge_paths(points, sizes, ends)
    drawn = np.concatenate([points - sizes / 2, points + sizes / 2, paths.reshape(-1, 2)])
    low, high = drawn.min(axis=0) - 8, drawn.max(axis=0) + 8
    fills = _fills(membership)
    keys = legend_keys(network, strength, groups) if legend else []
    ax = ax or _new_axes(high - low, len(keys), crowded=len(names) > MOST_LABELLED)
    lines = _draw_edges(ax, paths, strength / strongest, len(names))
    _draw_nodes(ax, points, sizes, [fills.get(group, "white") for group in membership], named)
    style = {"ha": "center", "va": "center", "linespacing": LINE_SPACING, **plain_text()}
    written = [
        ax.text(x, y, texts[node], size=size, in_layout=False, clip_on=True, **style)
        for node, (x, y) in zip(named, points[named], strict=True)
    ]
    ax.add_artist(_Zoom(written, size, lines))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_axis_off()
    hubs = "; the best connected are named" * (len(names) > MOST_LABELLED and len(ends) > 0)
    _caption(ax, _title(source, minimum) + hubs if title is None else wrapped(title), keys)
    if legend:
        words.add_key(figure_of(ax), named)
    return figure_of(ax)


def plot_hubs(source: Graph | HasGraph, *, groups: object = None, labels: object = None) -> Figure:
    """The strongest nodes and the edges among them. Without `groups`, colours are modules."""
    network = graph_of(source)
    names, ends = network.names, network.ends
    strength = np.bincount(ends.ravel(), np.repeat(np.abs(network.strengths), 2), len(names))
    hubs = np.sort(np.argsort(-strength, kind="stable")[: min(_MOST_HUBS, (strength > 0).sum())])
    among, quantity = np.isin(ends, hubs).all(axis=1), network.strength_name
    part = Graph.of_edges(
        tuple(names[at] for at in hubs),
        network.kind,
        np.searchsorted(hubs, ends[among]),
        quantity,
        **{quantity: network.strengths[among]},
    )
    if groups is None:
        groups = [f"Module {number}" for number in module_layout(network).numbers]
    colours, words = (np.array(group_of_each(names, each), object) for each in (groups, labels))
    title = f"The {len(hubs)} strongest of {len(names):,} nodes, with the {edge_words(part, 0)}"
    return plot_network(part, groups=colours[hubs], labels=words[hubs], title=f"{title} among them")


def _plot_modules(
    source: Graph | HasGraph,
    words: Labelling,
    membership: list[str | None],
    title: str | None,
    legend: bool,
    ax: Axes | None,
) -> Figure:
    """A disc of dots for each large module, and one grey band for all the edges between two."""
    found, fills = module_layout(graph_of(source)), _fills(membership)
    centres, radii, between = found.centres, found.radii, found.between
    reach = np.column_stack([np.maximum(radii, CAPTION[0] / 2), radii])
    low = (centres - reach).min(axis=0) - (8, CAPTION[1])
    high = (centres + reach).max(axis=0) + 8
    widest = between.strengths.max(initial=0.0)
    band = f"edges between modules,\nsummed up to {widest:.3g}"
    keys = [Line2D([], [], color=NEUTRAL, alpha=0.5, lw=4, label=band)] * bool(widest)
    keys = keys + _group_keys(fills) if legend else []
    ax = ax or _new_axes(high - low + (0, 90), len(keys), crowded=True)
    share = between.strengths / (widest or 1)
    lines = LineCollection(list(centres[between.ends]), linewidths=0.5 + 9 * share, zorder=1)
    lines.set_color([to_rgba(NEUTRAL, 0.2 + 0.4 * each) for each in share])
    ax.add_collection(lines, autolim=False)
    shapes, colours, written, named = [], [], [], []
    style = {"ha": "center", "va": "top", "in_layout": False, "zorder": 4, **plain_text()}
    style["bbox"] = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
    for at, (nodes, (x, y), radius) in enumerate(zip(found.members, centres, radii, strict=True)):
        dot = min(0.72 * radius / len(nodes) ** 0.5, 4)
        ax.add_patch(Circle((x, y), radius + dot, fc="white", ec=NEUTRAL, lw=0.7, zorder=2))
        shapes += [Circle(found.points[node], dot) for node in nodes]
        plain = "#dddddd" if fills else "#6fa3d2"
        colours += [fills.get(membership[node], plain) for node in nodes]
        named += (hubs := _fitting_hubs(nodes, words.texts))
        names = textwrap.fill(
            ", ".join(words.texts[hub] for hub in hubs), 20, break_long_words=False
        )
        text = f"Module {at + 1} ({len(nodes):,})\n{names}"
        written.append(ax.text(x, y - radius - dot - 2, text, size=_MODULE_TYPE, **style))
    ax.add_collection(PatchCollection(shapes, facecolors=colours, zorder=3), autolim=False)
    ax.add_artist(_Zoom(written, _MODULE_TYPE, lines))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_axis_off()
    total, left = found.numbers.max(), len(words.texts) - sum(map(len, found.members))
    which = f"The {len(radii)} largest of {total:,}" if total > len(radii) else f"All {total}"
    about = f"{which} modules, with their sizes and strongest nodes"
    if left:
        about += f"; {left:,} other {'node is' if left == 1 else 'nodes are'} hidden"
    _caption(
        ax, f"{_title(source, 0)}\n{wrapped(about)}" if title is None else wrapped(title), keys
    )
    if legend:
        words.add_key(figure_of(ax), named)
    return figure_of(ax)


def _fitting_hubs(nodes: Indices, texts: list[str]) -> list[int]:
    """Up to three of a module's strongest nodes: as many as two short lines hold."""
    lengths = np.cumsum([len(texts[node]) + 2 for node in nodes[:3]])
    return [int(node) for node in nodes[: max(1, (lengths <= 32).sum())]]


def named_nodes(count: int, ends: Indices) -> Indices:
    """All the nodes, or in a large network the best connected."""
    if count <= MOST_LABELLED:
        return np.arange(count)
    degree = np.bincount(ends.ravel(), minlength=count)
    return np.argsort(-degree, kind="stable")[: min(_NAMED_HUBS, np.count_nonzero(degree))]


def legend_keys(network: Graph, strengths: Vector, groups: object) -> list[Line2D]:
    fills = _fills(group_of_each(network.names, groups))
    return _edge_keys(network, strengths) + _group_keys(fills)


def edge_words(network: Graph, minimum: float) -> str:
    count, hidden = network.edge_count, int((np.abs(network.strengths) < minimum).sum())
    return f"{count:,} edge{'s' * (count != 1)}" + f" ({hidden:,} under {minimum:g} hidden)" * bool(
        hidden
    )


class _Zoom(Artist):
    """Scales type and lines with the axes, so that labels fit their nodes at any size."""

    zorder = -1

    def __init__(self, labels: list[Text], size: float, lines: LineCollection) -> None:
        super().__init__()
        self._labels, self._size, self._lines = labels, size, lines
        self._widths = np.array(lines.get_linewidth())
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        assert self.axes is not None
        origin, unit = self.axes.transData.transform([(0, 0), (1, 0)])
        zoom = (unit[0] - origin[0]) / renderer.points_to_pixels(1.0)
        for text in self._labels:
            text.set_fontsize(max(1.0, self._size * zoom))
        self._lines.set_linewidth((self._widths * zoom).tolist())


def _new_axes(extent: Vector, keys: int, *, crowded: bool) -> Axes:
    width, height = extent / 72 * min(1.0, 72 * (12 if crowded else _LARGEST_INCHES) / extent.max())
    width = max(width + 0.2, 6.0)
    return new_figure(width, height + 0.9 + 0.24 * -(-keys // _key_columns(width))).subplots()


def _key_columns(inches: float) -> int:
    return max(1, int(inches / 2.4))


def _draw_edges(ax: Axes, segments: Matrix, strength: Vector, nodes: int) -> LineCollection:
    share = np.minimum(np.abs(strength), 1.0)
    order = np.argsort(share, kind="stable")
    colours = to_rgba_array([NEGATIVE, POSITIVE])[(strength >= 0).astype(int)]
    faintest = np.interp(len(share), [30, 300, 5_000, 50_000], [0.45, 0.22, 0.12, 0.03])
    colours[:, 3] = faintest + (0.95 - faintest) * share
    # Many equally strong edges would blot each other out.
    crowding = max(1.0, 2 * share.sum() / nodes) ** 0.5
    widths = 0.35 + np.interp(nodes, [10, 100, 450], [6.5, 4.5, 3.2]) / crowding * share
    lines = LineCollection(
        list(segments[order]), linewidths=widths[order], colors=colours[order], zorder=1
    )
    ax.add_collection(lines, autolim=False)
    return lines


def _draw_nodes(ax: Axes, points: Matrix, sizes: Matrix, fills: list[str], named: Indices) -> None:
    order = np.argsort(np.isin(np.arange(len(points)), named), kind="stable")
    line = sizes[:, 1].min() if len(named) == len(points) else sizes[order[-1], 1]
    shapes = [_shape(points[node], sizes[node], line) for node in order]
    outline = float(np.interp(len(points), [30, 450, 3000], [0.9, 0.4, 0.2]))
    colours = [fills[node] for node in order]
    nodes = PatchCollection(shapes, facecolors=colours, edgecolors=NEUTRAL, linewidths=outline)
    nodes.set_zorder(2)
    ax.add_collection(nodes, autolim=False)


def _shape(centre: Vector, size: Vector, line: float) -> Patch:
    (x, y), (width, height) = centre, size
    if width == height:
        return Circle((x, y), width / 2)
    style = f"round,pad=0,rounding_size={0.4 * min(height, line)}"
    return FancyBboxPatch((x - width / 2, y - height / 2), width, height, style)


def _fills(membership: Iterable[str | None]) -> dict[str | None, str]:
    """Sorted, so that a group keeps its colour whatever the order of the variables."""
    groups = sorted({g for g in membership if g is not None}, key=_natural)
    if len(groups) <= len(_FILLS):
        return dict(zip(groups, _FILLS, strict=False))
    hues = colormaps["hsv"](np.arange(len(groups)) * 0.381966 % 1)
    return {group: to_hex(0.55 + 0.45 * hue) for group, hue in zip(groups, hues, strict=True)}


def _natural(text: str) -> tuple[str, int, str]:
    return text.rstrip("0123456789"), len(text), text


def _edge_keys(network: Graph, strength: Vector) -> list[Line2D]:
    quantity = network.strength_name.replace("_", " ")
    sides = ((POSITIVE, "up", strength[strength >= 0]), (NEGATIVE, "down", strength[strength < 0]))
    return [
        Line2D([], [], color=colour, lw=3, label=f"{quantity} {way} to {max(values, key=abs):+.2g}")
        for colour, way, values in sides
        if len(values)
    ]


def _group_keys(fills: dict[str | None, str]) -> list[Line2D]:
    style: dict[str, Any] = {"ls": "", "marker": "o", "ms": 10, "mec": NEUTRAL, "mew": 0.5}
    if len(fills) > _MOST_KEYS:
        return [Line2D([], [], mfc=_FILLS[0], label=f"colours: {len(fills)} groups", **style)]
    return [
        Line2D([], [], mfc=fill, label=wrapped(str(group), 28), **style)
        for group, fill in fills.items()
    ]


def _title(owner: Graph | HasGraph, minimum: float) -> str:
    count, subject = len((network := graph_of(owner)).names), network_name(network)
    size = f"{count:,} variable{'s' * (count != 1)}, {edge_words(network, minimum)}"
    if isinstance(owner, Fit):
        rows = f"n = {owner.data.n:,}; " if owner.data.n else ""
        return f"{wrapped(title_of(owner, subject))}\n{rows}{size}"
    if design := vars(owner).get("design"):
        subject = f"true {subject} ({in_words(design)})"
    return f"{wrapped(capitalized(subject))}\n{size}"


def _caption(ax: Axes, title: str, keys: list[Line2D]) -> None:
    inches = ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi
    ax.set_title(title, size=float(np.interp(inches, [5, 12], [10, 14])), **plain_text())
    if keys:
        plain_legend(
            ax,
            keys,
            [str(key.get_label()) for key in keys],
            loc="upper center",
            bbox_to_anchor=(0.5, 0.0),
            ncols=_key_columns(inches / 0.775),
            fontsize=float(np.interp(inches, [5, 12], [8.5, 11])),
            columnspacing=1.2,
        )
