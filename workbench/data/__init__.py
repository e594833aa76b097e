"""Validated inputs, and reading them from files."""
