"""The modules of a graph: sets of nodes that are joined more within than between."""

import numpy as np
import pandas as pd

from workbench.core.graph import Graph, HasGraph, graph_of


def modules(source: Graph | HasGraph) -> "pd.Series[int]":
    """Each variable's module, numbered from 1 by size; 0 for a variable without edges.

    They are Louvain's communities (Blondel et al. 2008) by the sizes of the strengths, and are the
    same on every run. They describe the picture, and are no estimate.
    """
    import networkx as nx

    graph, joined = graph_of(source), nx.Graph()
    used = graph.strengths != 0
    sizes = np.abs(graph.strengths[used]).tolist()
    joined.add_weighted_edges_from(zip(*graph.ends[used].T.tolist(), sizes, strict=True))
    found = nx.community.louvain_communities(joined, seed=0, threshold=1e-3) if sizes else []
    numbers = np.zeros(len(graph.names), int)
    for number, members in enumerate(sorted(found, key=lambda m: (-len(m), min(m))), 1):
        numbers[list(members)] = number
    return pd.Series(numbers, list(graph.names), name="module").astype(int)
