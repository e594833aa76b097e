"""The signed network of a graph estimate."""

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from workbench.report.plots.canvas import NEGATIVE, POSITIVE, label, new_figure, plain_text, wrapped
from workbench.results.graphs import GraphFit


def plot_network(fit: GraphFit) -> Figure:
    """Edges are blue where positive and red where negative, and wider where stronger."""
    edges = fit.edges()
    strength = edges.iloc[:, 2].to_numpy(float)
    graph = nx.Graph()
    graph.add_nodes_from(fit.names)
    graph.add_weighted_edges_from(
        zip(edges["source"], edges["target"], np.abs(strength), strict=True)
    )
    position = nx.spring_layout(graph, seed=1)

    figure = new_figure(8, 7)
    ax = figure.subplots()
    segments = [
        (position[a], position[b]) for a, b in zip(edges["source"], edges["target"], strict=True)
    ]
    widths = 0.3 + 4 * np.abs(strength) / np.abs(strength).max(initial=1e-12)
    colours = np.where(strength > 0, POSITIVE, NEGATIVE).tolist()
    ax.add_collection(LineCollection(segments, linewidths=widths, colors=colours, alpha=0.6))
    points = np.array(list(position.values()))
    ax.scatter(points[:, 0], points[:, 1], s=500, c="white", edgecolors="grey", zorder=2)
    for name, (x, y) in position.items():
        ax.text(x, y, label(name), ha="center", va="center", size=8, **plain_text())
    keys = [Line2D([], [], color=POSITIVE), Line2D([], [], color=NEGATIVE)]
    figure.legend(
        keys, ["positive", "negative"], loc="outside lower center", ncols=2, frameon=False
    )
    ax.set_title(wrapped(repr(fit.model)), size=10, **plain_text())
    ax.set_axis_off()
    return figure
