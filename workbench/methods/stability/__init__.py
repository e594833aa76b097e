"""The stability of a network when cases are dropped."""
