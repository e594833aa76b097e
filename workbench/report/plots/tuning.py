"""The path of a graph estimate, and the criterion curve of a tuning rule."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from workbench.arrays import Vector
from workbench.report.plots.canvas import (
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    label,
    new_figure,
    plain_text,
    wrapped,
)
from workbench.results.path import PenaltyPath
from workbench.results.tuning import Tuning

_MOST_TRACES = 300
_NAMED_TRACES = 8


def plot_criterion(tuning: Tuning, *, ax: Axes | None = None) -> Figure:
    ax = ax or new_figure(6.4, 4.2).subplots()
    values, chosen = tuning.values, tuning.chosen
    if tuning.rotations is None:
        across: Any = tuning.penalties
        ax.plot(across, values, ".-", color=POSITIVE, markersize=4)
        _penalty_axis(ax, across)
    else:
        across = tuning.rotations
        ax.plot(across, values, "o", color=POSITIVE, markersize=4)
        ax.set_xlabel("rows rotated")
    if (error := tuning.standard_error) is not None:
        band = values - error, values + error
        ax.fill_between(across, *band, color=POSITIVE, alpha=0.15, label="one standard error")
    if tuning.threshold is not None:
        ax.axhline(tuning.threshold, color=NEUTRAL, linestyle=":", label="threshold")
    choice = f"chosen penalty {tuning.penalty:.3g}"
    if tuning.parameters is not None:
        choice += f", {tuning.parameters[chosen]:,} selected"
    ax.plot(across[chosen], values[chosen], "o", color=NEGATIVE, markersize=8, label=choice)
    ax.set_ylabel(tuning.criterion)
    ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def plot_path(path: PenaltyPath[Any]) -> Figure:
    """Each edge's strength against the penalty, the strongest named, above the count of edges."""
    order = np.argsort(path.penalties)
    penalties = path.penalties[order]
    traces = path.strengths(_MOST_TRACES).iloc[order]
    figure = new_figure(8, 6)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    marker = "." if len(penalties) == 1 else ""
    edges: list[Any] = list(traces.columns)
    for rank, edge in enumerate(edges):
        style: dict[str, Any] = {"color": NEUTRAL, "linewidth": 0.5, "alpha": 0.35, "zorder": 1}
        named = rank < _NAMED_TRACES
        top.plot(penalties, traces[edge], marker=marker, **({} if named else style))
    if names := [f"{label(a)}, {label(b)}" for a, b in edges[:_NAMED_TRACES]]:
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        legend = top.legend(top.lines[: len(names)], names, frameon=False, fontsize=8, **place)
        for text in legend.get_texts():
            text.set(**plain_text())
    top.axhline(0, color="black", linewidth=0.6)
    top.set_ylabel(path[0].edges().columns[2].replace("_", " "))
    cut = f": the {_MOST_TRACES} strongest edges" * (traces.shape[1] == _MOST_TRACES)
    top.set_title(wrapped(path.summary().title + cut, 80), size=10, **plain_text())
    bottom.plot(penalties, path.to_frame()["edges"].to_numpy()[order], ".-", color=POSITIVE)
    bottom.set_ylabel("edges")
    bottom.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    _penalty_axis(bottom, penalties)
    return figure


def _penalty_axis(ax: Axes, penalties: Vector) -> None:
    ax.set_xlabel("penalty")
    if 0 < 5 * penalties.min() <= penalties.max():
        ax.set_xscale("log")
        few_decades = penalties.max() < 500 * penalties.min()
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if few_decades else (1,)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
