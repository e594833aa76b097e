"""The centrality of the nodes of a graph."""
