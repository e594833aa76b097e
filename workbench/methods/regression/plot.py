"""The coefficients of a penalised regression, at one penalty and along a path."""

import numpy as np
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import (
    NEGATIVE,
    POSITIVE,
    label,
    new_figure,
    panels,
    plain_text,
    wrapped,
)
from workbench.core.plot.criterion import setting_axis
from workbench.core.plot.node_labels import WHOLE_LINE, keyed
from workbench.core.plot.titles import title_of
from workbench.core.tuning.plot import draw_traces
from workbench.methods.regression.result import RegressionFit, RegressionPath

_MOST_BARS = 40


@draws(RegressionFit)
def plot_coefficients(fit: RegressionFit) -> Figure:
    shown = np.argsort(-np.abs(fit.values), kind="stable")[: min(len(fit.selected), _MOST_BARS)]
    values = fit.values[shown]
    figure = new_figure(7.5, 1.8 + 0.22 * len(shown))
    ax = figure.subplots()
    ax.barh(range(len(shown)), values, color=np.where(values > 0, POSITIVE, NEGATIVE).tolist())
    names = keyed(figure, fit.names, shown, WHOLE_LINE)
    ax.set_yticks(range(len(shown)), [names[at] for at in shown], **plain_text())
    ax.invert_yaxis()
    ax.axvline(0, color="black", linewidth=0.6)
    cut = f" (the largest {len(shown)} of {len(fit.selected)})" * (len(shown) < len(fit.selected))
    ax.set_xlabel("standardised coefficient" + cut)
    ax.set_title(
        wrapped(title_of(fit, f"coefficients for {fit.names[fit.position]}")),
        size=10,
        **plain_text(),
    )
    return figure


@draws(RegressionPath)
def plot_regression_path(path: RegressionPath) -> Figure:
    order = np.argsort(path.penalties)
    penalties, traces = path.penalties[order], np.array([path[at].values for at in order])
    peaks = np.abs(traces).max(axis=0)
    entered = np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks)]
    figure, (ax,) = panels(1, "Coefficients along the path of penalties", width=7.5, height=4.5)
    draw_traces(ax, penalties, traces[:, entered], [label(path[0].names[at]) for at in entered])
    ax.set_ylabel("standardised coefficient")
    setting_axis(ax, path.setting, penalties)
    return figure
