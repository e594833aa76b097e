"""What the nonparanormal transform did to each column."""

import numpy as np
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import POSITIVE, new_figure, plain_text, wrapped
from workbench.core.plot.node_labels import keyed
from workbench.data.observations import Observations
from workbench.methods.correlations.result import NormalScoresFit

_MOST_PANELS, _ACROSS = 12, 4


@draws(NormalScoresFit)
def plot_normal_scores(fit: NormalScoresFit) -> Figure:
    """A column that was already normal gives a straight line."""
    assert isinstance(fit.data, Observations)
    count = min(fit.data.p, _MOST_PANELS)
    across, down = min(count, _ACROSS), -(-count // _ACROSS)
    figure = new_figure(1.5 + 2.2 * across, 0.8 + 2 * down)
    names = keyed(figure, fit.names, range(count))
    for column in range(count):
        ax = figure.add_subplot(down, across, column + 1)
        order = np.argsort(fit.data.raw[:, column])
        ax.plot(fit.data.raw[order, column], fit.scores[order, column], ".-", color=POSITIVE, ms=3)
        ax.set_xlabel(names[column], **plain_text())
    figure.supylabel("normal score", size=10)
    part = f", first {count} of {fit.data.p:,} columns" if count < fit.data.p else ""
    figure.suptitle(
        wrapped(f"Normal scores against the observed values{part}"), size=10, **plain_text()
    )
    return figure
