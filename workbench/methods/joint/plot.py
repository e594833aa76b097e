"""The edges that all groups share, beside each group's others."""

import numpy as np
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.node_groups import group_of_each
from workbench.core.plot.canvas import label, new_figure, plain_text, wrapped
from workbench.core.plot.network import edge_words, plot_network
from workbench.core.plot.side_by_side import shared_layout
from workbench.core.plot.titles import title_of
from workbench.methods.joint.result import JointFit
from workbench.runtime.settings import require_number

_MOST_COLUMNS, _MOST_KEYS = 3, 24


@draws(JointFit)
def plot_shared_and_differing(
    fit: JointFit,
    *,
    groups: object = None,
    labels: object = None,
    layout: object = None,
    minimum: float = 0.0,
    title: str | None = None,
) -> Figure:
    """All panels have one layout and one scale of widths. The options are those of one network."""
    minimum = require_number("minimum", minimum, at_least=0)
    graphs = [("In every group", fit.shared)]
    graphs += [
        (f"In group {label(name)}, and clearly not in all", one)
        for name, one in fit.differing.items()
    ]
    strongest = max(np.abs(graph.strengths).max(initial=0.0) for _, graph in graphs) or 1.0
    layout = shared_layout([fit.graph], groups) if layout is None else layout
    columns = 2 if len(graphs) == 4 else _MOST_COLUMNS
    rows, side = -(-len(graphs) // columns), float(np.interp(fit.data.p, [15, 200], [4.5, 8]))
    keys = 2 + min(len(set(group_of_each(fit.names, groups)) - {None}), _MOST_KEYS)
    figure = new_figure(side * columns, (side + 0.5 + 0.24 * keys) * rows + 0.3)
    title = title_of(fit, "shared and differing edges") if title is None else title
    figure.suptitle(wrapped(title, 100), size=11, **plain_text())
    for place, (caption, graph) in enumerate(graphs, 1):
        plot_network(
            graph,
            groups=groups,
            labels=labels,
            layout=layout,
            minimum=minimum,
            strongest=strongest,
            title=f"{caption}: {edge_words(graph, minimum)}",
            ax=figure.add_subplot(rows, columns, place),
        )
    return figure
