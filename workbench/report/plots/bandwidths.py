"""The criterion curve behind a chosen bandwidth."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from workbench.report.plots.canvas import NEGATIVE, POSITIVE, new_figure
from workbench.results.tuning import Tuning


def plot_bandwidths(tuning: Tuning, *, ax: Axes | None = None) -> Figure:
    ax = ax or new_figure(6.4, 4.2).subplots()
    ax.plot(tuning.penalties, tuning.values, ".-", color=POSITIVE, markersize=4)
    choice = f"chosen bandwidth {tuning.penalty:.0f}"
    ax.plot(tuning.penalty, tuning.values[tuning.chosen], "o", color=NEGATIVE, label=choice)
    ax.set(xlabel="bandwidth", ylabel=tuning.criterion)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure
