"""Pairs of an R script and a right port, with mistakes to seed into the ports."""
