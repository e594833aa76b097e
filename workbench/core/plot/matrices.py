"""Heat maps of matrices."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.estimator import Fit
from workbench.core.plot.canvas import figure_of, new_figure, plain_text, wrapped
from workbench.core.plot.node_labels import keyed
from workbench.core.plot.titles import title_of

_MOST_TICKS = 40


def plot_matrix(table: pd.DataFrame, *, title: str = "", ax: Axes | None = None) -> Figure:
    """Blue is positive, red negative, and white zero."""
    ax = ax or new_figure(6.4, 5.4).subplots()
    values = table.to_numpy(float)
    limit = np.abs(values[np.isfinite(values)]).max(initial=0.0) or 1.0
    image = ax.imshow(
        values, cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest"
    )
    ax.set_facecolor("black")
    for axis, names, turn in ((ax.xaxis, table.columns, 90), (ax.yaxis, table.index, 0)):
        ticks = range(0, len(names), -(-len(names) // _MOST_TICKS))
        size = 9 if len(ticks) <= 20 else 6.5
        texts = keyed(figure_of(ax), list(names), ticks)
        axis.set_ticks(ticks, [texts[t] for t in ticks], rotation=turn, size=size, **plain_text())
    ax.set_title(wrapped(title, 55), size=10, **plain_text())
    figure_of(ax).colorbar(image, ax=ax, shrink=0.85)
    return figure_of(ax)


@draws(Fit)
def plot_first_quantity(fit: Fit, **options: Any) -> Figure:
    title = title_of(fit, fit.quantity_names[0].replace("_", " "))
    return plot_matrix(fit.to_frame(), **{"title": title, **options})
