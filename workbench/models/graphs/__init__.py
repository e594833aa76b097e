"""Estimators of a concentration graph."""
