"""The credible intervals of a conjugate posterior."""

import numpy as np
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import (
    NEUTRAL,
    POSITIVE,
    panels,
    plain_text,
)
from workbench.core.plot.node_labels import keyed
from workbench.core.plot.titles import title_of
from workbench.methods.wishart.result import ConjugateFit

_MOST_ENTRIES = 30


@draws(ConjugateFit)
def plot_bounds(fit: ConjugateFit, level: float = 0.95) -> Figure:
    """The largest entries with their intervals, in units of the standard deviations."""
    (lower, upper), centre = fit.interval(level=level), fit.covariance
    first, second = np.triu_indices(len(centre), int(len(centre) > 1))
    units = np.sqrt(np.diag(centre)[first] * np.diag(centre)[second])
    low, mean, high = (table[first, second] / units for table in (lower, centre, upper))
    shown = np.argsort(-np.abs(mean))[:_MOST_ENTRIES]
    title = title_of(fit, "largest covariances")
    figure, (ax,) = panels(1, title, width=6.4, height=1.8 + 0.2 * len(shown))
    rows = -np.arange(len(shown))
    ax.hlines(rows, low[shown], high[shown], color=POSITIVE)
    ax.plot(mean[shown], rows, "o", color=POSITIVE, markersize=4)
    ax.axvline(0, color=NEUTRAL, linewidth=0.8)
    texts = keyed(figure, fit.names, [*first[shown], *second[shown]])
    names = [f"{texts[first[at]]}, {texts[second[at]]}" for at in shown]
    ax.set_yticks(rows, names, size=8, **plain_text())
    ax.set_xlabel(f"largest covariances in standard units, with {100 * level:g}% intervals")
    return figure
