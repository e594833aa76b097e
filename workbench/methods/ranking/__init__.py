"""Ranking estimators by their loss on held-out rows."""
