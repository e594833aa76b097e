"""Covariances in modified Cholesky form, and other decompositions."""
