"""Heat maps of matrices, and of the difference between two answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.checking.comparison import Comparison
from workbench.errors import InputError
from workbench.report.plots.canvas import label, new_figure, plain_text, wrapped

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
        axis.set_ticks(
            ticks, [label(names[t]) for t in ticks], rotation=turn, size=size, **plain_text()
        )
    ax.set_title(wrapped(title, 55), size=10, **plain_text())
    figure = ax.get_figure(root=True)
    assert figure is not None
    figure.colorbar(image, ax=ax, shrink=0.85)
    return figure


def plot_differences(comparisons: Sequence[Comparison], quantity: str | None = None) -> Figure:
    pairs = [(c, c.ours.fit, c.theirs.fit) for c in comparisons if c.ours.fit and c.theirs.fit]
    if not pairs:
        raise InputError("there is no difference to plot: the report holds no pair of fits")
    figure = new_figure(6.2 * len(pairs), 5.4)
    axes = figure.subplots(1, len(pairs), squeeze=False)[0]
    for ax, (comparison, ours, theirs) in zip(axes, pairs, strict=True):
        name = quantity or ours.quantity_names[0]
        gap = ours.to_frame(name).astype(float) - theirs.to_frame(name).to_numpy(float)
        sides = f"{ours.provenance.backend} minus {theirs.provenance.backend}"
        plot_matrix(gap, title=f"{name.replace('_', ' ')}, {sides}: {comparison.verdict}", ax=ax)
    return figure
