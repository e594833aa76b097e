"""Penalised regressions of one variable on the others."""
