"""The criterion curve of a tuning rule."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from workbench.arrays import Vector
from workbench.core.drawing import draws
from workbench.core.plot.canvas import (
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    figure_of,
    new_figure,
)
from workbench.core.tuned_fit import Tuning


@draws(Tuning)
def plot_criterion(tuning: Tuning, *, ax: Axes | None = None) -> Figure:
    ax = ax or new_figure(6.4, 4.2).subplots()
    values, chosen = tuning.values, tuning.chosen
    if tuning.rotations is None:
        across: Any = tuning.penalties
        ax.plot(across, values, ".-", color=POSITIVE, markersize=4)
        for other in tuning.others:
            ax.plot(other.penalties, other.values, color=NEUTRAL, linewidth=0.6, alpha=0.5)
        setting_axis(ax, tuning.setting, across)
    else:
        across = tuning.rotations
        ax.plot(across, values, "o", color=POSITIVE, markersize=4)
        ax.set_xlabel("rows rotated")
    if (error := tuning.standard_error) is not None:
        band = values - error, values + error
        ax.fill_between(across, *band, color=POSITIVE, alpha=0.15, label="one standard error")
    if tuning.threshold is not None:
        ax.axhline(tuning.threshold, color=NEUTRAL, linestyle=":", label="threshold")
    settings = {tuning.setting: tuning.penalty, **tuning.fixed}
    choice = "chosen " + ", ".join(f"{name} {value:.3g}" for name, value in settings.items())
    if tuning.parameters is not None:
        choice += f", {tuning.parameters[chosen]:,} selected"
    ax.plot(across[chosen], values[chosen], "o", color=NEGATIVE, markersize=8, label=choice)
    # A nearly singular fit has a loss that would flatten the rest of the curve.
    low, high = values.min(), values[[0, -1]].max()
    if 0 < 10 * (high - low) < values.max() - low:
        ax.set_ylim(low - (high - low) / 2, high + (high - low))
    ax.set_ylabel(tuning.criterion)
    ax.set_title(f"Choice of the {tuning.setting} by {tuning.criterion}", size=10)
    ax.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2)
    return figure_of(ax)


def setting_axis(ax: Axes, setting: str, penalties: Vector) -> None:
    ax.set_xlabel(setting)
    if setting == "bandwidth":
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    elif 0 < 5 * penalties.min() <= penalties.max():
        ax.set_xscale("log")
        few_decades = penalties.max() < 500 * penalties.min()
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if few_decades else (1,)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
