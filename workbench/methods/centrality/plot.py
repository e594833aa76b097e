"""Centralities with their intervals, and the difference tests."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from workbench.arrays import Array, Indices
from workbench.core.drawing import draws
from workbench.core.plot.canvas import POSITIVE, new_figure, plain_legend, plain_text
from workbench.core.plot.node_labels import WHOLE_LINE, Labelling, text_boxes
from workbench.core.sampling.sampler import PosteriorFit
from workbench.methods.centrality.measures import as_measures
from workbench.methods.centrality.result import CentralityFit
from workbench.runtime.settings import require_choice, require_count

_SAME, _DIFFERENT = "#dddddd", "#222222"
_ACROSS = 5


@draws(CentralityFit)
def plot_centrality(
    fit: CentralityFit, measures: object = None, *, most: int = 40, labels: object = None
) -> Figure:
    """The `most` central nodes, in the order of the first panel. Values are raw, not z-scores."""
    usual = [name for name in fit.measures if name != "degree"] or [*fit.measures]
    usual = sorted(usual, key=lambda name: name.startswith("bridge"))
    shown = usual if measures is None else as_measures("measures", measures)
    for name in shown:
        require_choice("measures", name, fit.measures)
    table = fit.hubs(require_count("most", most), shown[0])
    words = Labelling.of(fit.names, labels, WHOLE_LINE)
    drawn = [fit.names.index(name) for name in table.index]
    texts = [words.texts[at] for at in drawn]
    lines = -(-len(shown) // _ACROSS)
    across, rows = -(-len(shown) // lines), np.arange(len(table))
    figure = new_figure(
        0.9 + _inches(texts, 8) + 1.9 * across, 0.4 + lines * (0.9 + 0.16 * len(table))
    )
    axes = figure.subplots(lines, across, sharey=True, squeeze=False).ravel()
    for ax, name in zip(axes, shown, strict=False):
        if fit.lower is not None:
            ends = table[f"{name}_lower"], table[f"{name}_upper"]
            ax.hlines(rows, *ends, color=POSITIVE, alpha=0.4, linewidth=2.5)
        ax.scatter(table[name], rows, s=15, color=POSITIVE, zorder=3)
        ax.axvline(0, color="black", linewidth=0.6)
        ax.set_xlabel(name.replace("_", " ").capitalize(), size=9)
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5]))
        ax.tick_params(labelsize=8, left=False)
        ax.grid(axis="y", color="#eeeeee")
        ax.set_axisbelow(True)
    for ax in axes[len(shown) :]:
        ax.remove()
    for ax in axes[::across]:
        ax.set_yticks(rows, texts, **plain_text())
    axes[0].set_ylim(len(table) - 0.4, -0.6)
    which = f"{len(table)} most central of {fit.data.p:,} " if len(table) < fit.data.p else ""
    intervals = f", with {_interval(fit)}s" * (fit.lower is not None)
    figure.suptitle(f"Centrality of the {which}nodes{intervals}", size=10, wrap=True)
    words.add_key(figure, drawn)
    return figure


@draws(CentralityFit, picture="differences")
def plot_differences(
    fit: CentralityFit, measure: str, nodes: Indices, values: Array, labels: object
) -> Figure:
    words, count = Labelling.of(fit.names, labels), len(nodes)
    texts = [" – ".join(words.texts[at] for at in each) for each in nodes]
    figure = new_figure(side := 3.2 + _inches(texts, 7) + 0.13 * count, side)
    ax = figure.subplots()
    what = "edges" if measure == "edge" else measure.replace("_", " ")
    total = fit.estimate.edge_count if measure == "edge" else fit.data.p
    what += f" ({count} of {total:,})" * (count < total)
    ax.set_title(f"Differences in {what}" if count else "There is nothing to compare", size=10)
    if not count:
        ax.set_axis_off()
        return figure
    squares, pairs = np.full((count, count), np.nan), np.triu_indices(count, 1)
    squares[pairs] = squares[pairs[::-1]] = fit.differences(measure, most=count)["differs"]
    colours = ListedColormap([_SAME, _DIFFERENT])
    ax.pcolormesh(squares, cmap=colours, vmin=0, vmax=1, edgecolors="white", linewidth=0.4)
    at, style = np.arange(count) + 0.5, {"size": 7, **plain_text()}
    ax.set_xticks(at, texts, rotation=90, **style)
    ax.set_yticks(at, [f"{t} ({v:.3g})" for t, v in zip(texts, values, strict=True)], **style)
    ax.set(ylim=(count, 0), frame_on=False)
    ax.tick_params(length=0)
    keys = [Patch(color=_DIFFERENT), Patch(color=_SAME)]
    names = [f"the {_interval(fit)} leaves out zero (unadjusted)", "it includes zero"]
    plain_legend(figure, keys, names, loc="outside lower center", fontsize=8)
    words.add_key(figure, nodes.ravel())
    return figure


def _inches(texts: list[str], size: float) -> float:
    return float(text_boxes(texts, size)[:, 0].max(initial=0)) / 72


def _interval(fit: CentralityFit) -> str:
    kind = "credible" if isinstance(fit.estimate, PosteriorFit) else "bootstrap"
    return f"{100 * fit.level:g}% {kind} interval"
