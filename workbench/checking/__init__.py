"""Comparison with R: differences, causes, verdicts and recorded answers."""
