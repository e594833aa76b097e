"""Penalised regression of one column on the others."""
