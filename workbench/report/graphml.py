"""Graphs for other tools: networkx, and GraphML for igraph, Gephi and Cytoscape."""

import io
import os
import re
from pathlib import Path
from typing import Any

from workbench.errors import InputError
from workbench.results.networks import Network, group_of_each, require_network
from workbench.runtime.files import write_atomically

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_networkx(fit: Network, *, groups: object = None) -> Any:
    """A `networkx.Graph` of every variable, with its `name` and any `group`.

    Edges carry each column of `fit.edges()`. `weight` is the size of the first and `sign` its sign,
    because graph algorithms assume weights that are not negative.
    """
    import networkx as nx

    require_network(fit)
    graph = nx.Graph()
    for name, group in zip(fit.names, group_of_each(fit.names, groups), strict=True):
        graph.add_node(name, name=name, **({} if group is None else {"group": group}))
    edges = fit.edges()
    strength = edges.columns[2]
    for edge in edges.to_dict("records"):
        signed = {"weight": abs(edge[strength]), "sign": -1 if edge[strength] < 0 else 1}
        ends = edge.pop("source"), edge.pop("target")
        graph.add_edge(*ends)
        graph.edges[ends].update([*signed.items(), *edge.items()])
    return graph


def graphml_bytes(fit: Network, *, groups: object = None) -> bytes:
    """`to_networkx` as a GraphML document."""
    import networkx as nx

    graph = to_networkx(fit, groups=groups)
    for _, attributes in graph.nodes(data=True):
        for text in attributes.values():
            if _NOT_XML.search(text):
                raise InputError(
                    f"GraphML cannot hold the control character in {text!r}; rename it"
                )
    buffer = io.BytesIO()
    nx.write_graphml_xml(graph, buffer, named_key_ids=True)
    return buffer.getvalue()


def write_graphml(fit: Network, path: str | os.PathLike[str], *, groups: object = None) -> None:
    """Write `to_networkx` to a file, whole or not at all."""
    write_atomically({Path(path): graphml_bytes(fit, groups=groups)})
