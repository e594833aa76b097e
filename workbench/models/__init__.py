"""Immutable estimator specifications, and their dispatch to a backend."""
