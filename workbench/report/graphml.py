"""Graphs for other tools: networkx, and GraphML for igraph, Gephi and Cytoscape."""

import io
import math
import os
import re
from pathlib import Path
from typing import Any, Literal, get_args

from workbench.core.graph import Graph, HasGraph, graph_of
from workbench.core.node_groups import group_of_each
from workbench.errors import InputError
from workbench.runtime.files import write_atomically
from workbench.runtime.settings import require_choice

Weight = Literal["strength", "distance"]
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
    fit: Graph | HasGraph, *, groups: object = None, weight: Weight | None = None
) -> bytes:
    """The document that `write_graphml` writes."""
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
    buffer = io.BytesIO()
    nx.write_graphml_xml(graph, buffer, named_key_ids=True)
    return buffer.getvalue()


def write_graphml(
    fit: Graph | HasGraph,
    path: str | os.PathLike[str],
    *,
    groups: object = None,
    weight: Weight | None = None,
) -> None:
    """Write the graph of `to_networkx` to a file, whole or not at all.

    Edges have a `strength` and a `distance`. They have a `weight` only if you say which of the two
    it is, because igraph reads that name as a length in some functions and as a strength in others.
    """
    write_atomically({Path(path): graphml_bytes(fit, groups=groups, weight=weight)})
