"""A simulation study's means, with their Monte Carlo intervals."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import stdtrit

from workbench.core.plot.canvas import new_figure, plain_legend, plain_text, wrapped

_MARKERS = "osD^v<>P"
_PANELS_ACROSS = 3


def plot_study(table: pd.DataFrame, metrics: Sequence[str]) -> Figure:
    """`table` is `StudyResult.table()`. With one n, the designs share each metric's panel."""
    by_size = table["n"].nunique() > 1
    designs = list(table["design"].unique())
    panels = [(design, metric) for design in (designs if by_size else [None]) for metric in metrics]
    across = len(metrics) if by_size and len(designs) > 1 else min(len(panels), _PANELS_ACROSS)
    down = math.ceil(len(panels) / across)
    styles = _styles(table)
    figure = new_figure(max(3.2 * across, 6), 2.7 * down + 0.5 + 0.12 * len(styles))
    axis, places = ("n", sorted(table["n"].unique())) if by_size else ("design", designs)
    for index, (design, metric) in enumerate(panels, 1):
        ax = figure.add_subplot(down, across, index)
        shown = table[(table["metric"] == metric) & ((table["design"] == design) | (not by_size))]
        for rank, ((estimator, backend), style) in enumerate(styles.items()):
            line = shown[(shown["estimator"] == estimator) & (shown["backend"] == backend)]
            line = line[np.isfinite(line["mean"])].sort_values(axis)
            shift = 0.3 * ((rank + 0.5) / len(styles) - 0.5)
            ax.errorbar(
                [places.index(place) + shift for place in line[axis]],
                line["mean"].to_numpy(),
                (stdtrit(line["replicates"] - 1, 0.975) * line["mc_error"]).to_numpy(),
                linestyle="-" if by_size else "none",
                linewidth=1,
                **style,
            )
        ticks = [wrapped(str(place), max(36 // len(places), 8)) for place in places]
        ax.set_xticks(range(len(places)), ticks, size=8, **plain_text())
        ax.set(xlim=(-0.5, len(places) - 0.5), xlabel="n" if by_size else "")
        ax.set_ylabel(wrapped(metric, 30), **plain_text())
        ax.set_title(wrapped(design or "", 36), size=9, **plain_text())
        if np.isinf(shown["mean"]).any():
            ax.text(
                0.98,
                0.98,
                "infinite means not drawn",
                size=7,
                ha="right",
                va="top",
                transform=ax.transAxes,
            )
    several = table["backend"].nunique() > 1
    plain_legend(
        figure,
        [Line2D([], [], **style) for style in styles.values()],
        [wrapped(f"{name} ({backend})" if several else name, 45) for name, backend in styles],
        loc="outside lower center",
        ncols=2,
    )
    figure.suptitle("Means with 95% Monte Carlo intervals", size=10)
    return figure


def _styles(table: pd.DataFrame) -> dict[tuple[str, str], dict[str, Any]]:
    """A colour for each estimator, and a marker for each backend."""
    estimators, backends = (list(table[name].unique()) for name in ("estimator", "backend"))
    return {
        (estimator, backend): {
            "color": f"C{estimators.index(estimator) % 10}",
            "marker": _MARKERS[backends.index(backend) % len(_MARKERS)],
            "markersize": 4,
        }
        for estimator, backend in zip(table["estimator"], table["backend"], strict=True)
    }
