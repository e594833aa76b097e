"""Simulation designs: laws with a known covariance, precision and graph."""
