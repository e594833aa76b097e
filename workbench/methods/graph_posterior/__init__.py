"""Posteriors over graphs."""
