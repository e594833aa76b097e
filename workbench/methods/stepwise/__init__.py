"""The stepwise search for a graph, without a penalty."""
