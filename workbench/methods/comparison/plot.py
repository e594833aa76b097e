"""Two networks side by side, and the permuted statistics."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import NEGATIVE, new_figure
from workbench.core.plot.side_by_side import plot_side_by_side
from workbench.methods.comparison.result import ComparisonFit


@draws(ComparisonFit)
def plot_networks(fit: ComparisonFit, **options: Any) -> Figure:
    tests = f"Structure: p = {fit.structure_p_value:.3g}; global strength: p = "
    options = {"title": f"{tests}{fit.strength_p_value:.3g}", **options}
    return plot_side_by_side({label: fit[label] for label in fit.labels}, **options)


@draws(ComparisonFit, picture="permutations")
def plot_permutations(fit: ComparisonFit) -> Figure:
    figure = new_figure(8, 3.2)
    left, right = figure.subplots(1, 2, sharey=True)
    for ax, name, null, observed, p_value in (
        (left, "Largest difference in an edge", fit.null_structure, fit.structure,
         fit.structure_p_value),
        (right, "Difference in global strength", fit.null_strength, np.ptp(fit.global_strengths),
         fit.strength_p_value),
    ):  # fmt: skip
        ax.hist(null, 30, range=(0, 1.05 * max(null.max(), observed) or 1), color="#bbbbbb")
        ax.axvline(observed, color=NEGATIVE)
        ax.set_title(f"Observed (line): {observed:.3g}, p = {p_value:.3g}", size=10)
        ax.set_xlabel(name)
        ax.locator_params(nbins=5)
    left.set_ylabel("Permutations")
    return figure
