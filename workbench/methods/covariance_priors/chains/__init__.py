"""The Markov chains of these posteriors."""
