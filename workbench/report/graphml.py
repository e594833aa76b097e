"""Graphs for other tools: networkx, and GraphML for igraph, Gephi and Cytoscape."""

import io
import math
import os
import re
import warnings
from pathlib import Path
from typing import Any, Literal, get_args

import pandas as pd

from workbench.core.graph import Graph, HasGraph, graph_of
from workbench.core.node_groups import group_of_each
from workbench.errors import InputError
from workbench.methods.centrality.measures import sums_of_edges
from workbench.methods.centrality.model import centrality
from workbench.runtime.files import write_atomically
from workbench.runtime.settings import require_choice

Weight = Literal["strength", "distance"]
# Beyond this many nodes, all the shortest paths take longer than the fit, and must be asked for.
MOST_FOR_PATHS = 2000
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_networkx(fit: Graph | HasGraph, *, groups: object = None) -> Any:
    """A `networkx.Graph` of every variable, with its `name` and any `group`.

    Edges carry each column of `fit.edges()`. `weight` is the size of the edge's strength, `sign` is
    its sign, and `distance` is 1 / `weight`, the length that qgraph gives it in shortest paths.
    """
    import networkx as nx

    edges = graph_of(fit)
    graph = nx.Graph()
    for name, group in zip(edges.names, group_of_each(edges.names, groups), strict=True):
        graph.add_node(name, name=name, **({} if group is None else {"group": group}))
    for edge, strength in zip(
        edges.edges().to_dict("records"), edges.strengths.tolist(), strict=True
    ):
        size, sign = abs(strength), -1 if strength < 0 else 1
        signed = {"weight": size, "sign": sign, "distance": 1 / size if size else math.inf}
        ends = edge.pop("source"), edge.pop("target")
        graph.add_edge(*ends)
        graph.edges[ends].update([*signed.items(), *edge.items()])
    return graph


def graphml_bytes(
    fit: Graph | HasGraph,
    *,
    groups: object = None,
    weight: Weight | None = None,
    nodes: pd.DataFrame | None = None,
) -> bytes:
    """The document that `write_graphml` writes. `nodes` takes the place of the centralities."""
    import networkx as nx

    require_choice("weight", weight, (*get_args(Weight), None))
    graph = to_networkx(fit, groups=groups)
    for _, _, attributes in graph.edges(data=True):
        attributes["strength"] = attributes.pop("weight")
        if weight is not None:
            attributes["weight"] = attributes[weight]
    for _, attributes in graph.nodes(data=True):
        for text in attributes.values():
            if _NOT_XML.search(text):
                raise InputError(
                    f"GraphML cannot hold the control character in {text!r}; rename it"
                )
    for name, values in _about_nodes(graph_of(fit), groups, nodes).items():
        nx.set_node_attributes(graph, values.dropna().to_dict(), name)
    buffer = io.BytesIO()
    # Nodes and edges each have a strength, so a key cannot go by its name.
    nx.write_graphml_xml(graph, buffer)
    return buffer.getvalue()


def _about_nodes(graph: Graph, groups: object, nodes: pd.DataFrame | None) -> pd.DataFrame:
    from workbench.core.plot.module_layout import MOST_WITHOUT_MODULES, module_layout
    from workbench.core.plot.network_layout import network_layout

    if nodes is None:
        few = len(graph.names) <= MOST_FOR_PATHS
        nodes = centrality(graph, groups=groups, measures=None if few else sums_of_edges(groups))
    if "x" in nodes:
        return nodes
    if len(graph.names) <= MOST_WITHOUT_MODULES:
        # The layout measures the names, but none is drawn here.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            return nodes.join(network_layout(graph, groups=groups))
    found = module_layout(graph)
    return nodes.assign(module=found.numbers, x=found.points[:, 0], y=found.points[:, 1])


def write_graphml(
    fit: Graph | HasGraph,
    path: str | os.PathLike[str],
    *,
    groups: object = None,
    weight: Weight | None = None,
) -> None:
    """Write the graph of `to_networkx` to a file, whole or not at all.

    Nodes have their centralities, and the `x` and `y` of their place in the plot.
    Edges have a `strength` and a `distance`. They have a `weight` only if you say which of the two
    it is, because igraph reads that name as a length in some functions and as a strength in others.
    """
    write_atomically({Path(path): graphml_bytes(fit, groups=groups, weight=weight)})
