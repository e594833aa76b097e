"""Immutable results."""
