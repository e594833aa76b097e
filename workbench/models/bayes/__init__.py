"""Bayesian models of graphs and sparse matrices."""
