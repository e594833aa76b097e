"""The sample covariance."""
