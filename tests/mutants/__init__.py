"""Seeding bugs in the package, to measure how many of them the verdicts catch."""
