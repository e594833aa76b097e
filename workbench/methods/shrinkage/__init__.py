"""Shrinkage of the sample covariance."""
