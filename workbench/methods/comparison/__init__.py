"""The permutation test of the networks of two groups."""
