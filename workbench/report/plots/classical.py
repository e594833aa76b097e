"""Pictures of posteriors, components, classes and tests."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from workbench.arrays import Vector
from workbench.report.plots.canvas import (
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    label,
    new_figure,
    plain_text,
    wrapped,
)
from workbench.report.plots.matrices import plot_matrix
from workbench.results.discriminant import DiscriminantFit
from workbench.results.independence import ChiSquaredFit
from workbench.results.multivariate import CanonicalFit, ComponentsFit

_MOST_LOADINGS = 6
_MOST_ENTRIES = 30
_MARKERS = "os^Dv<>"


def plot_bounds(
    lower: pd.DataFrame, centre: pd.DataFrame, upper: pd.DataFrame, level: float, title: str
) -> Figure:
    """The largest entries with their intervals, in units of the standard deviations."""
    first, second = np.triu_indices(len(centre), int(len(centre) > 1))
    units = np.sqrt(np.diag(centre)[first] * np.diag(centre)[second])
    low, mean, high = (table.to_numpy()[first, second] / units for table in (lower, centre, upper))
    shown = np.argsort(-np.abs(mean))[:_MOST_ENTRIES]
    figure, (ax,) = _panels(1, title, width=6.4, height=1.8 + 0.2 * len(shown))
    rows = -np.arange(len(shown))
    ax.hlines(rows, low[shown], high[shown], color=POSITIVE)
    ax.plot(mean[shown], rows, "o", color=POSITIVE, markersize=4)
    ax.axvline(0, color=NEUTRAL, linewidth=0.8)
    names = [f"{label(centre.index[first[at]])}, {label(centre.index[second[at]])}" for at in shown]
    ax.set_yticks(rows, names, size=8, **plain_text())
    ax.set_xlabel(f"largest covariances in standard units, with {100 * level:g}% intervals")
    return figure


def plot_components(fit: ComponentsFit) -> Figure:
    scores = fit.scores if len(fit.variances) > 1 else None
    figure, axes = _panels(2 + (scores is not None), repr(fit.model))
    _bars(axes[0], fit.explained, "component", "share of variance")
    plot_matrix(fit.to_frame("loadings").iloc[:, :_MOST_LOADINGS], title="loadings", ax=axes[1])
    if scores is not None:
        axes[2].scatter(scores[:, 0], scores[:, 1], s=12, color=POSITIVE)
        axes[2].set(xlabel=f"PC1 ({fit.explained[0]:.0%})", ylabel=f"PC2 ({fit.explained[1]:.0%})")
    return figure


def plot_canonical(fit: CanonicalFit) -> Figure:
    scores = fit.scores
    figure, axes = _panels(1 + (scores is not None), repr(fit.model))
    _bars(axes[0], fit.correlations, "pair", "canonical correlation")
    axes[0].set_ylim(0, 1)
    if scores is not None:
        axes[1].scatter(scores[0][:, 0], scores[1][:, 0], s=12, color=POSITIVE)
        axes[1].set(xlabel="first block's leading variate", ylabel="second block's")
    return figure


def plot_classes(fit: DiscriminantFit) -> Figure:
    figure, (ax,) = _panels(1, type(fit.model).__name__, width=6.8, height=4.8)
    if fit.directions is not None and fit.directions.shape[1] > 1:
        x, y = fit.transform(fit.data).T[:2]
        ax.set(xlabel="LD1", ylabel="LD2")
    else:
        x, y = np.arange(1, len(fit.codes) + 1), fit.posterior[np.arange(len(fit.codes)), fit.codes]
        ax.set(xlabel="row", ylabel="probability of the true class", ylim=(-0.04, 1.04))
    handles = [
        ax.scatter(
            x[fit.codes == code], y[fit.codes == code], s=14, marker=_MARKERS[code % len(_MARKERS)]
        )
        for code in range(len(fit.classes))
    ]
    wrong = fit.posterior.argmax(axis=1) != fit.codes
    handles.append(ax.scatter(x[wrong], y[wrong], s=80, facecolors="none", edgecolors="black"))
    names = [*map(label, fit.classes), "misclassified"]
    for text in figure.legend(handles, names, loc="outside right center", frameon=False).texts:
        text.update(plain_text())
    return figure


def plot_null(fit: ChiSquaredFit) -> Figure:
    from scipy.stats import chi2

    figure, (ax,) = _panels(1, repr(fit.model), width=6.4)
    x = chi2.ppf(np.linspace(0.05 if fit.df == 1 else 1e-4, 0.9999, 1000), fit.df)
    ax.fill_between(x, chi2.pdf(x, fit.df), color=POSITIVE, alpha=0.4, label=f"χ²({fit.df})")
    ax.axvline(
        fit.statistic, color=NEGATIVE, label=f"statistic {fit.statistic:.4g}, p = {fit.p_value:.2g}"
    )
    ax.set(xlabel="statistic", ylabel="density under the hypothesis", ylim=(0, None))
    ax.legend()
    return figure


def _panels(
    count: int, title: str, width: float = 4.4, height: float = 4.0
) -> tuple[Figure, list[Axes]]:
    figure = new_figure(width * count, height)
    figure.suptitle(wrapped(title, int(11 * width * count)), size=10, **plain_text())
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def _bars(ax: Axes, values: Vector, xlabel: str, ylabel: str) -> None:
    ax.bar(np.arange(1, len(values) + 1), values, color=POSITIVE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel=xlabel, ylabel=ylabel)
