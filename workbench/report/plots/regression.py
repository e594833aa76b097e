"""The coefficients of a penalised regression, at one penalty and along a path."""

import numpy as np
from matplotlib.figure import Figure

from workbench.report.plots.canvas import (
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    label,
    new_figure,
    plain_text,
    wrapped,
)
from workbench.results.regression import RegressionFit, RegressionPath

_MOST_BARS = 40
_NAMED_TRACES = 10


def plot_coefficients(fit: RegressionFit) -> Figure:
    shown = np.argsort(-np.abs(fit.values), kind="stable")[: min(len(fit.selected), _MOST_BARS)]
    values = fit.values[shown]
    figure = new_figure(6.4, 1.8 + 0.22 * len(shown))
    ax = figure.subplots()
    ax.barh(range(len(shown)), values, color=np.where(values > 0, POSITIVE, NEGATIVE).tolist())
    ax.set_yticks(range(len(shown)), [label(fit.names[at]) for at in shown], **plain_text())
    ax.invert_yaxis()
    ax.axvline(0, color="black", linewidth=0.6)
    cut = f" (the largest {len(shown)} of {len(fit.selected)})" * (len(shown) < len(fit.selected))
    ax.set_xlabel("standardised coefficient" + cut)
    ax.set_title(wrapped(repr(fit.model)), size=10, **plain_text())
    return figure


def plot_regression_path(path: RegressionPath) -> Figure:
    order = np.argsort(path.penalties)
    penalties, traces = path.penalties[order], np.array([path[at].values for at in order])
    peaks = np.abs(traces).max(axis=0)
    entered = np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks)]
    named, others = entered[:_NAMED_TRACES], entered[_NAMED_TRACES:]
    figure = new_figure(7.5, 4.5)
    ax = figure.subplots()
    ax.plot(penalties, traces[:, others], color=NEUTRAL, linewidth=0.5, alpha=0.4)
    lines = ax.plot(penalties, traces[:, named], marker="." if len(path) == 1 else "")
    if lines:
        names = [label(path[0].names[at]) for at in named]
        legend = figure.legend(lines, names, loc="outside right upper", frameon=False)
        for text in legend.get_texts():
            text.set(**plain_text())
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set(xlabel="penalty", ylabel="standardised coefficient")
    ax.set_xscale("log" if penalties[0] > 0 else "linear")
    ax.set_title(wrapped(path.summary().title), size=10, **plain_text())
    return figure
