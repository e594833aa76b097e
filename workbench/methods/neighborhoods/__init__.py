"""Graphs from each variable's regression on the others."""
