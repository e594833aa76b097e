"""The sample covariance, its laws and posteriors, and what a covariance is used for."""
