"""Correlations, normal scores and the graph of large correlations."""
