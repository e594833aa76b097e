"""The ROC curve of a sequence of graphs."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import NEUTRAL, figure_of, new_figure, plain_legend
from workbench.core.summary import shown
from workbench.methods.scores.result import ROC

_MOST_MARKERS = 60


@draws(ROC)
def plot_roc(roc: ROC, *, label: str = "", ax: Axes | None = None) -> Figure:
    """Solid where observed, dotted where joined to a corner. A ring marks the best F1."""
    ax = ax or new_figure(5.4, 5.4).subplots()
    if not ax.lines:
        ax.plot([0, 1], [0, 1], color=NEUTRAL, linewidth=0.6, alpha=0.5)
    across, up = roc.curve()
    best = int(roc.f1.argmax())
    scores = f"AUC {roc.auc:.3f}, best F1 {roc.f1[best]:.2f} (ringed)"
    marker = "o" if len(roc) <= _MOST_MARKERS else ""
    (line,) = ax.plot(across[1:-1], up[1:-1], marker=marker, markersize=3.5, gid="roc")
    line.set_label(f"{shown(label)}: {scores}" if label else scores)
    colour = line.get_color()
    for end in (slice(None, 2), slice(-2, None)):
        ax.plot(across[end], up[end], color=colour, linestyle=":")
    spot = roc.false_positive_rate[best], roc.true_positive_rate[best]
    ax.plot(*spot, "o", color=colour, markersize=11, fillstyle="none")
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    curves = [line for line in ax.lines if line.get_gid() == "roc"]
    plain_legend(ax, handles=curves, loc="lower right", fontsize=9)
    return figure_of(ax)
