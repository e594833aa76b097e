"""The coefficients of a discrete Weibull regression."""

import numpy as np
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import NEUTRAL, POSITIVE, panels, plain_text
from workbench.core.plot.node_labels import keyed
from workbench.core.plot.titles import title_of
from workbench.methods.counts.result import LINKS, CountRegressionFit


@draws(CountRegressionFit)
def plot_coefficients(fit: CountRegressionFit) -> Figure:
    table, places = fit.table(), np.arange(len(fit.terms))
    figure, axes = panels(2, title_of(fit, "coefficients"), height=1.6 + 0.28 * len(places))
    for index, (ax, link) in enumerate(zip(axes, LINKS, strict=True)):
        part = table.iloc[index * len(places) + places]
        ax.axvline(0, color=NEUTRAL, linewidth=0.6)
        ax.hlines(places, part["2.5%"], part["97.5%"], color=POSITIVE)
        ax.plot(part["mean"], places, "o", color=POSITIVE, markersize=4)
        ax.set_yticks(places, keyed(figure, fit.terms), **plain_text())
        ax.tick_params(labelleft=not index)
        ax.set(xlabel=f"{link}: mean and 95% interval", ylim=(len(places) - 0.5, -0.5))
    return figure
