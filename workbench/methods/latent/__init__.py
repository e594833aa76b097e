"""A sparse graph given a few hidden variables."""
