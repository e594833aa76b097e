"""Eigenvalues of covariance estimates, side by side."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from workbench.report.plots.canvas import new_figure, plain_text, wrapped

_ROUNDING = 1e-14
_MOST_MARKED = 30
_COLOURS, _DASHES = 10, ("-", "--", ":")


def plot_spectra(spectra: pd.DataFrame, *, title: str = "", ax: Axes | None = None) -> Figure:
    """One line for each column, on a logarithmic scale, which has no place for null eigenvalues."""
    ax = ax or new_figure(7.6, 4.6).subplots()
    marker = "o" if len(spectra) <= _MOST_MARKED else ""
    lines = [
        ax.plot(
            values.where(values > _ROUNDING * values.max()),
            color=f"C{index % _COLOURS}",
            linestyle=_DASHES[index // _COLOURS % len(_DASHES)],
            marker=marker,
            markersize=3,
        )[0]
        for index, (_, values) in enumerate(spectra.items())
    ]
    ax.set(yscale="log", xlabel="rank", ylabel="eigenvalue")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    names = [wrapped(name, 55) for name in spectra.columns]
    legend = ax.legend(lines, names, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    for text in legend.get_texts():
        text.set(size=8, **plain_text())
    ax.set_title(wrapped(title), size=10, **plain_text())
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure
