"""Posteriors of a covariance or a precision matrix under structured priors."""
