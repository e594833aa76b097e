"""Traces of Markov chains, and posterior edge probabilities."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import new_figure, plain_text, wrapped
from workbench.core.plot.matrices import plot_matrix
from workbench.core.plot.titles import title_of
from workbench.core.sampling.sampler import PosteriorFit
from workbench.errors import InputError


@draws(PosteriorFit, picture="trace")
def plot_trace(fit: PosteriorFit) -> Figure:
    run = fit.run
    if not run.traces:
        raise InputError("this result has no chains to trace")
    figure = new_figure(9, 0.9 + 1.6 * len(run.traces))
    rows = figure.subplots(len(run.traces), 2, squeeze=False, sharey="row", width_ratios=(5, 1))
    diagnostics = run.diagnostics()
    for (path, density), (name, chains) in zip(rows, run.traces.items(), strict=True):
        bins = np.histogram_bin_edges(chains, min(30, len(np.unique(chains))))
        for chain in chains:
            path.plot(run.stride * np.arange(len(chain)), chain, linewidth=0.5, alpha=0.7)
            density.hist(chain, bins, histtype="step", orientation="horizontal")
        rhat, ess = diagnostics["rhat"][name], diagnostics["ess"][name]
        caption = f"{name.replace('_', ' ')}: R-hat {rhat:.3f}, effective sample size {ess:,.0f}"
        path.set_title(caption, size=9, loc="left", **plain_text())
        path.margins(x=0)
        density.set_xticks([])
    rows[-1][0].set_xlabel("draw, after burn-in")
    figure.suptitle(wrapped(title_of(fit, "traces of the chains"), 100), size=10, **plain_text())
    return figure


@draws(PosteriorFit, picture="edge probability")
def plot_edge_probability(fit: PosteriorFit, **options: Any) -> Figure:
    table = fit.to_frame("edge_probability")
    ax = options.pop("ax", None) or new_figure(6.4, 5.4).subplots()
    figure = plot_matrix(table, **{"title": title_of(fit, "edge probabilities"), **options}, ax=ax)
    ax.images[-1].set(cmap="Blues", clim=(0, 1))
    return figure
