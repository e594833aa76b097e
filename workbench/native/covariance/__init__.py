"""Estimators of the covariance matrix."""
