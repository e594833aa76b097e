"""The Python twins of the R labs."""
