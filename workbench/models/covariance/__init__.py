"""Estimators of a covariance matrix, and their uses."""
