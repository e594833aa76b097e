"""Pictures of principal components, canonical pairs and classes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from workbench.arrays import Vector
from workbench.core.drawing import draws
from workbench.core.plot.canvas import (
    POSITIVE,
    label,
    panels,
    plain_legend,
)
from workbench.core.plot.matrices import plot_matrix
from workbench.core.plot.titles import title_of
from workbench.methods.multivariate.classifier import DiscriminantFit
from workbench.methods.multivariate.result import CanonicalFit, ComponentsFit

_MOST_LOADINGS = 6
_MARKERS = "os^Dv<>"


@draws(ComponentsFit)
def plot_components(fit: ComponentsFit) -> Figure:
    scores = fit.scores if len(fit.variances) > 1 else None
    figure, axes = panels(2 + (scores is not None), title_of(fit))
    _bars(axes[0], fit.explained, "component", "share of variance")
    plot_matrix(fit.to_frame("loadings").iloc[:, :_MOST_LOADINGS], title="loadings", ax=axes[1])
    if scores is not None:
        axes[2].scatter(scores[:, 0], scores[:, 1], s=12, color=POSITIVE)
        axes[2].set(xlabel=f"PC1 ({fit.explained[0]:.0%})", ylabel=f"PC2 ({fit.explained[1]:.0%})")
    return figure


@draws(CanonicalFit)
def plot_canonical(fit: CanonicalFit) -> Figure:
    scores = fit.scores
    figure, axes = panels(1 + (scores is not None), title_of(fit))
    _bars(axes[0], fit.correlations, "pair", "canonical correlation")
    axes[0].set_ylim(0, 1)
    if scores is not None:
        axes[1].scatter(scores[0][:, 0], scores[1][:, 0], s=12, color=POSITIVE)
        axes[1].set(xlabel="first block's leading variate", ylabel="second block's")
    return figure


@draws(DiscriminantFit)
def plot_classes(fit: DiscriminantFit) -> Figure:
    figure, (ax,) = panels(1, f"{title_of(fit)} analysis", width=6.8, height=4.8)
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
    plain_legend(figure, handles, names, loc="outside right center")
    return figure


def _bars(ax: Axes, values: Vector, xlabel: str, ylabel: str) -> None:
    ax.bar(np.arange(1, len(values) + 1), values, color=POSITIVE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel=xlabel, ylabel=ylabel)
