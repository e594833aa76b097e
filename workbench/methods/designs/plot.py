"""The picture of a true network."""

from typing import Any

from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.network import plot_network
from workbench.methods.designs.result import Truth


@draws(Truth)
def plot_truth(truth: Truth, **options: Any) -> Figure:
    return plot_network(truth, **{"groups": truth.groups, **options})
