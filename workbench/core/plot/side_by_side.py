"""The networks of several groups, on one layout and one scale."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.estimator import Fit, GroupedFit
from workbench.core.graph import Graph
from workbench.core.graph_fit import NetworkFit
from workbench.core.plot.canvas import new_figure, plain_legend, plain_text, wrapped
from workbench.core.plot.module_layout import MOST_WITHOUT_MODULES
from workbench.core.plot.network import edge_words, legend_keys, named_nodes, plot_network
from workbench.core.plot.network_layout import network_layout, positions
from workbench.core.plot.node_labels import Labelling, node_sizes
from workbench.core.plot.titles import network_name, title_of
from workbench.errors import InputError
from workbench.runtime.settings import require_flag

_ACROSS, _MOST_PANELS = 3, 24
_PANEL_INCHES, _MODULE_INCHES = (3.6, 10.0), 8.0


@draws(GroupedFit)
def plot_groups(fit: GroupedFit, **options: Any) -> Figure:
    first = next(iter(fit.fits.values()))
    subject = network_name(first.graph) if isinstance(first, NetworkFit) else "estimate"
    return plot_side_by_side(
        fit.fits, **{"title": title_of(fit, f"{subject}s by group"), **options}
    )


def shared_layout(graphs: list[Graph], groups: object) -> pd.DataFrame | None:
    """None if the networks are so large that each is drawn by its own modules."""
    if len(graphs[0].names) > MOST_WITHOUT_MODULES:
        return None
    return network_layout(*graphs, groups=groups)


def plot_side_by_side(
    fits: Mapping[Hashable, Fit],
    *,
    groups: object = None,
    labels: object = None,
    layout: object = None,
    minimum: float = 0.0,
    strongest: float | None = None,
    title: str = "",
    legend: bool = True,
) -> Figure:
    """The options are those of one network's plot."""
    graphs = [fit.graph for fit in fits.values() if isinstance(fit, NetworkFit)]
    if len(graphs) < len(fits) or len(fits) > _MOST_PANELS:
        raise InputError(f"plot one group at a time, such as fit[{next(iter(fits))!r}].plot()")
    strengths = np.concatenate([graph.strengths for graph in graphs])
    if strongest is None:
        strongest = float(np.abs(strengths).max(initial=0.0)) or 1.0
    layout = shared_layout(graphs, groups) if layout is None else layout
    width = height = _MODULE_INCHES
    if layout is not None:
        sizes = node_sizes(graphs[0].names, labels)
        points = positions(graphs[0], layout, groups, sizes)
        extent = np.ptp(points, axis=0) + sizes.max(axis=0) + 16
        width, height = extent / extent.max() * np.clip(extent.max() / 72, *_PANEL_INCHES)

    lines = -(-len(fits) // _ACROSS)
    across = -(-len(fits) // lines)
    inches = across * (max(width, _PANEL_INCHES[0]) + 0.2)
    # Modules differ between the groups, so each of those panels has a legend of its own.
    one_legend = require_flag("legend", legend) and layout is not None
    keys = legend_keys(graphs[0], strengths, groups) if one_legend else []
    columns = max(1, int(inches / 2.4))
    figure = new_figure(inches, lines * (height + 0.5) + 0.6 + 0.24 * -(-len(keys) // columns))
    axes = [figure.add_subplot(lines, across, place + 1) for place in range(len(fits))]
    shared: dict[str, Any] = {"groups": groups, "labels": labels, "layout": layout}
    shared["legend"] = legend and not one_legend
    for ax, (name, fit), graph in zip(axes, fits.items(), graphs, strict=True):
        plot_network(graph, minimum=minimum, strongest=strongest, ax=ax, **shared)
        facts = f"n = {fit.data.n:,}; {edge_words(graph, minimum)}"
        if layout is None:
            facts += "\nThe largest modules, with their sizes and strongest nodes"
        heading = name if isinstance(name, str) else f"Group {name}"
        ax.set_title(f"{wrapped(heading, 40)}\n{facts}", size=10, **plain_text())
    # Bent edges reach unequally far, and every panel must keep the same scale.
    limits = np.array([[ax.get_xlim(), ax.get_ylim()] for ax in axes])
    (left, bottom), (right, top) = limits.min(axis=(0, 2)), limits.max(axis=(0, 2))
    for ax in axes if layout is not None else ():
        ax.set(xlim=(left, right), ylim=(bottom, top))
    if title:
        figure.suptitle(wrapped(title, int(10 * inches)), size=11, **plain_text())
    if keys:
        names = [str(key.get_label()) for key in keys]
        plain_legend(figure, keys, names, loc="outside lower center", ncols=columns, fontsize=9)
    if one_legend:
        drawn = (graph.ends[np.abs(graph.strengths) >= minimum] for graph in graphs)
        named = np.concatenate([named_nodes(len(graphs[0].names), ends) for ends in drawn])
        Labelling.of(graphs[0].names, labels).add_key(figure, named)
    return figure
