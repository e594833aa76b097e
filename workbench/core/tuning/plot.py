"""The path of an estimate."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from workbench.arrays import Matrix, Vector
from workbench.core.drawing import draws
from workbench.core.graph import HasGraph
from workbench.core.plot.canvas import (
    NEUTRAL,
    POSITIVE,
    label,
    new_figure,
    panels,
    plain_legend,
    plain_text,
    wrapped,
)
from workbench.core.plot.criterion import setting_axis
from workbench.core.tuning.path import PenaltyPath

_MOST_TRACES = 300
_NAMED_TRACES = 8


@draws(PenaltyPath)
def plot_path(path: PenaltyPath[Any]) -> Figure:
    """Each edge's strength against the penalty, the strongest named, above the count of edges."""
    order = np.argsort(path.penalties)
    penalties = path.penalties[order]
    if not isinstance(first := path[0], HasGraph):
        figure, (ax,) = panels(1, path.summary().title, width=6.4)
        sizes = path.to_frame().iloc[order, -1]
        ax.plot(penalties, sizes, ".-", color=POSITIVE)
        ax.set_ylabel(str(sizes.name))
        setting_axis(ax, path.setting, penalties)
        return figure
    traces = path.strengths(_MOST_TRACES).iloc[order]
    figure = new_figure(8, 6)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    edges: list[Any] = list(traces.columns)
    draw_traces(top, penalties, traces.to_numpy(), [f"{label(a)}, {label(b)}" for a, b in edges])
    top.set_ylabel(first.graph.strength_name.replace("_", " "))
    cut = f": the {_MOST_TRACES} strongest edges" * (traces.shape[1] == _MOST_TRACES)
    top.set_title(wrapped(path.summary().title + cut, 80), size=10, **plain_text())
    bottom.plot(penalties, path.to_frame()["edges"].to_numpy()[order], ".-", color=POSITIVE)
    bottom.set_ylabel("edges")
    bottom.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    setting_axis(bottom, path.setting, penalties)
    return figure


def draw_traces(ax: Axes, penalties: Vector, traces: Matrix, names: list[str]) -> None:
    """A line for each column of `traces`. The first few are coloured and named."""
    marker = "." if len(penalties) == 1 else ""
    if lines := ax.plot(penalties, traces[:, :_NAMED_TRACES], marker=marker):
        named = names[: len(lines)]
        plain_legend(ax, lines, named, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    faint = traces[:, _NAMED_TRACES:]
    ax.plot(penalties, faint, marker=marker, color=NEUTRAL, linewidth=0.5, alpha=0.35, zorder=1)
    ax.axhline(0, color="black", linewidth=0.6)
