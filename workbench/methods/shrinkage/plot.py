"""Eigenvalues of covariance estimates, side by side."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from workbench.core.drawing import draws
from workbench.core.plot.canvas import figure_of, new_figure, plain_legend, plain_text, wrapped
from workbench.core.plot.titles import title_of
from workbench.methods.shrinkage.result import ShrinkageFit, spectrum

_ROUNDING = 1e-14
_MOST_MARKED = 30
_COLOURS, _DASHES = 10, ("-", "--", ":")


@draws(ShrinkageFit)
def plot_shrinkage(fit: ShrinkageFit, **options: Any) -> Figure:
    """Its eigenvalues beside those of the sample covariance."""
    spectra = {"estimate": fit.covariance, "sample covariance": fit.data.covariance}
    table = pd.DataFrame({name: spectrum(matrix) for name, matrix in spectra.items()})
    return plot_spectra(table, title=title_of(fit, "eigenvalues"), **options)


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
    plain_legend(ax, lines, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    ax.set_title(wrapped(title), size=10, **plain_text())
    return figure_of(ax)
