"""The weights of the rows under the t model."""

import numpy as np
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import NEGATIVE, NEUTRAL, POSITIVE, label, panels, plain_text
from workbench.core.plot.titles import title_of
from workbench.errors import InputError
from workbench.methods.graph_posterior.student import StudentFit

_MOST_NAMED = 5
# A row is named only if it counts for less than this share of a typical one.
_LIGHT = 1 / 3


@draws(StudentFit, picture="weights")
def plot_weights(fit: StudentFit) -> Figure:
    if (weights := fit.weights) is None:
        raise InputError(f"backend {fit.provenance.backend!r} gives no weights; 'native' does")
    figure, (ax,) = panels(1, title_of(fit, "weights of the rows"), width=7.5)
    places, labels = np.arange(len(weights)), fit.to_frame("weights").index
    named = np.argsort(weights)[:_MOST_NAMED]
    named = named[weights[named] < _LIGHT * np.median(weights)]
    ax.axhline(1, color=NEUTRAL, linewidth=0.6)
    ax.plot(places, weights, ".", color=POSITIVE, markersize=4)
    ax.plot(places[named], weights[named], ".", color=NEGATIVE, markersize=7)
    for turn, row in enumerate(np.sort(named)):
        left = row > 0.8 * len(weights)
        ax.annotate(
            label(labels[row]), (places[row], weights[row]), (-4 if left else 4, (-8, 3)[turn % 2]),
            textcoords="offset points", ha="right" if left else "left", size=8, **plain_text(),
        )  # fmt: skip
    ax.set(xlabel="row, in the table's order", ylabel="posterior mean weight", yscale="log")
    ax.yaxis.set_major_formatter("{x:g}")
    if weights.max() < 30 * weights.min():
        ax.set(yscale="linear", ylim=(0, None))
    return figure
