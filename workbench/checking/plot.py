"""Heat maps of the difference between two answers."""

from matplotlib.figure import Figure

from workbench.checking.comparison import Comparison
from workbench.checking.report import Report
from workbench.core.drawing import draws
from workbench.core.plot.canvas import new_figure
from workbench.core.plot.matrices import plot_matrix
from workbench.errors import InputError


@draws(Comparison, Report)
def plot_differences(found: Comparison | Report, quantity: str | None = None) -> Figure:
    """One heat map for each backend that answered, by default of the result's main matrix."""
    comparisons = found.comparisons.values() if isinstance(found, Report) else [found]
    pairs = [(c, c.ours.fit, c.theirs.fit) for c in comparisons if c.ours.fit and c.theirs.fit]
    if not pairs:
        raise InputError("there is no difference to plot: the report holds no pair of fits")
    figure = new_figure(6.2 * len(pairs), 5.4)
    axes = figure.subplots(1, len(pairs), squeeze=False)[0]
    for ax, (comparison, ours, theirs) in zip(axes, pairs, strict=True):
        name = quantity or ours.quantity_names[0]
        gap = ours.to_frame(name).astype(float) - theirs.to_frame(name).to_numpy(float)
        sides = f"{ours.provenance.backend} minus {theirs.provenance.backend}"
        plot_matrix(gap, title=f"{name.replace('_', ' ')}, {sides}: {comparison.verdict}", ax=ax)
    return figure
