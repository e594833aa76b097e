"""Bootstrap intervals of the strongest edges."""

import numpy as np
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import (
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    label,
    new_figure,
    plain_text,
    wrapped,
)
from workbench.core.plot.titles import title_of
from workbench.methods.uncertainty.result import BootstrapFit
from workbench.runtime.settings import require_count


@draws(BootstrapFit, picture="intervals")
def plot_intervals(fit: BootstrapFit, most: int) -> Figure:
    every = fit.edges()
    measure = fit.graph.strength_name
    edges = every.head(require_count("most", most)).sort_values(measure)
    rows, strength = np.arange(len(edges)), edges[measure].to_numpy(float)
    colours = np.where(strength > 0, POSITIVE, NEGATIVE).tolist()

    figure = new_figure(7.5, 1.8 + 0.18 * len(edges))
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=[4, 1])
    left.axvline(0, color="black", linewidth=0.6)
    left.hlines(rows, edges["lower"], edges["upper"], colors=colours, alpha=0.6)
    left.scatter(strength, rows, c=colours, s=14, zorder=3)
    pairs = zip(edges["source"], edges["target"], strict=True)
    left.set_yticks(rows, [f"{label(a)}, {label(b)}" for a, b in pairs], size=8, **plain_text())
    left.set_ylim(-1, len(edges))
    left.set_xlabel(f"{measure.replace('_', ' ')}, with its {100 * fit.level:g}% interval")
    right.barh(rows, edges["frequency"], color=NEUTRAL, alpha=0.6)
    right.set(xlim=(0, 1), xlabel="share selected")
    title = title_of(fit, f"the strongest {len(edges)} of {len(every):,} edges")
    figure.suptitle(wrapped(title), size=10, **plain_text())
    return figure
