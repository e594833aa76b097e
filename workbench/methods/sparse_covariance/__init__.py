"""Covariance matrices with zeros."""
