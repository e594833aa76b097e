"""Estimators of the precision matrix and its graph."""
