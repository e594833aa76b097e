"""The correlation with the full sample, as cases are dropped."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from workbench.core.drawing import draws
from workbench.core.plot.canvas import NEGATIVE, POSITIVE, new_figure
from workbench.methods.stability.result import StabilityFit

_ACROSS = 5


@draws(StabilityFit)
def plot_stability(fit: StabilityFit) -> Figure:
    """A panel for each statistic. The coefficient is where the band last clears the threshold."""
    model: Any = fit.model
    lines = -(-len(fit.statistics) // _ACROSS)
    figure = new_figure(11, 1.1 + 2.3 * lines)
    axes = figure.subplots(lines, _ACROSS, sharey=True, squeeze=False).ravel()
    shares = np.unique(fit.dropped)
    parts = [fit.correlations[fit.dropped == share] for share in shares]
    means = np.array([part.mean(axis=0) for part in parts])
    tails = sorted([1 - model.level, model.level])
    low, high = np.stack([np.quantile(part, tails, axis=0) for part in parts], axis=1)
    band = f"{100 * tails[0]:g}% to {100 * tails[1]:g}% of subsamples"
    for at, (ax, name) in enumerate(zip(axes, fit.statistics, strict=False)):
        ax.plot(shares, means[:, at], "o-", color=POSITIVE, ms=3, label="mean")
        style: dict[str, Any] = {"color": POSITIVE, "alpha": 0.2, "linewidth": 0}
        ax.fill_between(shares, low[:, at], high[:, at], label=band, **style)
        threshold = f"threshold of {model.threshold:g}"
        ax.axhline(model.threshold, color=NEGATIVE, ls="--", lw=0.9, label=threshold)
        title = f"{name.replace('_', ' ').capitalize()}\nCS = {fit.largest_drop[at]:.2f}"
        ax.set_title(title, size=9)
        ax.set(xlim=(0, 0.8), ylim=(min(0, low.min()) - 0.03, 1.03), xticks=[0, 0.25, 0.5, 0.75])
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.set_xlabel("Cases dropped", size=9)
        ax.tick_params(labelsize=8)
    for ax in axes[len(fit.statistics) :]:
        ax.remove()
    for ax in axes[::_ACROSS]:
        ax.set_ylabel("Correlation with the full sample", size=9)
    keys = axes[0].get_legend_handles_labels()
    figure.legend(*keys, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure
