"""The Wishart laws, and the conjugate posteriors."""
